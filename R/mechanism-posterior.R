# What a fitted regression and a few rows say about a new domain.

# The ways in which a target may relate to the sources: how much wider than theirs its slopes'
# spread is, and how much of a vague prior is added for its slopes and for curves that they lack.
# The first three together have heavier tails than a normal law.
target_kinds <- list(
  chance = c(0.45, 0.4, 0.12, 0.01, 0.01, 0.01), widening = c(0.5, 1.2, 4, 1, 1, 1),
  vague = c(0, 0, 0, 1.5, 10, 1), curved = c(0, 0, 0, 0, 0, 1)
)

# Vague slopes get more of a chance as the rows to `spare` grow, since taking a usual target for a
# stranger then costs less.
kind_chances <- function(spare) {
  is_stranger <- target_kinds$vague > 0 & !target_kinds$curved
  target_kinds$chance * ifelse(is_stranger, min(max(spare - 3, 1), 12), 1)
}

# The factor and the inverse of a positive definite matrix, whatever the scales of its rows.
chol_scaled <- function(matrix) {
  chol(matrix + diag(1e-10 * diag(matrix), nrow(matrix)))
}

solve_scaled <- function(matrix) {
  chol2inv(chol_scaled(matrix))
}

# The prior covariance of the departures under each kind, as the columns of a matrix. They are in
# the varying terms, the curves and any movements, which take their share of the level's variance.
kind_spreads <- function(fit, curve_sizes) {
  q <- length(fit$sizes)
  moves <- if (length(fit$movements)) ncol(fit$movements) + 1L else 0L
  size <- q + length(curve_sizes) + moves
  kinds <- target_kinds
  unit <- fit$row_variance * (fit$variance * (fit$law$lasting + fit$law$noise))
  own <- seq_len(q)
  spreads <- matrix(0, size^2, length(kinds$chance))
  level <- 1 - (moves > 0L) * movement_settings$share
  roots <- sqrt(rbind(level, matrix(rep(kinds$widening, each = q - 1L), q - 1L, ncol(spreads))))
  spreads[own + rep(size * (own - 1L), each = q), ] <- c(fit$shared_covariance) +
    c(fit$spread) * roots[rep(own, q), ] * roots[rep(own, each = q), ]
  diagonal <- seq.int(1L, size^2, by = size + 1L)
  spreads[diagonal, ] <- spreads[diagonal, ] + rbind(
    (kinds$vague > 0) * (4 * fit$spread[[1L]] + unit),
    tcrossprod(unit / fit$sizes[-1L], kinds$vague),
    tcrossprod(unit / curve_sizes, kinds$curved + 1e-10), matrix(1, moves, ncol(spreads))
  )
  spreads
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
  logs <- seq.int(min(-reach, seen - 1), max(reach, seen), length.out = 12L)
  # An inverse gamma law, but for a stranger in a hundred.
  usual <- exp(-fit$freedom / 2 * (logs + exp(-logs) - 1))
  list(scales = fit$variance * exp(logs), log_chance = log(usual / sum(usual) + 0.01 / 12))
}

# `rows` has the target's `y`, the shared part of its prediction as `offset`, `terms`, `times` and
# `weights`. Returns the `mean` and `covariance` of its departures from the shared coefficients, the
# `prior` covariance, the errors' `scale`, and the rows' `residuals`. It averages over
# the kinds of target and the grid of scales, each by its evidence.
find_posterior <- function(fit, rows, curve_sizes) {
  spreads <- kind_spreads(fit, curve_sizes)
  prior <- matrix(spreads %*% (target_kinds$chance * !target_kinds$vague), ncol(rows$terms))
  # The scale's prior mean, as far as that exists.
  scale <- fit$variance / max(1 - 2 / fit$freedom, 0.5)
  posterior <- list(mean = numeric(nrow(prior)), covariance = prior, scale = scale)
  n <- length(rows$y)
  if (!n) {
    return(c(posterior, list(prior = prior, residuals = numeric())))
  }
  log_chances <- log(kind_chances(n - length(fit$sizes)))
  for (step in seq_len(if (fit$family == "normal") 1L else 8L)) {
    eta <- rows$offset + drop(rows$terms %*% posterior$mean)
    working <- .Call(C_working_rows, family_link(fit$family), rows$y, eta, rows$weights)
    residuals <- working$response - rows$offset
    grid <- scale_grid(fit, residuals)
    panel <- list(
      values = cbind(residuals), weights = working$weights, times = rows$times, terms = rows$terms,
      starts = c(0L, n)
    )
    chances <- grid$log_chance + matrix(log_chances, length(grid$scales), ncol(spreads), TRUE)
    posterior <- .Call(C_mix_priors, panel, fit$law, spreads, grid$scales, chances)
  }
  c(posterior, list(prior = prior, residuals = residuals))
}

# Resampling takes rows to be independent, so in a series it misses this share of their error.
unresampled_share <- 0.25

# Fixes the departures at one draw, for a bootstrap replicate. Resampling already gives the rows'
# part of the posterior variance, which leaves the prior's part.
draw_posterior <- function(posterior, fit) {
  spectrum <- eigen(posterior$covariance, symmetric = TRUE)
  root <- spectrum$vectors * rep(sqrt(pmax(spectrum$values, 0)), each = length(posterior$mean))
  prior_part <- eigen(crossprod(root, solve_scaled(posterior$prior) %*% root), symmetric = TRUE)
  root <- root %*% prior_part$vectors
  shares <- pmin(pmax(prior_part$values, 0), 1)
  if (fit$law$lasting > 0) shares <- shares + unresampled_share * (1 - shares)
  posterior$mean <- posterior$mean + drop(root %*% (sqrt(shares) * stats::rnorm(nrow(root))))
  posterior
}
