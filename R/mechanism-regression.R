# Fits one regression whose coefficients vary between domains. src/core/domains/varying.h has the
# model. Everything here is on a standardised scale.

regression_settings <- list(
  # Rounds of updates, which converge much faster than those of EM.
  rounds = 20L,
  # The prior variance of a shared coefficient, which only tames separation and collinearity.
  shared_variance = 25,
  # A made-up domain whose slopes depart by this share of what one row leaves uncertain, so that a
  # few domains cannot rule out all variation.
  vague_share = 0.02,
  # No column is fitted more closely than this, though it be an exact function of time.
  least_variance = 1e-8
)

# The working response and weights of a step of penalised quasi-likelihood.
working_rows <- function(family, y, eta, weights) {
  if (family == "normal") {
    return(list(response = y, weights = weights))
  }
  eta <- pmin(pmax(eta, -12), 12)
  mean <- if (family == "binary") stats::plogis(eta) else exp(eta)
  slope <- if (family == "binary") mean * (1 - mean) else mean
  # Newton's step overshoots where a count is far above its mean.
  step <- (y - mean) / slope
  list(response = eta + if (family == "count") pmin(step, 3) else step, weights = weights * slope)
}

# From two unbounded numbers. One period's surprise has a variance near one whatever they are, so
# that they and the scales can be estimated in turn.
error_law <- function(shape) {
  if (is.null(shape)) {
    return(list(persistence = 0, lasting = 0, noise = 1))
  }
  shares <- stats::plogis(shape)
  list(
    persistence = shares[[1L]], lasting = shares[[2L]] / (1 - shares[[1L]]^2),
    noise = 1 - shares[[2L]]
  )
}

sum_domains <- function(panel, values, state, shape = state$shape) {
  panel$values <- values
  .Call(C_sum_domains, panel, error_law(shape), state$precision, state$scales)
}

# `panel` has `weights`, `starts`, `times` and the varying `terms`, which are versions of the first
# columns of `shared`. Its last columns are the steps of the period effects, which span `gaps`.
fit_regression <- function(y, shared, panel, family, gaps) {
  state <- start_regression(y, panel, family, gaps)
  sizes <- diff(panel$starts)
  if (family == "normal" && !length(gaps) && mean(sizes) > 4 * ncol(shared)) {
    panel <- condense_domains(panel, cbind(y, shared))
    y <- panel$values[, 1L]
    shared <- panel$values[, -1L, drop = FALSE]
  }
  weights <- panel$weights
  domains <- panel_domains(panel)
  eta <- switch(family,
    normal = y,
    binary = stats::qlogis((y + 0.5) / 2),
    count = log((y + mean(y)) / 2)
  )
  for (round in seq_len(regression_settings$rounds)) {
    working <- working_rows(family, y, eta, weights)
    panel$weights <- working$weights
    state <- update_shared(state, sum_domains(panel, cbind(shared, working$response), state), gaps)
    fitted <- shared %*% state$shared
    residuals <- working$response - fitted
    if (!is.null(state$shape)) state$shape <- update_shape(state, panel, residuals)
    sums <- sum_domains(panel, residuals, state)
    if (family != "normal") {
      eta <- drop(fitted) + rowSums(panel$terms * t(sums$means)[domains, , drop = FALSE])
    }
    if (round == regression_settings$rounds) break
    if (family != "binary") state <- update_scales(state, sums, sizes)
    state <- update_spread(state, sums)
  }
  finish_regression(state, sums, family)
}

# Independent normal rows count only through their cross-products. So each domain's `values` and
# terms give way to a triangular factor of those, which has far fewer rows.
condense_domains <- function(panel, values) {
  own <- seq_len(ncol(values))
  values <- cbind(values, panel$terms) * sqrt(panel$weights)
  factors <- lapply(seq_along(panel$starts[-1L]), function(k) {
    # The terms are combinations of the values, so the products are singular, as chol() warns.
    products <- crossprod(values[panel_rows(panel, k), , drop = FALSE])
    factor <- suppressWarnings(chol(products, pivot = TRUE))
    factor[seq_len(attr(factor, "rank")), order(attr(factor, "pivot")), drop = FALSE]
  })
  values <- do.call(rbind, factors)
  list(
    values = values[, own], terms = values[, -own, drop = FALSE], weights = rep(1, nrow(values)),
    times = numeric(nrow(values)), starts = c(0L, cumsum(vapply(factors, nrow, 0L)))
  )
}

start_regression <- function(y, panel, family, gaps) {
  # The variance of each term within domains, or one for the intercept.
  sizes <- pmax(colMeans(panel$terms^2), 1e-6)
  within <- mean(centre_within(cbind(y), panel)^2) + 1e-4
  variance <- if (family == "normal") within else 1
  spread <- diag(c(1, 0.1 * variance / sizes[-1L]), length(sizes))
  list(
    sizes = sizes, spread = spread, precision = solve_scaled(spread), variance = variance,
    freedom = 1000, scales = rep(variance, length(panel$starts) - 1L),
    step_variance = variance / 10,
    shape = if (length(gaps) && family == "normal") c(1, 1),
    # A logistic or Poisson row tells less than a normal one.
    row_variance = if (family == "binary") 4 else 1
  )
}

# The inverse of a positive definite matrix, whatever the scales of its rows.
solve_scaled <- function(matrix) {
  chol2inv(chol(matrix + diag(1e-12 * diag(matrix), nrow(matrix))))
}

# Generalised least squares, with the period effects a random walk. The variance of its steps gets
# MacKay's update: their sum of squares over their effective number.
update_shared <- function(state, sums, gaps) {
  p <- ncol(sums$products) - 1L
  steps <- p - length(gaps) + seq_along(gaps)
  prior <- c(rep(regression_settings$shared_variance, p - length(gaps)), state$step_variance * gaps)
  own <- seq_len(p)
  state$uncertainty <- solve_scaled(sums$products[own, own, drop = FALSE] + diag(1 / prior, p))
  state$shared <- drop(state$uncertainty %*% sums$products[own, p + 1L])
  if (length(gaps)) {
    effective <- sum(1 - diag(state$uncertainty)[steps] / prior[steps])
    state$step_variance <- sum(state$shared[steps]^2 / gaps) / max(effective, 1e-3) +
      regression_settings$least_variance
  }
  state
}

# A step of Newton's method in each of the errors' two parameters, with the scale profiled out.
update_shape <- function(state, panel, residuals) {
  rows <- nrow(residuals)
  deviance <- function(shape) {
    sums <- sum_domains(panel, residuals, state, shape)
    sum(sums$log_dets) + rows * log(max(sum(sums$squares), 0) + 1e-8 * rows)
  }
  shape <- state$shape
  for (j in 1:2) {
    near <- vapply(c(-0.2, 0, 0.2), function(by) deviance(replace(shape, j, shape[[j]] + by)), 0)
    slope <- (near[[3L]] - near[[1L]]) / 0.4
    curvature <- (near[[1L]] + near[[3L]] - 2 * near[[2L]]) / 0.04
    shape[[j]] <- min(max(shape[[j]] - slope / max(curvature, abs(slope), 1e-8), -4), 5)
  }
  shape
}

# Each domain's scale is pulled toward the typical one, by as much as the scales' spread beyond
# their sampling noise allows.
update_scales <- function(state, sums, rows) {
  squares <- state$scales * pmax(drop(sums$squares) -
    colSums(sums$means * (state$precision %*% sums$means)), 0)
  used <- nrow(sums$means) - colSums(sums$covariances * c(state$precision))
  freedom <- pmax(rows - used, 1e-3)
  pooled <- sum(squares) / sum(freedom) + regression_settings$least_variance
  # A domain in which the column never moves says nothing of how much it moves elsewhere.
  usable <- freedom >= 1 & squares > 0.01 * pooled * freedom
  state[c("variance", "freedom")] <- list(pooled, 4)
  if (sum(usable) > 2L) {
    half <- freedom[usable] / 2
    logs <- log(squares[usable] / 2) - digamma(half)
    excess <- max(stats::var(logs) - mean(trigamma(half)), 0.02)
    state$freedom <- min(1 + 2 / excess, 3 * sum(usable))
    state$variance <- regression_settings$least_variance + exp(
      stats::weighted.mean(logs, 1 / (excess + trigamma(half))) +
        digamma(state$freedom / 2) - log(state$freedom / 2)
    )
  }
  state$scales <- (squares + state$freedom * state$variance) / (freedom + state$freedom)
  state
}

# The correlations take an EM step, shrunk toward zero. The variances take MacKay's, which has the
# same fixed point and reaches it much sooner.
update_spread <- function(state, sums) {
  q <- nrow(sums$means)
  count <- ncol(sums$means)
  squares <- tcrossprod(sums$means)
  uncertain <- matrix(rowSums(sums$covariances), q)
  vague <- regression_settings$vague_share * state$row_variance * state$variance / state$sizes
  effective <- pmax(count - diag(uncertain) / diag(state$spread), 0)
  # One domain's worth of information goes into the shared coefficients.
  variances <- (diag(squares) + vague) / (effective * (count - 1) / count + 0.5)
  correlations <- (count * stats::cov2cor(squares + uncertain) + diag(2, q)) / (count + 2)
  state$spread <- correlations * tcrossprod(sqrt(variances))
  state$precision <- solve_scaled(state$spread)
  state
}

# Adds each domain's `departures` from the shared coefficients, and the `errors` of their sums.
finish_regression <- function(state, sums, family) {
  own <- seq_len(nrow(sums$means))
  shared <- state$uncertainty[own, own, drop = FALSE]
  errors <- apply(sums$covariances, 2L, function(covariance) {
    covariance <- matrix(covariance, length(own))
    borrowed <- covariance %*% state$precision
    sqrt(diag(covariance) + rowSums((borrowed %*% shared) * borrowed))
  })
  c(
    state[c("shared", "spread", "sizes", "variance", "freedom", "row_variance", "step_variance")],
    list(
      family = family, law = error_law(state$shape), shared_errors = sqrt(diag(state$uncertainty)),
      shared_covariance = shared, departures = sums$means, errors = matrix(errors, length(own))
    )
  )
}
