#' Estimate a causal effect
#'
#' By how much would the outcome's mean change if the treatment were changed? The graph decides
#' whether the data can say, and what to adjust for. **The answer rests on the graph**: an omitted
#' common cause biases it, and the interval does not show that.
#'
#' The estimate comes from regressions on the real rows, along the graph's paths; no synthetic row
#' takes part. They gain nonlinear terms and interactions where the data show them, and use the
#' model's survey weights. `vignette("effects")` has an example, the method and its accuracy.
#'
#' @section Intervals:
#' Intervals come from a bootstrap that repeats the whole estimate, and are those of
#' [confint.boot_augmented()]. They take the model's graph as given, with any arrows that it added
#' because the data demanded them. For the standard error, the most extreme 1% of the replicates are
#' drawn in to the rest. Each replicate imputes its own missing values, which makes it far slower.
#'
#' @section Contrasts:
#' By default each level of a binary, ordered or categorical treatment is compared with the first.
#' For a number, everyone's value is raised by a round step, and the effect is given per unit. Give
#' `to` three or more numbers for a dose-response curve.
#'
#' The effect on a binary outcome is a change in the probability of its second level. A warning says
#' if a contrast lies outside the data, or if the treated and untreated barely overlap.
#'
#' @section Direct and indirect effects:
#' The direct effect is that of changing the treatment while the mediator stays as it would be at
#' `from`. The indirect effect is the rest of the total. These are the *natural* effects, which need
#' the mediator and the outcome to share no hidden cause.
#'
#' @section Effects that are refused:
#' * No adjustment can remove the confounding, so the effect is not *identified*. The error names
#'   the confounded path.
#' * The graph identifies it, but hidden causes join the treatment to a variable that it affects
#'   directly on the way to the outcome. No back-door or front-door graph is like that.
#' * It may depend on a direction that you did not state: within a tier, in a partly directed graph
#'   (a CPDAG or a PAG), or of a link that the data demand and the graph omits.
#'
#' @param model A [causal_model].
#' @param treatment,outcome Strings that name columns. The outcome must be numeric, a count or
#'   binary.
#' @param times A whole number of bootstrap replicates, or 0 for the estimates alone.
#' @param from One value of the treatment, or a one-sided formula of it: the baseline. `NULL` means
#'   the first level, or for a number, each row's own value.
#' @param to A vector of values, a one-sided formula such as `~ educ + 2`, or a list of either. Each
#'   is compared with `from`.
#' @param by A string or `NULL`: a column, not affected by the treatment, in whose groups the effect
#'   is estimated too. A number with more than six values is cut into thirds. Name the treatment
#'   itself for the effects on the treated and the untreated.
#' @param mediator A character vector or `NULL`: the columns through which the indirect effect runs.
#' @param cluster A vector with the cluster of each row of the data that the model was learned from,
#'   a string that names one of the model's columns, or `NULL`. Clusters are resampled whole.
#' @param level A number between 0 and 1: the confidence level.
#' @param ... Must be empty.
#' @return A data frame of class `causal_effect`, with the total effect first. Its columns are
#'   `effect`, `contrast`, `group` (with `by`), `estimate`, `std.error`, `conf.low`, `conf.high` and
#'   `p.value`. See [tidy.causal_effect()] for tables and figures.
#' @inheritSection boot_augmented Many cores or machines
#' @seealso [simulate.causal_model()] for what-if rows.
#' @export
#' @examples
#' model <- learn_causal_model(gss[1:200, ], gss_graph)
#' estimate_effect(model, "educ", "income", times = 200)
#' estimate_effect(model, "educ", "income", times = 200, from = 12, to = 16, mediator = "occ")
estimate_effect <- function(model, treatment, outcome, ...) {
  UseMethod("estimate_effect")
}

#' @export
estimate_effect.default <- function(model, treatment, outcome, ...) {
  abort_argument(model, "a model from `learn_causal_model()`", "model", environment())
}

#' @rdname estimate_effect
#' @export
estimate_effect.causal_model <- function(model, treatment, outcome, times = 1000, from = NULL,
                                         to = NULL, by = NULL, mediator = NULL, cluster = NULL,
                                         level = 0.95, ...) {
  rlang::check_dots_empty()
  call <- environment()
  model <- validate_model(model, "model")
  check_roles(model, treatment, outcome, by, mediator, call)
  times <- check_count(times, min = 0, max = 1e6)
  if (times == 1L) abort_argument(1, "0, or at least 2", "times", call)
  level <- check_number(level, 0, 1)
  plan <- plan_effect(model, treatment, outcome, mediator, by, call)
  contrast <- read_contrast(model, treatment, from, to, call)
  plan$is_curve <- !is.null(contrast$doses)
  spec <- list(
    plan = plan, data = effect_data(model, plan$columns),
    units = effect_units(model, cluster, call),
    treatment = treatment, settings = contrast$settings,
    formulas = Filter(rlang::is_formula, c(from, to)),
    scenarios = plan_scenarios(contrast$labels, !is.null(mediator)),
    scale = outcome_gap(model$blueprint[[outcome]]) / contrast$unit,
    by = by, groups = if (!is.null(by)) read_groups(model, by)
  )
  spec$worth <- row_worth(spec$data$values[, plan$columns, drop = FALSE], spec$units, plan)
  real <- spec$data
  if (!is.null(real$plan)) real <- stack_completions(real, model$completions)
  table <- effect_table(spec, real, spec$data$weights, spec$worth)
  labels <- effect_labels(spec)
  estimate <- rlang::set_names(sample_effects(spec, table), effect_terms(labels))
  check_estimable(estimate, labels, treatment, call)
  doubts <- effect_doubts(spec, table, model$blueprint[[treatment]])
  warn_doubts(doubts)
  boot <- list(estimate = estimate, units = length(spec$units), n = model$n)
  if (times) boot <- c(boot, bootstrap_effects(spec, estimate, times, call))
  new_causal_effect(labels, boot, level, list(
    treatment = treatment, outcome = describe_outcome(outcome, model$blueprint[[outcome]]),
    mediator = mediator, is_clustered = !is.null(cluster), notes = c(plan$remarks, doubts),
    doses = contrast$doses, baseline = contrast$settings[[1L]]$label
  ))
}

check_roles <- function(model, treatment, outcome, by, mediator, call) {
  check_columns(treatment, model, "treatment", call)
  check_columns(outcome, model, "outcome", call)
  if (!is.null(by)) check_columns(by, model, "by", call)
  if (!is.null(mediator)) check_columns(mediator, model, "mediator", call, single = FALSE)
  named <- c(treatment, outcome, unique(mediator), setdiff(by, treatment))
  if (anyDuplicated(named)) {
    cli::cli_abort("Column {.var {named[anyDuplicated(named)]}} is given two roles.", call = call)
  }
  check_settable(model, treatment, call)
  check_asked_of_all(model, named, call)
  type <- model$blueprint[[outcome]]$type
  if (!type %in% c("numeric", "count", "binary")) {
    cli::cli_abort(c(
      "The outcome must be numeric, a count or binary, but {.var {outcome}} is {type}.",
      i = if (type != "constant") "Score its levels as numbers, or cut it in two."
    ), call = call)
  }
}

# A column of two plain numbers is encoded as 0 and 1, but keeps its own units.
is_two_numbers <- function(column) {
  length(column$levels) == 2L && is.numeric(column$template) && !is.object(column$template)
}

outcome_gap <- function(column) if (is_two_numbers(column)) diff(column$levels) else 1

describe_outcome <- function(name, column) {
  if (is.null(column$levels) || outcome_gap(column) != 1) {
    return(name)
  }
  sprintf("the probability that %s is %s", name, level_labels(column)[[2L]])
}

# The `effect`, `contrast` and any `group` of each value of sample_effects().
effect_labels <- function(spec) {
  labels <- spec$scenarios[c("effect", "contrast")]
  groups <- spec$groups$labels
  if (is.null(groups)) {
    return(labels)
  }
  gaps <- if (spec$by != spec$treatment) sprintf("(%s) - (%s)", groups[-1L], groups[[1L]])
  groups <- c("all", groups, gaps)
  c(lapply(labels, rep, length(groups)), list(group = rep(groups, each = length(labels$effect))))
}

check_estimable <- function(estimate, labels, treatment, call) {
  reason <- "{.var {treatment}}, or a mediator, is there constant or an exact function of the
             columns that must be adjusted for."
  if (is.na(estimate[[1L]])) {
    cli::cli_abort(c("These rows cannot give the effect.", x = reason), call = call)
  }
  if (anyNA(estimate)) {
    cli::cli_warn(c(
      "Some effects are missing for {.val {unique(labels$group[is.na(estimate)])}}.",
      x = reason
    ))
  }
}
