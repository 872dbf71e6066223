# From means to effects, with their intervals in closed form.

# A row for each effect and a column for each mean: the effects among all rows, then in each group,
# and then each later group's less the first's.
effect_contrasts <- function(spec, means) {
  picks <- diag(length(spec$scenarios$pairs))
  within <- picks[spec$scenarios$added, , drop = FALSE] - picks[spec$scenarios$taken, ]
  across <- diag(length(spec$groups$labels) + 1L)
  if (!is.null(spec$plan$group)) {
    across <- rbind(across, t(t(across[-(1:2), , drop = FALSE]) - across[2L, ]))
  }
  t(t(kronecker(across, within)) * spec$scale / pmax(means$unit, 1e-100))
}

# An effect is missing only if one of its own means is.
contrast_means <- function(contrasts, means) {
  known <- replace(means, is.na(means), 0)
  effects <- drop(contrasts %*% known)
  # Equal means would otherwise differ by rounding, and that would be significant.
  effects[abs(effects) <= 4 * .Machine$double.eps * abs(contrasts) %*% abs(known)] <- 0
  replace(effects, (contrasts != 0) %*% is.na(means) > 0, NA)
}

# Totals over each sampled unit: a row, or a cluster.
unit_totals <- function(x, clusters) {
  if (is.null(clusters)) x else rowsum(x, clusters)
}

# All that the intervals need at any level: the `means`, their `covariance` and the outcome's
# `link`, and each effect's `contrasts` and degrees of `freedom`.
effect_errors <- function(means, contrasts, link, clusters) {
  totals <- unit_totals(means$influence, clusters)
  # Satterthwaite's, from the share of each unit in the variance that the model expects.
  shares <- Map(function(loadings, variances) {
    tcrossprod(loadings, contrasts)^2 * variances
  }, means$loadings, means$variances)
  shares <- unit_totals(Reduce(`+`, shares, matrix(1e-100, NROW(means$influence), nrow(contrasts))),
    clusters = clusters
  )
  list(
    means = means$estimate, covariance = crossprod(totals) + means$doubt, link = link,
    contrasts = contrasts,
    freedom = pmin(1 / colSums(proportions(shares, 2L)^2), nrow(totals) - 1)
  )
}

closed_numbers <- function(errors, level) {
  contrasts <- errors$contrasts
  estimate <- contrast_means(contrasts, errors$means)
  error <- sqrt(pmax(rowSums((contrasts %*% errors$covariance) * contrasts), 0)) + 0 * estimate
  reach <- stats::qt((1 + level) / 2, errors$freedom)
  tests <- cbind(estimate / error, estimate - reach * error, estimate + reach * error)
  is_bent <- errors$link != "identity" & rowSums(contrasts != 0) == 2L & error > 0
  for (k in which(is_bent)) tests[k, ] <- link_interval(errors, contrasts[k, ], reach[[k]])
  list(
    estimate = estimate, std.error = error, statistic = estimate / error,
    p.value = 2 * stats::pt(-abs(replace(tests[, 1L], estimate %in% 0, 0)), errors$freedom),
    conf.low = tests[, 2L], conf.high = tests[, 3L]
  )
}

# Two risks or rates are far nearer normal on their link's scale, above all where events are few.
# Returns the test of their difference there, and the least and greatest effects within `reach`.
link_interval <- function(errors, contrast, reach) {
  pair <- which(contrast != 0)
  link <- stats::make.link(errors$link)
  eta <- link$linkfun(errors$means[pair])
  covariance <- errors$covariance[pair, pair] / tcrossprod(link$mu.eta(eta))
  axes <- eigen(covariance, symmetric = TRUE)
  angles <- seq(0, 2 * pi, length.out = 721L)
  circle <- rbind(cos(angles), sin(angles)) * reach * sqrt(pmax(axes$values, 0))
  effects <- contrast[pair] %*% link$linkinv(eta + axes$vectors %*% circle)
  c(diff(eta) / sqrt(sum(covariance * c(1, -1, -1, 1))), range(effects))
}
