# Synthetic difference-in-differences (Arkhangelsky and others 2021), with its published penalties.

# The weights on the simplex that minimise |a w + intercept - b|^2 + rows * zeta^2 |w|^2, by an
# active set. The synthdid package approaches the same weights by up to 10,000 Frank-Wolfe steps.
simplex_weights <- function(a, b, zeta) {
  a <- scale(a - b, scale = FALSE)
  gram <- crossprod(a) + diag(nrow(a) * zeta^2, ncol(a))
  gram <- gram / mean(diag(gram)) + diag(1e-10, ncol(a))
  w <- rep(1 / ncol(a), ncol(a))
  free <- w > 0
  repeat {
    best <- replace(0 * w, free, proportions(solve(gram[free, free], rep(1, sum(free)))))
    if (any(best < 0)) {
      steps <- ifelse(best < 0, w / (w - best), Inf)
      w <- w + min(steps) * (best - w)
      free[which.min(steps)] <- FALSE
      next
    }
    w <- best
    slopes <- drop(gram %*% w)
    gains <- ifelse(free, 0, slopes - sum(w * slopes))
    if (min(gains) > -1e-10) {
      return(w)
    }
    free[which.min(gains)] <- TRUE
  }
}

# The effect on the domain in row `treated`, after its first `known` periods.
synthetic_did <- function(paths, treated, known) {
  before <- seq_len(known)
  others <- paths[-treated, ]
  noise <- stats::sd(diff(t(others[, before])))
  after <- rowMeans(paths[, -before, drop = FALSE])
  periods <- simplex_weights(others[, before], after[-treated], 1e-6 * noise)
  domains <- simplex_weights(
    t(others[, before]), paths[treated, before], (ncol(paths) - known)^0.25 * noise
  )
  changes <- after - drop(paths[, before] %*% periods)
  changes[[treated]] - sum(domains * changes[-treated])
}
