# What a fitted regression and a few rows say about a new domain.

# The ways in which a target may relate to the sources: how much wider than theirs its slopes'
# spread is, and how much of a vague prior is added for its slopes and for curves that they lack.
# The first three together have heavier tails than a normal law.
target_kinds <- list(
  chance = c(0.45, 0.4, 0.12, 0.02, 0.01), widening = c(0.5, 1.2, 4, 1, 1),
  vague = c(0, 0, 0, 1, 1), curved = c(0, 0, 0, 0, 1)
)

kind_spread <- function(fit, kind, curve_sizes) {
  q <- length(fit$sizes)
  unit <- fit$row_variance * (fit$variance * (fit$law$lasting + fit$law$noise))
  roots <- sqrt(c(1, rep(target_kinds$widening[[kind]], q - 1L)))
  spread <- diag(c(
    target_kinds$vague[[kind]] * c(4 * fit$spread[[1L]] + unit, unit / fit$sizes[-1L]),
    (target_kinds$curved[[kind]] + 1e-10) * unit / curve_sizes
  ), q + length(curve_sizes))
  own <- seq_len(q)
  spread[own, own] <- spread[own, own] + fit$spread * tcrossprod(roots) + fit$shared_covariance
  spread
}

# Values of the target's scale on a grid that spans both its prior and what the rows suggest.
scale_grid <- function(fit, residuals) {
  if (fit$family == "binary") {
    return(list(scales = 1, log_chance = 0))
  }
  reach <- 3 * sqrt(trigamma(fit$freedom / 2))
  seen <- if (fit$family == "normal" && length(residuals) > 2L) {
    log(stats::var(residuals) / fit$variance + 1e-3)
  }
  if (length(residuals) < 2L) reach <- 0
  logs <- seq(min(-reach, seen - 1), max(reach, seen), length.out = 12L)
  # An inverse gamma law, but for a stranger in a hundred.
  usual <- exp(-fit$freedom / 2 * (logs + exp(-logs) - 1))
  list(scales = fit$variance * exp(logs), log_chance = log(usual / sum(usual) + 0.01 / 12))
}

# `rows` has the target's `y`, the shared part of its prediction as `offset`, `terms`, `times` and
# `weights`. Returns the `mean` and `covariance` of its departures from the shared coefficients, the
# prior's `precision`, the errors' `scale`, and the `rows` with their `residuals`.
find_posterior <- function(fit, rows, curve_sizes) {
  spreads <- lapply(seq_along(target_kinds$chance), kind_spread, fit = fit, curve_sizes)
  prior <- Reduce(`+`, Map(`*`, spreads, target_kinds$chance * !target_kinds$vague))
  posterior <- list(
    mean = numeric(nrow(prior)), covariance = prior, scale = fit$variance,
    precision = solve_scaled(prior)
  )
  if (!length(rows$y)) {
    return(posterior)
  }
  for (step in seq_len(if (fit$family == "normal") 1L else 8L)) {
    eta <- rows$offset + drop(rows$terms %*% posterior$mean)
    working <- working_rows(fit$family, rows$y, eta, rows$weights)
    residuals <- working$response - rows$offset
    mixed <- mix_kinds(fit, spreads, rows, residuals, working$weights)
    posterior[names(mixed)] <- mixed
  }
  c(posterior, list(rows = c(rows, list(residuals = residuals))))
}

# Averages over the kinds of target and the grid of scales, each by its evidence. The routine sees
# each scale as a domain with the same rows.
mix_kinds <- function(fit, spreads, rows, residuals, weights) {
  grid <- scale_grid(fit, residuals)
  count <- length(grid$scales)
  again <- rep(seq_along(residuals), count)
  panel <- list(
    values = cbind(residuals[again]), weights = weights[again], times = rows$times[again],
    terms = rows$terms[again, , drop = FALSE], starts = length(residuals) * 0:count
  )
  sums <- lapply(spreads, function(spread) {
    sums <- .Call(C_sum_domains, panel, fit$law, solve_scaled(spread), grid$scales)
    sums$evidence <- -(sums$squares + sums$log_dets + c(determinant(spread)$modulus)) / 2
    sums
  })
  join <- function(field) do.call(cbind, lapply(sums, `[[`, field))
  logs <- drop(join("evidence")) + grid$log_chance + rep(log(target_kinds$chance), each = count)
  shares <- proportions(exp(logs - max(logs)))
  means <- join("means")
  mean <- drop(means %*% shares)
  apart <- (means - mean) * rep(sqrt(shares), each = length(mean))
  list(
    mean = mean, scale = exp(sum(shares * log(grid$scales))),
    covariance = matrix(join("covariances") %*% shares, length(mean)) + tcrossprod(apart)
  )
}

# Fixes the departures at one draw, for a bootstrap replicate. Resampling independent rows already
# gives the rows' part of the error, which leaves the prior's part, doubled as in a flow because
# the prior is itself estimated. Resampling cannot give the error of a series.
draw_posterior <- function(posterior, fit) {
  covariance <- posterior$covariance
  if (fit$law$lasting == 0) {
    spectrum <- eigen(covariance, symmetric = TRUE)
    root <- spectrum$vectors * rep(sqrt(pmax(spectrum$values, 0)), each = nrow(covariance))
    prior_part <- eigen(crossprod(root, posterior$precision %*% root), symmetric = TRUE)
    root <- root %*% prior_part$vectors
    root <- root * rep(sqrt(2 * pmin(pmax(prior_part$values, 0), 1)), each = nrow(root))
  } else {
    root <- t(chol(covariance + diag(1e-10 * diag(covariance), nrow(covariance))))
  }
  posterior$mean <- posterior$mean + drop(root %*% stats::rnorm(nrow(root)))
  posterior
}

# The `mean` and `variance` of the linear predictor of `new` rows, with a normal column's noise.
predict_posterior <- function(posterior, fit, new) {
  terms <- new$terms
  mean <- new$offset
  lasting <- fit$law$lasting
  known <- posterior$rows
  if (lasting > 0 && !is.null(known)) {
    asked <- unique(new$times)
    times <- c(known$times, asked)
    sorted <- order(times)
    values <- rbind(cbind(known$residuals, known$terms), matrix(0, length(asked), ncol(terms) + 1L))
    smooth <- .Call(
      C_smooth_errors, values[sorted, , drop = FALSE], times[sorted],
      c(known$weights, numeric(length(asked)))[sorted], fit$law
    )
    at <- order(sorted)[length(known$times) + match(new$times, asked)]
    mean <- mean + smooth$means[at, 1L]
    terms <- terms - smooth$means[at, -1L, drop = FALSE]
    lasting <- smooth$variances[at]
  }
  noise <- if (fit$family == "normal") posterior$scale * (lasting + fit$law$noise) else 0
  list(
    mean = mean + drop(terms %*% posterior$mean),
    variance = pmax(rowSums((terms %*% posterior$covariance) * terms), 0) + noise +
      fit$step_variance * new$beyond
  )
}
