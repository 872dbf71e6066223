# The outcome's mean in each scenario and group of rows, and how sure it is. Every effect is a
# function of these means. Their covariance has two parts: that of the totals of the rows'
# `influence`, under the sampling design, and a `doubt` that no row shows, mostly that of shrinking.

# Returns the `estimate` of each scenario among all the chosen rows, and then in each group; the
# `unit` that differences from it are divided by; and with `is_varied`, `influence`, `doubt` and for
# each fit the `loadings` of the means on its rows' outcomes, and those rows' `variances`.
scenario_means <- function(spec, chain, call, is_varied = FALSE) {
  rows <- chain$rows
  own <- rows$x[, spec$plan$treatment]
  settings <- setting_values(spec, own)
  sets <- if (is.null(spec$by)) rep(1L, length(own)) else effect_groups(spec, rows$x)
  mass <- rows$weights * is_chosen(spec, own)
  members <- cbind(TRUE, outer(sets, seq_along(spec$groups$labels), "=="))
  totals <- colSums(members * mass)
  shares <- t(t(members * mass) / pmax(totals, 1e-100))
  walks <- lapply(spec$scenarios$pairs, function(pair) {
    seen <- list(own = own, direct = settings[[pair[[1L]]]], mediated = settings[[pair[[2L]]]])
    walk_scenario(chain, spec$plan, seen, call, if (is_varied) mass, if (is_varied) sets)
  })
  values <- vapply(walks, `[[`, own, "mean")
  steps <- if (spec$is_per_unit) settings[[2L]] - settings[[1L]] else 1 + 0 * own
  estimate <- crossprod(values, shares)
  units <- drop(steps %*% shares)
  means <- list(estimate = c(estimate), unit = rep(units, each = length(walks)))
  means$estimate[!is_shown(spec, own, settings, members, totals > 0 & units > 0)] <- NA
  if (!is_varied) {
    return(means)
  }
  # A row's own effect counts against what its own step would give at the average rate.
  means$influence <- do.call(cbind, lapply(seq_along(units), function(k) {
    rates <- (estimate[, k] - estimate[1L, k]) / max(units[[k]], 1e-100)
    shares[, k] * (t(t(values) - estimate[, k]) - outer(steps - units[[k]], rates))
  }))
  pooling <- cbind(1, outer(seq_len(max(sets)), seq_along(totals[-1L]), "=="))
  add_fits_errors(means, chain, walks, t(t(pooling) / pmax(totals, 1e-100)), spec$units)
}

# A list with the treatment's values under each setting.
setting_values <- function(spec, own) {
  lapply(spec$settings, function(setting) {
    setting$values(rlang::set_names(list(own), spec$treatment))
  })
}

effect_groups <- function(spec, x) {
  findInterval(x[, match(spec$by, spec$plan$columns)], spec$groups$cuts, left.open = TRUE) + 1L
}

is_chosen <- function(spec, own) {
  if (spec$on == "all") TRUE else (own == spec$settings[[1L]]$code) == (spec$on == "untreated")
}

# By scenario and group. No row shows what a category does that no row of the group is in, or what a
# number does that does not vary there. But the treated are compared with the untreated.
is_shown <- function(spec, own, settings, members, has_rows) {
  is_discrete <- spec$plan$is_discrete[[spec$plan$treatment]]
  vapply(seq_along(has_rows), function(k) {
    values <- unique(own[members[, k] | identical(spec$by, spec$treatment)])
    is_seen <- vapply(settings, function(set) {
      if (is_discrete) all(set %in% values) else length(values) > 1L
    }, NA)
    has_rows[[k]] & vapply(spec$scenarios$pairs, function(pair) all(is_seen[pair]), NA)
  }, logical(length(spec$scenarios$pairs)))
}

# `pooling` takes the sets' totals to the groups' means.
add_fits_errors <- function(means, chain, walks, pooling, clusters) {
  fits <- unlist(lapply(chain$steps, `[[`, "fits"), recursive = FALSE)
  means$doubt <- diag(0, length(means$estimate))
  by_group <- order(rep(seq_len(ncol(pooling)), length(walks)))
  for (k in seq_along(fits)) {
    slopes <- do.call(cbind, lapply(walks, function(walk) walk$slopes[[k]] %*% pooling))
    part <- linearise_fit(fits[[k]], chain$rows, slopes[, by_group, drop = FALSE], clusters)
    means$influence <- means$influence + part$influence
    means$doubt <- means$doubt + part$doubt
    means$loadings[[k]] <- part$loadings
    means$variances[[k]] <- part$variances
  }
  means
}

# To first order, a mean with these `slopes` in the coefficients is a weighted sum of outcomes. Each
# squared error lacks its leverage's share of the row's variance, which goes into the doubt.
linearise_fit <- function(fit, rows, slopes, clusters) {
  solved <- solve_terms(fit, slopes)
  loadings <- rows$weights * .Call(C_basis_times, fit$basis, rows$x, solved) / fit$unit
  variances <- fit$noise * fit$unit * link_slope(fit, fit$fitted)
  leverages <- process_leverages(fit, rows)
  errors <- fit$errors
  if (!is.null(clusters)) {
    shared <- cluster_leverages(fit, rows, clusters)
    leverages <- pmax(leverages - shared$by_row, 0)
    errors <- errors + shared$errors
  }
  spread <- function(variances) crossprod(loadings * sqrt(variances))
  lacking <- spread(leverages * variances)
  # A group without events has no errors to show its variance by, so the model's is the least.
  if (fit$link != "identity") {
    lacking <- lacking + variance_gap(lacking + spread(fit$errors^2), spread(variances), 1)
  }
  factor <- learning_factor(fit, rows)
  list(
    loadings = loadings, variances = variances, influence = sqrt(factor) * loadings * errors,
    doubt = factor * (lacking + fit$noise * crossprod(solved * sqrt(fit$ridges)))
  )
}
