# Carries each real row through the steps under one scenario, to its outcome's mean. A number keeps
# the row's own error, in units of the fitted spread. A category takes every value, by its chance.

# Past this many combinations, the categories of later steps are drawn.
most_branches <- 16L

# `seen` has the treatment's values under each view. Returns each row's `mean`. With `sets`, which
# number the rows' groups, also the `slopes`: for each fit in turn, the derivatives of the sets'
# totals of `mass` times that mean, in its coefficients.
walk_scenario <- function(chain, plan, seen, call, mass = NULL, sets = NULL) {
  walk <- rlang::env(
    steps = chain$steps, real = chain$rows$x, plan = plan, seen = seen, sets = sets, call = call,
    slopes = lapply(chain$steps, function(step) {
      lapply(step$fits, function(fit) matrix(0, length(fit$coefficients), max(sets, 1L)))
    })
  )
  mean <- walk_from(walk, 1L, walk$real, mass, 1)
  list(mean = mean, slopes = unlist(walk$slopes, recursive = FALSE))
}

# `x` holds the columns of the steps before step `k` as the scenario has them. Without `mass` no
# slope is kept. `branches` counts the combinations so far.
walk_from <- function(walk, k, x, mass, branches) {
  step <- walk$steps[[k]]
  x[, walk$plan$treatment] <- walk$seen[[step$view]]
  onward <- function(values, mass, branches) {
    x[, step$column] <- values
    walk_from(walk, k + 1L, x, mass, branches)
  }
  keep <- function(part, x, slopes) {
    sums <- total_terms(step$fits[[part]], x, mass * slopes, walk$sets)
    walk$slopes[[k]][[part]] <- walk$slopes[[k]][[part]] + sums
  }
  if (!is.null(step$rule)) {
    return(onward(derive_column(step, x, walk$real, walk$plan, walk$call), mass, branches))
  }
  fitted <- lapply(step$fits, predict_process, x)
  if (length(step$codes)) {
    return(walk_category(step, k, x, fitted, mass, branches, onward, keep))
  }
  if (k < length(walk$steps)) {
    return(walk_number(step, x, walk$real, fitted, mass, branches, onward, keep))
  }
  if (length(mass)) keep(1L, x, link_slope(step$fits[[1L]], fitted[[1L]]))
  fitted[[1L]]
}

derive_column <- function(step, x, real, plan, call) {
  # A row's own error can carry a mediator to a value that no row could have.
  for (k in setdiff(step$rule$sources + 1L, seq_len(plan$treatment))) {
    x[, k] <- pmin(pmax(x[, k], min(real[, k])), max(real[, k]))
  }
  values <- .Call(C_apply_rule, step$rule, matrix_columns(x))
  if (!all(is.finite(values))) abort_impossible(plan$columns[[step$column]], "that setting", call)
  values
}

abort_impossible <- function(name, setting, call) {
  cli::cli_abort(
    "Under {setting}, some rows have no value of {.var {name}} that obeys the model's rules.",
    call = call
  )
}

walk_number <- function(step, x, real, fitted, mass, branches, onward, keep) {
  centre <- step$fits[[1L]]
  stretch <- fitted[[2L]] / step$fits[[2L]]$fitted
  errors <- stretch * centre$errors
  mean <- onward(fitted[[1L]] + errors, mass, branches)
  if (length(mass)) {
    # Wide enough to span the knots of a later curve.
    nudge <- 0.05 * stats::sd(real[, step$column]) + 1e-100
    slopes <- (onward(fitted[[1L]] + errors + nudge, NULL, branches) - mean) / nudge
    keep(1L, x, slopes * link_slope(centre, fitted[[1L]]))
    keep(1L, real, -slopes * stretch * link_slope(centre, centre$fitted))
    keep(2L, x, slopes * errors)
    keep(2L, real, -slopes * errors)
  }
  mean
}

walk_category <- function(step, k, x, fitted, mass, branches, onward, keep) {
  codes <- step$codes
  is_pair <- length(codes) == 2L
  total <- if (is_pair) 1 else Reduce(`+`, fitted)
  chances <- lapply(if (is_pair) list(1 - fitted[[1L]], fitted[[1L]]) else fitted, `/`, total)
  branches <- branches * length(codes)
  is_drawn <- branches > most_branches
  if (is_drawn) {
    # The same even spread in every scenario, so that its errors cancel between them.
    places <- (seq_len(nrow(x)) * sqrt(k + pi)) %% 1
    passed <- lapply(Reduce(`+`, chances, accumulate = TRUE)[-length(codes)], `<`, places)
    mean <- onward(codes[1L + Reduce(`+`, passed, 0L)], mass, branches)
    if (!length(mass)) {
      return(mean)
    }
  }
  means <- Map(function(code, chance) {
    onward(rep(code, nrow(x)), if (length(mass) && !is_drawn) mass * chance, branches)
  }, codes, chances)
  if (!is_drawn) mean <- Reduce(`+`, Map(`*`, means, chances))
  for (part in seq_along(step$fits)[length(mass) > 0L]) {
    gain <- if (is_pair) means[[2L]] - means[[1L]] else (means[[part]] - mean) / total
    keep(part, x, gain * link_slope(step$fits[[part]], fitted[[part]]))
  }
  mean
}
