# Gaussian process regression with a kernel on ranks, which no outlier or skew can distort, and
# perhaps a straight line beside it.

smoother_settings <- list(
  # Two categories are as far apart as two ranks that differ by this share of the rows.
  category_gap = 0.6,
  # The marginal likelihood chooses among these ratios of the kernel's variance to the noise's, and
  # these of the line's to the kernel's.
  ratios = exp(seq(-4, 5, by = 0.5)), line_ratios = c(0, 30),
  # The line goes on for this many standard deviations.
  line_reach = 4
)

# `errors` are those of leaving each row out, times the roots of the weights.
fit_smoother <- function(x, y, weights, types) {
  smoother <- smoother_inputs(x, types)
  smoother$centre <- colSums(y * weights) / nrow(x)
  roots <- sqrt(weights)
  y <- (y - rep(smoother$centre, each = nrow(x))) * roots
  smoother$points <- rank_points(smoother, x)
  smoother$scales <- distance_scales(smoother, y, roots)
  local <- smoother_kernel(smoother, smoother$points)
  lines <- line_points(smoother, x)
  line_ratios <- smoother_settings$line_ratios / ncol(x)
  best <- solve_process(y, lapply(line_ratios, function(ratio) {
    (local + ratio * tcrossprod(lines)) * tcrossprod(roots)
  }))
  smoother$coefficients <- best$coefficients * roots
  smoother$slopes <- line_ratios[[best$kernel]] * crossprod(lines, smoother$coefficients)
  smoother$errors <- best$errors
  smoother
}

smoother_inputs <- function(x, types) {
  is_category <- types %in% c("categorical", "binary")
  means <- colMeans(x)
  spreads <- sqrt(rowMeans((t(x) - means)^2))
  list(
    sorted = lapply(seq_along(types), function(k) if (!is_category[[k]]) sort(x[, k])),
    caps = ifelse(is_category, smoother_settings$category_gap, 1),
    means = means, precisions = ifelse(spreads > 0 & types != "categorical", 1 / spreads, 0)
  )
}

# A column counts by the root of its distance covariance with `y`, and the mean distance is 1.
distance_scales <- function(smoother, y, roots) {
  n <- nrow(y)
  spans <- vapply(seq_along(smoother$caps), function(k) {
    column <- smoother$points[, k, drop = FALSE]
    distances <- .Call(C_manhattan, column, column, 1, smoother$caps[[k]])
    c(sum(distances) / n^2, -sum(y * roots * (distances %*% (y * roots))) / (n * sum(y^2)))
  }, numeric(2L))
  scales <- sqrt(pmax(spans[2L, ] / (spans[1L, ] + 1e-9), 0) + 1 / n)
  scales / (sum(scales * spans[1L, ]) + 1e-9)
}

# With the likeliest `kernel` of a list, at its likeliest ratio to the noise.
solve_process <- function(y, kernels) {
  ratios <- smoother_settings$ratios
  losses <- vapply(kernels, function(kernel) .Call(C_process_losses, kernel, y, ratios), ratios)
  best <- arrayInd(which.min(losses), dim(losses))
  inverse <- chol2inv(chol(diag(1 / ratios[[best[[1L]]]], nrow(y)) + kernels[[best[[2L]]]]))
  solved <- inverse %*% y
  list(kernel = best[[2L]], coefficients = solved, errors = solved / diag(inverse))
}

rank_points <- function(smoother, x) {
  for (k in which(lengths(smoother$sorted) > 0L)) {
    sorted <- smoother$sorted[[k]]
    below <- findInterval(x[, k], sorted, left.open = TRUE)
    x[, k] <- (below + findInterval(x[, k], sorted)) / (2 * length(sorted))
  }
  x
}

line_points <- function(smoother, x) {
  reach <- smoother_settings$line_reach
  pmin(pmax(t((t(x) - smoother$means) * smoother$precisions), -reach), reach)
}

smoother_kernel <- function(smoother, points) {
  .Call(C_manhattan_kernel, smoother$points, points, smoother$scales, smoother$caps)
}

predict_smoother <- function(smoother, x) {
  points <- rank_points(smoother, x)
  blocks <- lapply(seq.int(1L, nrow(x), by = 1024L), function(first) {
    block <- points[first:min(first + 1023L, nrow(x)), , drop = FALSE]
    crossprod(smoother_kernel(smoother, block), smoother$coefficients)
  })
  do.call(rbind, blocks) + line_points(smoother, x) %*% smoother$slopes +
    rep(smoother$centre, each = nrow(x))
}
