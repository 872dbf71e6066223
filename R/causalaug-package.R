#' @section Where to start:
#' [augment_graph()] uses a causal graph, and [learn_mechanism()] with [augment_transfer()] uses
#' other domains. [fit_augmented()], [cv_augmented()] and [boot_augmented()] then fit, validate and
#' bootstrap a model. [learn_causal_model()] predicts and simulates from a graph, and
#' [estimate_effect()] gives causal effects. See `vignette("causalaug")`.
#' @examples
#' rows <- augment_graph(gss[1:100, ], gss_graph)
#' fit_augmented(rows, lm, income ~ father_occ + father_educ + siblings)
#' @keywords internal
#' @useDynLib causalaug, .registration = TRUE, .fixes = "C_"
#' @importFrom rlang %||% caller_arg caller_env
"_PACKAGE"
