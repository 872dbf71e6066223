#' Augment data with a causal graph
#'
#' A causal graph says that the joint distribution is a product of simple factors: each variable
#' given its Markov pillow (its parents, when no edge is bidirected). `augment_graph()` estimates
#' each factor and generates rows from their product. The rows obey the graph's independences, so
#' a model fitted to them chases less noise. A wrong graph biases them: see [check_graph()] and
#' [cv_augmented()].
#'
#' @section Methods:
#' `"sample"` draws rows one variable at a time. A numeric variable is a fitted mean plus a fitted
#' spread times a real row's leave-one-out residual. The mean is linear, and bends or interacts
#' only as far as the data support. Skewed variables may be modelled on a log scale, and outliers
#' are given less weight. Binary, ordered and categorical variables come from logistic models.
#' Values stay within the observed range, whole numbers stay whole, and spikes such as zero hours
#' stay spikes. `vignette("methods", package = "causalaug")` has the formulas.
#'
#' `"tree"` is the algorithm of Teshima and Sugiyama (2021). It recombines observed values, weighs
#' each combination by a product of kernels, and prunes those below `threshold`. Factor, character
#' and logical columns use the identity kernel, and numeric ones a Gaussian. The synthetic rows
#' get `lambda` times the mass that survives pruning, the real rows `1 - lambda`, and the total is
#' then rescaled to n.
#'
#' @section Columns:
#' Columns that the graph does not name are left out, with a message. Classes, levels and labels
#' come back as they went in. SPSS's user-defined missing codes and blank text count as missing. A
#' labelled column whose values all have labels is categorical. Numbers stored as text, ids, and
#' categories that differ only in spaces or letter case are refused, unless declared in `types`.
#'
#' A column that is an exact function of others is recomputed in each synthetic row by `"sample"`;
#' `"tree"` refuses it if its rows would break the relation. The functions recognised, from ten
#' rows up, are a grouping, quadratic, cube, logarithm, square root, inverse, exponential or
#' absolute value of one column, and a product, ratio or linear combination among the first 100
#' columns. Compute any other derived column after augmenting, or in the model's formula.
#'
#' @param data A data frame of real rows: at least five for `"sample"` and two for `"tree"`. See
#'   [causalaug_limits].
#' @param graph Anything that [as_admg()] reads, or a list of such graphs, whose rows are pooled
#'   with equal weight. Ties in the topological order follow the columns of `data`.
#' @param method A string: `"sample"` or `"tree"`.
#' @param size A whole number: how many synthetic rows `"sample"` draws. The default is ten for
#'   each real row, but at least 4,000 and at most 100,000.
#' @param lambda A number from 0 to 1: the synthetic rows' share of the weight. For `"tree"` the
#'   default is 0.5. For `"sample"` it is `250 / (n + 200)`, kept between 0.25 and 0.75, and less
#'   where the synthetic rows blur the real ones' structure. It falls to as little as 0.001, with a
#'   note in `print()`, where the data's correlations contradict the graph.
#' @param bandwidth_scale A positive number that multiplies Silverman's bandwidth, for `"tree"`.
#' @param threshold A number from 0 to 1, for `"tree"`: paths of less weight are pruned. The
#'   default is `0.001 / n`.
#' @param threads A whole number: how many threads `"sample"` may use. It does not change the
#'   result. See [causalaug_limits].
#' @param weights A string that names a column of survey weights, or `NULL`. They enter the fitted
#'   conditionals, the choice of donors and the real rows' `.weight`.
#' @param types A named character vector that overrides inferred types, such as
#'   `c(region = "categorical")`. The types are `"numeric"`, `"count"`, `"binary"`, `"ordered"`
#'   and `"categorical"`.
#' @param na_action A string. `"fail"` refuses missing values. `"drop"` leaves out incomplete
#'   rows. `"available"` fits each variable on the rows that have it and its pillow; the result's
#'   real rows, and so n, are then the complete ones.
#' @return An [augmented] data frame. Fit it with [fit_augmented()], or pass `.weight` as a model's
#'   weights.
#' @references Teshima, T. and Sugiyama, M. (2021). Incorporating causal graphical prior knowledge
#'   into predictive modeling via simple data augmentation. \doi{10.48550/arXiv.2103.00136}
#' @export
#' @examples
#' set.seed(1)
#' rows <- augment_graph(gss[1:100, ], gss_graph)
#' rows
#' lm(occ ~ father_occ + siblings + educ, rows, weights = .weight)
#'
#' augment_graph(gss[1:100, ], gss_graph, method = "tree")
augment_graph <- function(data, graph, method = c("sample", "tree"), size = NULL, lambda = NULL,
                          bandwidth_scale = 1e-3, threshold = NULL, threads = NULL,
                          weights = NULL, types = NULL, na_action = c("fail", "drop", "available"),
                          rules = NULL, counts = NULL, certain = FALSE, controls = NULL) {
  call <- environment()
  method <- rlang::arg_match0(method, c("sample", "tree"))
  na_action <- rlang::arg_match0(na_action, c("fail", "drop", "available"))
  if (!is.null(size)) size <- check_number(size, min = 1, whole = TRUE)
  if (!is.null(lambda)) lambda <- check_number(lambda, 0, 1)
  if (!is.null(threshold)) threshold <- check_number(threshold, 0, 1)
  bandwidth_scale <- check_number(bandwidth_scale, min = 1e-12, max = 1e12)
  threads <- check_threads(threads)
  certain <- check_flag(certain)

  data <- real_data(data, counts, call)
  models <- given_models(graph, method == "tree" || length(c(types, rules, controls)), call)
  if (!is.null(models)) graph <- lapply(models, `[[`, "graph")
  graphs <- resolve_graphs(graph, names(data), call, controls, weights)
  nodes <- graphs[[1L]]$nodes
  check_output_size(size %||% 0, length(nodes))
  needed <- if (method == "tree") 2L else 5L
  table <- read_nodes(data, nodes, weights, types, na_action, needed, call, models[[1L]]$blueprint)
  rules <- check_rules(rules, table, call)
  if (!is.null(models)) table <- recode_table(table, data, models[[1L]]$blueprint, call)

  is_untested <- method == "tree" || !is.null(models)
  if (method == "tree") {
    plans <- lapply(graphs, plan_tree, merge_copied_rows(table), rules)
    made <- grow_trees(table, plans, rules, bandwidth_scale, threshold, lambda %||% 0.5, call)
  } else {
    models <- models %||% lapply(graphs, fit_causal_model, table = table, rules, certain, threads, call)
    made <- sample_models(table, models, size, lambda, threads, call)
    plans <- lapply(models, model_plan)
  }
  # Calibration must not rest on an independence that these rows contradict.
  if (is_untested && !certain && !isTRUE(models[[1L]]$certain)) {
    plans <- lapply(plans, restore_arrows, table, threads)
  }
  made$info$calibration <- new_calibration(table, plans, lambda)
  made$info$notes <- c(made$info$notes, graph_notes(graphs, table))
  real <- complete_table(table)$weights
  new_augmented(table$blueprint, made$columns, real, made$weight, made$lambda, made$info)
}

# The fitted models that stand in place of graphs, or NULL.
given_models <- function(graph, has_other_settings, call) {
  models <- if (inherits(graph, "causal_model")) list(graph) else graph
  if (!rlang::is_bare_list(models) || !any(vapply(models, inherits, NA, "causal_model"))) {
    return(NULL)
  }
  if (has_other_settings) {
    cli::cli_abort(
      "A fitted model has its own types, rules and controls, and is always sampled from. Give
       its {.code $graph} to change them.",
      call = call
    )
  }
  models <- lapply(models, validate_model, "graph", call)
  if (length(unique(lapply(models, `[[`, "blueprint"))) > 1L) {
    cli::cli_abort("Models to pool must be learned from the same data.", call = call)
  }
  models
}

# The table in the numbers of a model that may have been learned from other rows.
recode_table <- function(table, data, blueprint, call) {
  table$values <- encode_new_rows(blueprint, data, call, snap = FALSE)[table$rows, , drop = FALSE]
  lost_wholeness <- Filter(function(column) isFALSE(column$whole), table$blueprint)
  blueprint[names(lost_wholeness)] <- lost_wholeness
  table$blueprint <- blueprint
  table
}

graph_notes <- function(graphs, table) {
  incomplete <- if (anyNA(table$values)) sum(!stats::complete.cases(table$values))
  c(
    if (length(graphs) > 1L) sprintf("Pooled from %d graphs.", length(graphs)),
    unlist(lapply(graphs, `[[`, "note")),
    sprintf("%d incomplete rows informed the synthetic rows and are not returned.", incomplete)
  )
}
