# Whether a mechanism should keep its nonlinear map, or take a linear one.

# Most members must gain more on held-out rows than chance would give. The gain must also be well
# above the dependence that the map leaves: otherwise it is the domains' maps that differ, and a
# linear map that varies by domain predicts better.
nonlinear_fits <- function(model, panel) {
  gains <- vapply(model$members, `[[`, numeric(2L), "gain")
  if (stats::median(gains[1L, ] - gains[2L, ]) <= 0) {
    return(FALSE)
  }
  left <- vapply(model$members, function(member) {
    mean_dependence(member_components(member, model, panel), panel)
  }, 0)
  stats::median(gains[1L, ] - 2 * left) > 0
}

# A better density need not predict better from a few rows. So source domains take turns as the
# target, and `model` must not lose to `rival` by more than about 5%. The trials end once that is
# clear either way.
predicts_worse <- function(model, rival, panel) {
  candidates <- which(diff(panel$starts) >= 6L)
  if (!length(candidates)) {
    return(FALSE)
  }
  excess <- numeric()
  for (domain in rep_len(candidates[sample.int(length(candidates))], 200L)) {
    rows <- panel_rows(panel, domain)
    rows <- rows[sample.int(length(rows), min(length(rows), 100L))]
    seen <- seq_len(min(8L, length(rows) %/% 2L))
    target <- new_panel(panel$values[rows[seen], ], rep(1, length(seen)), rep(1L, length(seen)))
    losses <- vapply(list(model, rival), regression_loss, 0, target, panel$values[rows[-seen], ])
    excess <- c(excess, losses[[1L]] - losses[[2L]] - 0.05)
    count <- length(excess)
    if (count >= 16L && isTRUE(mean(excess)^2 * count > 7 * stats::var(excess))) break
  }
  isTRUE(mean(excess) > 0)
}

# The mean log squared error on `unseen` of each column's regression on the others, as fitted to
# the target's augmented rows.
regression_loss <- function(model, target, unseen) {
  size <- 500L + 10L * ncol(unseen)
  rows <- do.call(cbind, recombine(model, target, size, TRUE, 1L, 1L)$columns)
  precision <- solve(stats::cov(rows) + diag(1e-10 * model$spread^2), tol = 0)
  residuals <- (unseen - rep(colMeans(rows), each = nrow(unseen))) %*% precision
  mean(log(colMeans(residuals^2) / diag(precision)^2))
}
