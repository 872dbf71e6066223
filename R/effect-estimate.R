#' Estimate a causal effect
#'
#' By how much would the outcome's mean change if the treatment were changed? The graph decides
#' whether the data can say, and what to adjust for. **The answer rests on the graph**: an omitted
#' common cause biases it, and the interval does not show that.
#'
#' The estimate comes from regressions on the real rows, along the graph's paths; no synthetic row
#' takes part. Each is a Gaussian process, with curves and interactions as far as the data support
#' them, and uses the model's survey weights. `vignette("effects")` has an example, the method and
#' its accuracy. For a policy that began at known dates in a panel, give a mechanism from
#' [learn_mechanism()] in place of the causal model.
#'
#' @section Intervals:
#' Intervals are for the population that the rows were sampled from. They are in closed form, allow
#' for unequal variances, and widen where the groups do not overlap. Those of a binary outcome or a
#' count need not be symmetric.
#'
#' `times` asks for a bootstrap instead, with the intervals of [confint.boot_augmented()]. It keeps
#' the terms and priors that the real rows chose. With missing cells each replicate imputes its own,
#' which is slow; without `times`, their intervals come from Rubin's rules over 20 imputations, so
#' use [set.seed()].
#'
#' @section Contrasts:
#' By default each level of a binary, ordered or categorical treatment is compared with the first.
#' For a number, everyone's value is raised by a round step, but not past the greatest observed
#' value, and the effect is given per unit. Give `to` three or more numbers for a dose-response
#' curve.
#'
#' The effect on a binary outcome is a change in the probability of its second level. A warning says
#' if a contrast lies outside the data, or if the treated and untreated barely overlap.
#'
#' A column that labels the clusters, or a panel's units or periods, enters as fixed effects, even
#' if it holds numbers. It may have up to 2,000 values.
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
#' * The graph is a MAG or a PAG, and no one adjustment is right for all the causal graphs that it
#'   stands for. Its arrows may be confounded unless the rest of the graph shows otherwise.
#' * It may depend on a direction that you did not state: within a tier, in a partly directed graph
#'   (a CPDAG or a PAG), or of a link that the data demand and the graph omits.
#'
#' @param model A [causal_model].
#' @param treatment,outcome Strings that name columns. The outcome must be numeric, a count or
#'   binary.
#' @param times A whole number of bootstrap replicates, or `NULL` or 0 for none.
#' @param from One value of the treatment, or a one-sided formula of it: the baseline. `NULL` means
#'   the first level, or for a number, each row's own value.
#' @param to A vector of values, a one-sided formula such as `~ educ + 2`, or a list of either. Each
#'   is compared with `from`.
#' @param by A string or `NULL`: a column, not affected by the treatment, in whose groups the effect
#'   is estimated too. A number with more than six values is cut into thirds. Each group's effect
#'   is free of the others', and they average to the whole. Name the treatment itself to see the
#'   treated beside the untreated.
#' @param mediator A character vector or `NULL`: the columns through which the indirect effect runs.
#' @param cluster A vector with the cluster of each row of the data that the model was learned from,
#'   a string that names one of the model's columns, or `NULL` for the model's own clusters.
#' @param level A number between 0 and 1: the confidence level.
#' @param on A string: whose effect it is. The `"untreated"` are the rows at the baseline, and the
#'   `"treated"` are the rest.
#' @param ... Must be empty.
#' @return A data frame of class `causal_effect`, with the total effect first. Its columns are
#'   `effect`, `contrast`, `group` (with `by`), `estimate`, `std.error`, `conf.low`, `conf.high` and
#'   `p.value`. See [summary.causal_effect()] for what was adjusted for, overlap and balance, and
#'   [tidy.causal_effect()] for tables and figures.
#' @inheritSection boot_augmented Many cores or machines
#' @seealso [simulate.causal_model()] for what-if rows.
#' @export
#' @examples
#' model <- learn_causal_model(gss[1:200, ], gss_graph)
#' estimate_effect(model, "educ", "income")
#' estimate_effect(model, "educ", "income", from = 12, to = 16, mediator = "occ")
estimate_effect <- function(model, treatment, outcome, ...) {
  UseMethod("estimate_effect")
}

#' @export
estimate_effect.default <- function(model, treatment, outcome, ...) {
  wanted <- "a result of `learn_causal_model()` or `learn_mechanism()`"
  abort_argument(model, wanted, "model", environment())
}

#' @rdname estimate_effect
#' @export
estimate_effect.causal_model <- function(model, treatment, outcome, times = NULL, from = NULL,
                                         to = NULL, by = NULL, mediator = NULL, cluster = NULL,
                                         level = 0.95, on = c("all", "treated", "untreated"), ...) {
  rlang::check_dots_empty()
  call <- environment()
  model <- validate_model(model, "model")
  check_roles(model, treatment, outcome, by, mediator, call)
  if (!is.null(times)) times <- check_count(times, min = 0, max = 1e6)
  if (identical(times, 1L)) abort_argument(1, "0, or at least 2", "times", call)
  level <- check_number(level, 0, 1)
  on <- rlang::arg_match(on)
  model <- make_settable(model, treatment, 1L, call)
  clusters <- read_clusters(model, cluster, call)
  plan <- plan_effect(model, treatment, outcome, mediator, by, clusters, call)
  if (!is.null(plan$outcome)) check_skips_harmless(model, plan$columns, call)
  spec <- specify_effect(model, plan, outcome, read_contrast(model, treatment, from, to, on, call))
  found <- if (is.null(plan$outcome)) {
    no_effects(spec)
  } else {
    find_effects(spec, model, times, call)
  }
  new_causal_effect(effect_labels(spec), level, c(found, list(
    treatment = treatment, outcome = describe_outcome(outcome, model$blueprint[[outcome]]),
    mediator = mediator, on = on, n = model$n, clusters = if (length(clusters)) max(clusters),
    remarks = plan$remarks, contrasts = spec$labels, doses = spec$doses,
    baseline = spec$settings[[1L]]$label
  )))
}

# All that one sample of rows needs to give the effects.
specify_effect <- function(model, plan, outcome, contrast) {
  plan$is_curve <- !is.null(contrast$doses)
  data <- effect_data(model, plan$columns)
  worth <- row_worth(data$values[, plan$columns, drop = FALSE], plan$clusters, plan)
  c(contrast, list(
    plan = plan, data = data, treatment = plan$columns[[plan$treatment]], by = plan$by,
    groups = if (!is.null(plan$by)) read_groups(model, plan$by), clusters = plan$clusters,
    scenarios = plan_scenarios(contrast$labels, length(plan$mediators) > 0L),
    scale = outcome_gap(model$blueprint[[outcome]]),
    row_worth = max(worth * kish_size(data$weights), 1) / sum(data$weights)
  ))
}

# Returns the `errors` of effect_errors() or a `boot`, and what summary() and print() say of them.
find_effects <- function(spec, model, times, call) {
  is_whole <- is.null(spec$data$plan)
  table <- completed_table(spec$data, model)
  # Completions of a row are one unit.
  spec$units <- if (is_whole) spec$clusters else spec$clusters[table$source] %||% table$source
  chain <- fit_steps(spec$plan, effect_rows(spec, table), call)
  check_separable(spec$plan, chain, call)
  means <- scenario_means(spec, chain, call, is_varied = TRUE)
  errors <- effect_errors(means, effect_contrasts(spec, means), outcome_link(chain), spec$units)
  labels <- effect_labels(spec)
  estimate <- rlang::set_names(contrast_means(errors$contrasts, errors$means), effect_terms(labels))
  check_estimable(estimate, labels, spec$treatment, call)
  found <- describe_fit(spec, chain, means, model$blueprint, call)
  warn_doubts(found$doubts)
  found$overlap$counts <- table$weights / spec$data$weights[table$source %||% TRUE]
  # The closed form would take completed cells for observed ones.
  if (!is_whole) {
    found$plain$covariance[] <- NA
    errors <- impute_effect_errors(errors, spec, chain, model, means$unit, call)
  }
  boot <- if (times %||% 0L) bootstrap_effects(spec, chain, estimate, times, call)
  c(found, list(errors = errors, boot = boot))
}

no_effects <- function(spec) {
  count <- length(spec$scenarios$pairs) * (length(spec$groups$labels) + 1L)
  list(errors = list(
    means = numeric(count), covariance = diag(0, count), link = "identity", freedom = Inf,
    contrasts = effect_contrasts(spec, list(unit = 1))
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

# The `effect`, `contrast` and any `group` of each row of effect_contrasts().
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
  reason <- "{.var {treatment}} does not take the values to compare there."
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
