# What a fit says of each period: the effect that all domains share, and the movements on which
# they load differently.

movement_settings <- list(
  # So many movements are kept, with `core$movement_share` of the variance that they have.
  count = 8L,
  # The same share for a straight trend, which alone carries on beyond the sources' periods.
  trend_share = 0.1
)

# What the shared fit and the domains' slopes and trends leave, as a matrix of domains by knots.
# Paths keep their levels, so that a high domain may fall back as the high sources did, and are
# scaled so that a volatile domain counts for no more than a calm one.
left_paths <- function(estimate, regression) {
  knots <- regression$knots
  domains <- panel_domains(regression)
  left <- left_of_slopes(estimate, regression)
  levels <- drop(domain_means(left, regression))
  cells <- domains + length(levels) * findInterval(regression$times, knots[-1L] - diff(knots) / 2)
  sums <- rowsum(cbind(1, left - levels[domains]), cells)
  paths <- matrix(0, length(levels), length(knots))
  paths[sort(unique(cells))] <- sums[, 2L] / sums[, 1L]
  (paths + levels) * sqrt(estimate$variance / estimate$scales)
}

path_slopes <- function(paths, knots) {
  centred <- knots - mean(knots)
  drop(paths %*% centred) / sum(centred^2)
}

# Whether the domains' slopes in the first half of the periods plainly carry on in the second.
# Smooth errors would otherwise pass for trends, and lead long forecasts astray.
trends_last <- function(paths, knots) {
  if (length(knots) < 4L) {
    return(FALSE)
  }
  halves <- split(seq_along(knots), seq_along(knots) > length(knots) / 2)
  slopes <- lapply(halves, function(k) path_slopes(paths[, k], knots[k]))
  alike <- 2 * sum(slopes[[1L]] * slopes[[2L]]) / (sum(unlist(slopes)^2) + 1e-100)
  alike > 0.3 + 1.5 / sqrt(nrow(paths))
}

# The trend becomes the last varying term. Its spread is returned apart, as a period's `drift`.
estimate_with_trends <- function(regression) {
  q <- regression$varying
  trend <- ncol(regression$values) - 1L
  moved <- append(seq_len(trend - 1L), trend, q)
  regression$values <- regression$values[, c(moved, trend + 1L)]
  regression$varying <- q + 1L
  estimate <- estimate_regression(regression)
  back <- c(order(moved), seq_along(estimate$shared)[-moved])
  own <- seq_len(q)
  utils::modifyList(estimate, list(
    shared = estimate$shared[back], uncertainty = estimate$uncertainty[back, back],
    spread = estimate$spread[own, own, drop = FALSE], sizes = estimate$sizes[own],
    drift = sqrt(estimate$spread[[q + 1L, q + 1L]]) * 2 / max(regression$knots)
  ))
}

# The paths' principal `movements`, as a matrix with a row for each knot; the typical `drift` of a
# domain in one period; and the `inertia` of the period effects, or how alike their steps are.
find_movements <- function(paths, estimate, knots) {
  found <- svd(paths, 0L, min(dim(paths) - 1L, movement_settings$count))
  sizes <- found$d[seq_len(ncol(found$v))] * sqrt(core$movement_share / nrow(paths))
  steps <- utils::tail(estimate$shared, length(knots) - 1L)
  list(
    movements = t(t(found$v) * sizes),
    drift = estimate$drift %||%
      sqrt(movement_settings$trend_share * mean(path_slopes(paths, knots)^2)),
    inertia = max(sum(steps[-1L] * steps[-length(steps)]) / (sum(steps^2) + 1e-100), 0)
  )
}

# The shared effect, and then any movements: terms whose coefficients are standard normal between
# domains.
period_columns <- function(fit, times, knots) {
  shared <- cbind(period_offsets(fit, times, knots))
  if (!length(fit$movements)) {
    return(shared)
  }
  drift <- fit$drift * (times - mean(range(knots)))
  cbind(shared, between_knots(fit$movements, times, knots), drift)
}

# Rows of a table that is known at the knots, which stays level beyond them.
between_knots <- function(table, times, knots) {
  times <- pmin.int(pmax.int(times, 0), knots[[length(knots)]])
  k <- findInterval(times, knots, all.inside = TRUE)
  share <- (times - knots[k]) / (knots[k + 1L] - knots[k])
  table[k, , drop = FALSE] * (1 - share) + table[k + 1L, , drop = FALSE] * share
}

# The last shared coefficients are the trend's, and the steps between the knots.
period_offsets <- function(fit, times, knots) {
  if (!length(knots)) {
    return(0 * times)
  }
  last <- utils::tail(fit$shared, length(knots))
  last[[1L]] * trend_term(times, knots) +
    drop(between_knots(cbind(cumsum(c(0, last[-1L]))), times, knots))
}

# The covariance of the period effects at the times `a` and `b`, as far as they lie beyond the
# knots: that of a random walk's steps, and of its drift.
period_doubt <- function(fit, a, b, knots) {
  if (!length(knots)) {
    return(0 * a)
  }
  span <- knots[[length(knots)]]
  beyond <- function(times) times - pmin.int(pmax.int(times, 0), span)
  product <- beyond(a) * beyond(b)
  walk <- pmin.int(abs(beyond(a)), abs(beyond(b))) * (product > 0)
  fit$step_variance * (walk + product * (1 / span + max(fit$inertia, 0)))
}
