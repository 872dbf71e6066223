# The published filter: a one-class support vector machine on the standardised sources.

# Only the numbers are kept, so that a saved mechanism does not depend on e1071's classes.
fit_support <- function(values) {
  # libsvm cannot be interrupted, and its time grows faster than the rows.
  if (nrow(values) > 4000L) values <- values[sample.int(nrow(values), 4000L), ]
  gamma <- 1 / ncol(values)
  fit <- e1071::svm(
    values,
    type = "one-classification", nu = 0.1, gamma = gamma, scale = FALSE, fitted = FALSE
  )
  list(vectors = c(fit$SV), weights = c(fit$coefs), offset = fit$rho, gamma = gamma)
}

has_filter <- function(mechanism) {
  "support" %in% names(mechanism$parts$flow)
}

# Which rows of a list of columns the machine accepts.
in_support <- function(mechanism, columns) {
  support <- mechanism$support
  vectors <- matrix(support$vectors, ncol = length(columns))
  # The exponent of the kernel is one product, once the rows carry their own squared length.
  right <- support$gamma * cbind(2 * vectors, -1, -rowSums(vectors^2))
  rows <- do.call(cbind, Map(
    function(x, centre, scale) (x - centre) / scale, columns, mechanism$centre, mechanism$scale
  ))
  left <- cbind(rows, rowSums(rows^2), 1)
  unlist(lapply(seq.int(1L, nrow(left), by = 2048L), function(first) {
    block <- left[first:min(first + 2047L, nrow(left)), , drop = FALSE]
    kernel <- .Call(C_exp_or_log, tcrossprod(block, right), FALSE)
    dim(kernel) <- c(nrow(block), nrow(right))
    kernel %*% support$weights > support$offset
  }))
}
