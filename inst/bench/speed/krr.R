# krr() beside the textbook method in plain R: one eigendecomposition of the whole kernel matrix.

dense_krr <- function(formula, data, ridge = 2^(-10:10)) {
  frame <- stats::model.frame(formula, data)
  x <- scale(as.matrix(frame[-1L]))
  y <- frame[[1L]] - mean(frame[[1L]])
  distances <- stats::dist(x)
  bandwidth <- stats::median(distances)
  spectrum <- eigen(exp(-as.matrix(distances)^2 / (2 * bandwidth^2)), symmetric = TRUE)
  shrink <- 1 / outer(spectrum$values, ridge, "+")
  coefficients <- spectrum$vectors %*% (shrink * drop(crossprod(spectrum$vectors, y)))
  loo_mse <- colMeans((coefficients / (spectrum$vectors^2 %*% shrink))^2)
  list(x = x, bandwidth = bandwidth, coefficients = coefficients[, which.min(loo_mse)])
}

dense_predict <- function(fit, data) {
  new <- scale(
    as.matrix(data[colnames(fit$x)]), attr(fit$x, "scaled:center"), attr(fit$x, "scaled:scale")
  )
  squares <- outer(rowSums(new^2), rowSums(fit$x^2), "+") - 2 * tcrossprod(new, fit$x)
  drop(exp(-squares / (2 * fit$bandwidth^2)) %*% fit$coefficients)
}

krr_case <- function(size, rows, predictors, has_peer = TRUE) {
  list(
    work = sprintf("krr() and predict(), %d rows of %d predictors", rows, predictors),
    size = size,
    baseline = if (has_peer) "dense eigendecomposition in plain R" else "none",
    make = function() {
      x <- matrix(stats::rnorm(rows * predictors), rows)
      data <- data.frame(x, y = sin(x[, 1L]) + x[, 2L] + stats::rnorm(rows, sd = 0.3))
      list(
        ours = function() stats::predict(causalaug::krr(y ~ ., data), data),
        peer = if (has_peer) function() dense_predict(dense_krr(y ~ ., data), data)
      )
    }
  )
}

speed_cases <- function() {
  list(
    krr_case("small", 30L, 3L), krr_case("usual", 300L, 3L), krr_case("tenfold", 3000L, 3L),
    # The dense matrix would take 320 GB. Ten predictors need all the centres.
    krr_case("limit", 200000L, 10L, has_peer = FALSE)
  )
}
