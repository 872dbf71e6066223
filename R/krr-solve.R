# With the kernel matrix factorised as L L', either penalty is a ridge regression on few features:
# the rows of L. They are made a block at a time, so memory does not grow with rows times centres.

# `is_indicator` flags the columns of `points` that stand for categories. If no row has a `score`,
# the first `ridge` is taken.
krr_solve <- function(points, rows, ridge, penalty, is_indicator) {
  # What the factor leaves out must be small beside the penalty.
  tolerance <- min(1e-8, max(1e-13, 1e-5 * min(ridge) / max(rows$weight)))
  candidates <- candidate_centres(points, rows$weight, is_indicator)
  rank <- min(nrow(candidates), krr_limits$rank)
  factor <- .Call(C_gaussian_factor, candidates, tolerance, rank)
  kernel <- list(
    points = points, centres = candidates[factor$pivots, , drop = FALSE], triangle = factor$triangle
  )
  rows$score <- thin_scores(rows$score)
  passes <- 1 + (penalty == "coefficients")
  sum_blocks <- block_summer(passes * nrow(points) + sum(rows$score > 0))
  basis <- if (penalty == "coefficients") coefficient_basis(kernel, sum_blocks)
  path <- ridge_path(kernel, rows, ridge, basis, intercept = penalty == "rkhs", sum_blocks)
  best <- c(which.min(path$loo_mse), 1L)[[1L]]
  list(
    intercept = path$intercepts[[best]], coefficients = path$coefficients[, best],
    centres = kernel$centres, ridge = ridge[[best]],
    path = new_frame(list(ridge = ridge, loo_mse = path$loo_mse))
  )
}

# Steps of the golden ratio cover the interval from 0 to 1 evenly, and follow no period in the rows.
even_places <- function(count) {
  (seq_len(count) * (sqrt(5) - 1) / 2) %% 1
}

thin_scores <- function(score) {
  scored <- which(score > 0)
  if (length(scored) > krr_limits$scored) {
    score[scored[even_places(length(scored)) > krr_limits$scored / length(scored)]] <- 0
  }
  score
}

# Of many rows: a sample by weight, and those that it would miss though no other row stands in for
# them, which are the outermost and some of each category.
candidate_centres <- function(points, weight, is_indicator) {
  size <- krr_limits$candidates
  if (nrow(points) <= size) {
    return(points)
  }
  places <- even_places(0.9 * size) * sum(weight)
  sampled <- findInterval(places, c(0, cumsum(weight)), all.inside = TRUE)
  outermost <- order(rowSums(points^2), decreasing = TRUE)[seq_len(0.1 * size)]
  members <- lapply(which(is_indicator), function(j) utils::head(which(points[, j] > 0), 10L))
  points[unique(c(sampled, outermost, unlist(members))), , drop = FALSE]
}

# A row for each centre, and a column for each of the rows `i`.
kernel_block <- function(kernel, i) {
  .Call(C_gaussian_kernel, kernel$centres, kernel$points[i, , drop = FALSE])
}

# The features L B have the Gram matrix K K, as the kernel's own columns do, if B B' = L'L.
coefficient_basis <- function(kernel, sum_blocks) {
  gram <- sum_blocks(seq_len(nrow(kernel$points)), function(i) {
    tcrossprod(forwardsolve(kernel$triangle, kernel_block(kernel, i)))
  })
  diag(gram) <- diag(gram) * (1 + 1e-12)
  t(chol(gram))
}

# Weighted ridge regression on the features times `basis`, for every penalty from one
# eigendecomposition. The coefficients are those of the centres.
ridge_path <- function(kernel, rows, ridge, basis, intercept, sum_blocks) {
  total <- sum(rows$weight)
  share <- intercept * rows$weight / total
  kernel_mean <- .Call(C_gaussian_sum, kernel$centres, kernel$points, share)
  y_mean <- sum(share * rows$y)
  y <- rows$y - y_mean
  centred <- function(i) kernel_block(kernel, i) - kernel_mean

  sums <- sum_blocks(seq_along(y), function(i) {
    root <- sqrt(rows$weight[i])
    x <- forwardsolve(kernel$triangle, centred(i))
    if (any(root != 1)) x <- x * tcrossprod(rep(1, nrow(x)), root)
    cbind(x %*% (root * y[i]), tcrossprod(x))
  })
  gram <- sums[, -1L, drop = FALSE]
  if (!is.null(basis)) gram <- crossprod(basis, gram %*% basis)
  spectrum <- eigen(gram, symmetric = TRUE)
  axes <- if (is.null(basis)) spectrum$vectors else basis %*% spectrum$vectors
  shrink <- 1 / outer(pmax(spectrum$values, 0), ridge, "+")
  along_axes <- shrink * drop(crossprod(axes, sums[, 1L]))
  kernel_axes <- forwardsolve(kernel$triangle, axes, transpose = TRUE)

  loo_sse <- sum_blocks(which(rows$score > 0), function(i) {
    z <- crossprod(centred(i), kernel_axes)
    leverage <- rows$left_out[i] * (z^2 %*% shrink + intercept / total)
    drop(rows$score[i] %*% ((y[i] - z %*% along_axes) / pmax(1 - leverage, 1e-15))^2)
  })
  coefficients <- kernel_axes %*% along_axes
  list(
    coefficients = coefficients, intercepts = y_mean - drop(kernel_mean %*% coefficients),
    loo_mse = rep_len(loo_sse / sum(rows$score), length(ridge))
  )
}

# Returns a function that sums `f` over blocks of rows, and reports progress toward `total` rows
# over all its calls. Blocks keep temporary copies small, and let R notice an interrupt.
block_summer <- function(total, block = 2048L, env = caller_env()) {
  report <- progress_reporter("Fitting the kernel regression", env)
  done <- 0
  function(rows, f) {
    sum <- 0
    for (first in (seq_len(ceiling(length(rows) / block)) - 1L) * block + 1L) {
      i <- rows[first:min(first + block - 1L, length(rows))]
      sum <- sum + f(i)
      done <<- done + length(i)
      report(done / total)
    }
    sum
  }
}
