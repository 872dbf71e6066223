# The variance of a calibrated fit. Calibration moves a learner only through the scores of the
# least-squares fit that stands in for it. So that fit's variance is worked out, with the graph's
# gain and doubt, and is then passed on by how the learner's coefficients follow those scores.

variance_settings <- list(
  # A learner without known scores is refitted once for each of the directions that change most,
  # with the rows' weights nudged by at most this share.
  most_refits = 40L, nudge = 0.1,
  # The sandwich sees no noise where the rows fit exactly, as in a group with no event. So no
  # contrast starts from less than this share of the learner's own variance.
  least_share = 0.5
)

# The stand-in's coefficients, by row and in turn for each response: their `plain` influence for a
# weight of one in the fit to the tilted rows, that fit's `classical` variance, and the `variance`
# that the graph leaves them.
stand_in_variance <- function(problem, tilt) {
  terms <- problem$terms
  shares <- problem$table$weights / length(tilt$weights)
  centred <- sweep(terms$values, 2L, colSums(shares * terms$values))
  z <- sweep(centred, 2L, pmax(sqrt(colSums(shares * centred^2)), 1e-300), "/")
  responses <- seq_len(terms$responses)
  parts <- qr(cbind(1, z[, -responses, drop = FALSE]) * sqrt(tilt$weights))
  kept <- seq_len(parts$rank)
  predictors <- parts$pivot[kept][-1L] - 1L + terms$responses
  x <- cbind(1, z[, predictors, drop = FALSE])
  whitened <- x %*% backsolve(parts$qr, diag(parts$rank), parts$rank)
  leverage <- tilt$weights * rowSums(whitened^2)

  # Each column of `left` picks a coefficient, and each of `right` makes a response's residual.
  left <- matrix(0, ncol(z), parts$rank)
  left[predictors, -1L] <- solve_symmetric(tilt$covariance[predictors, predictors, drop = FALSE])
  right <- diag(1, ncol(z), terms$responses)
  right[predictors, ] <- -crossprod(left[, -1L, drop = FALSE], tilt$covariance[, responses])
  coefficient <- rep(kept, terms$responses)
  response <- rep(responses, each = parts$rank)
  residuals <- (z %*% right)[, response, drop = FALSE]
  moved <- pool_fields(lapply(problem$plans, function(plan) {
    .Call(
      C_move_variance, problem$table, plan, terms, left[, coefficient, drop = FALSE],
      right[, response, drop = FALSE], progress_reporter("Finding the standard errors")
    )
  }), c("influence", "doubt"))
  picked <- cbind(1, (z %*% left)[, -1L, drop = FALSE])[, coefficient, drop = FALSE]
  # A row pulls the fit toward itself, which hides part of its residual (HC2).
  inflation <- 1 / sqrt(pmax(1 - leverage, 0.01))
  influence <- (shares * picked * residuals + tilt$share * moved$influence) * inflation
  totals <- design_totals(influence, problem$table$design)
  bread <- chol2inv(parts$qr, parts$rank)
  noise <- crossprod(residuals * sqrt(tilt$weights)) / (nrow(x) - parts$rank)
  list(
    plain = (x %*% bread)[, coefficient, drop = FALSE] * residuals,
    classical = bread[coefficient, coefficient, drop = FALSE] * noise,
    variance = crossprod(totals) + tilt$share^2 * moved$doubt, inflation = inflation
  )
}

symmetric_parts <- function(x) {
  if (length(x)) eigen(x, symmetric = TRUE) else list(values = numeric(), vectors = x)
}

# The eigenvectors of a symmetric matrix, each times its value to this power, without those whose
# value is no more than rounding error.
scaled_vectors <- function(x, power) {
  parts <- symmetric_parts(x)
  kept <- parts$values > 1e-12 * max(parts$values, 0)
  parts$vectors[, kept, drop = FALSE] * rep(parts$values[kept]^power, each = nrow(x))
}

solve_symmetric <- function(x) tcrossprod(scaled_vectors(x, -0.5))

# Combinations of the stand-in's coefficients that are uncorrelated, with a sandwich variance of one
# in the plain fit: their `loadings`, and their `variances` with the graph, most changed first.
gain_directions <- function(stand_in, weights) {
  whitener <- scaled_vectors(crossprod(stand_in$plain * sqrt(weights)), -0.5)
  parts <- symmetric_parts(crossprod(whitener, stand_in$variance %*% whitener))
  sorted <- order(-abs(parts$values - 1))
  list(
    loadings = whitener %*% parts$vectors[, sorted, drop = FALSE],
    variances = pmax(parts$values[sorted], 0)
  )
}

# `own` is the learner's variance of the coefficients that it could estimate. The learner has either
# `influence`, by row and for a weight of one, or a function `refit` from weights to coefficients.
calibrated_variance <- function(problem, tilt, own, influence, refit) {
  stand_in <- stand_in_variance(problem, tilt)
  directions <- gain_directions(stand_in, tilt$weights)
  if (is.null(influence)) {
    return(variance_by_refits(stand_in, directions, tilt$weights, own, refit))
  }
  scores <- stand_in$plain %*% directions$loadings
  slopes <- crossprod(influence * tilt$weights, scores)
  rest <- influence - tcrossprod(scores, slopes)
  rest <- rest * (problem$table$weights * stand_in$inflation)
  rest <- crossprod(design_totals(rest, problem$table$design))
  rest + variance_gap(rest + tcrossprod(slopes), own, variance_settings$least_share) +
    slopes %*% (directions$variances * t(slopes))
}

# The learner keeps the part of its own variance that the stand-in explains neither by its sandwich
# nor by its classical variance. For least squares that is none, however the sandwich falls.
variance_by_refits <- function(stand_in, directions, weights, own, refit) {
  used <- utils::head(seq_along(directions$variances), variance_settings$most_refits)
  loadings <- directions$loadings[, used, drop = FALSE]
  slopes <- follow_by_refits(stand_in$plain %*% loadings, weights, refit)
  passed <- tcrossprod(slopes, loadings)
  explained <- list(tcrossprod(slopes), passed %*% tcrossprod(stand_in$classical, passed))
  rests <- lapply(explained, variance_gap, own, 1)
  least <- which.min(vapply(rests, function(x) sum(diag(x) / pmax(diag(own), 1e-300)), 0))
  rests[[least]] + slopes %*% (directions$variances[used] * t(slopes))
}

follow_by_refits <- function(directions, weights, refit) {
  start <- refit(weights)
  slopes <- vapply(seq_len(ncol(directions)), function(k) {
    step <- variance_settings$nudge / max(abs(directions[, k]))
    nudged <- weights * (1 + step * directions[, k])
    (refit(nudged * (sum(weights) / sum(nudged))) - start) / step
  }, start)
  matrix(replace(slopes, is.na(slopes), 0), length(start))
}

# What must be added to `variance` for it to reach this share of `own` in every direction.
variance_gap <- function(variance, own, share) {
  scales <- sqrt(pmax(diag(own), 0))
  scales[scales < 1e-150] <- 1
  unit <- own / tcrossprod(scales)
  whitener <- scaled_vectors(unit, -0.5) / scales
  gap <- share * diag(ncol(whitener)) - crossprod(whitener, variance %*% whitener)
  tcrossprod((scales * scaled_vectors(unit, 0.5)) %*% scaled_vectors(gap, 0.5))
}
