# Averages a model's predictions with a kernel smoother on the ranks of the outcome's Markov blanket.
# The two err in different ways, so their average beats both on most real tables.

prediction_settings <- list(
  # The smoother's cost grows with the cube of its rows.
  most_rows = 400L,
  # Two categories are as far apart as two ranks that differ by this share of the rows.
  category_gap = 0.6,
  # Ratios of the smoother's signal to its noise, among which the marginal likelihood chooses.
  ratios = exp(seq(-4, 5, by = 0.5)),
  # The smoother's share is drawn toward `usual_share`, as if by so many rows.
  usual_share = 0.4, share_rows = 40,
  # Each effect of the outcome counts as this many fitted coefficients.
  effect_freedom = 1.5,
  # Limits widen by this number over n.
  widening_rows = 3
)

# `own` has a column for the mean, or one for each class.
refine_prediction <- function(model, values, j, own, threads) {
  effects <- which(vapply(model$nodes, function(node) (j - 1L) %in% node$members, NA))
  members <- unlist(lapply(model$nodes[c(j, effects)], `[[`, "members"), use.names = FALSE)
  blanket <- setdiff(c(effects, members + 1L), j)
  rows <- which(!is.na(rowSums(values[, blanket, drop = FALSE])))
  ruled <- unlist(c(
    lapply(model$derived, `[`, c("column", "sources")), lapply(model$constraints, `[[`, "columns")
  ))
  # The smoother knows no rules, and would blur what they make certain.
  if (!length(blanket) || !length(rows) || (j - 1L) %in% ruled) {
    return(own)
  }
  real <- smoother_rows(model$data, c(j, blanket))
  classes <- model$nodes[[j]]$marginal$levels
  y <- if (ncol(own) > 1L) outer(real$values[, j], classes, "==") + 0 else cbind(real$values[, j])
  if (nrow(y) < 10L || all(y[, 1L] == y[[1L]])) {
    return(own)
  }
  is_category <- blueprint_types(model$blueprint[blanket]) %in% c("categorical", "binary")
  smoother <- fit_smoother(real$values[, blanket, drop = FALSE], y, real$weights, is_category)

  fitted <- .Call(C_predict, model, real$values, j - 1L, NULL, threads)
  if (ncol(fitted) > ncol(own)) fitted <- fitted %*% classes
  freedom <- max(model$nodes[[j]]$model$freedom, 1 + length(model$nodes[[j]]$members)) +
    prediction_settings$effect_freedom * length(effects)
  errors <- (y - fitted) * sqrt(real$weights) / (1 - min(freedom / real$size, 0.5))
  share <- smoother_share(errors, smoother$errors, nrow(y) / real$count)
  smoothed <- predict_smoother(smoother, values[rows, blanket, drop = FALSE])
  if (ncol(own) > 1L) smoothed <- proportions(pmax(smoothed, 0), 1L)
  if (ncol(own) == 1L) smoothed <- pmin(pmax(smoothed, min(y)), max(y))
  own[rows, ] <- own[rows, ] + share * (smoothed - own[rows, ])
  own
}

# Evenly spaced rows among the `count` that have these columns, whose effective `size` is given too.
smoother_rows <- function(data, columns) {
  complete <- which(!is.na(rowSums(data$values[, columns, drop = FALSE])))
  count <- length(complete)
  rows <- complete[evenly_spaced(count, min(count, prediction_settings$most_rows))]
  list(
    values = data$values[rows, , drop = FALSE], count = count,
    weights = data$weights[rows] / mean(data$weights[rows]), size = kish_size(data$weights[complete])
  )
}

# The share that minimises the blend's leave-one-out error, shrunk toward the usual one. `sampled` is
# the part of the real rows that the smoother saw: with a small part it usually adds little.
smoother_share <- function(model_errors, smoother_errors, sampled) {
  gap <- model_errors - smoother_errors
  prior <- prediction_settings$share_rows * sum(model_errors^2 + smoother_errors^2) / (2 * nrow(gap))
  usual <- prediction_settings$usual_share * sampled
  min(max((sum(model_errors * gap) + prior * usual) / (sum(gap^2) + prior), 0), 1)
}

# Gaussian process regression with the kernel exp(-distance). Columns count in the distance by the
# root of their distance covariance with `y`. `errors` are those of leaving each row out.
fit_smoother <- function(x, y, weights, is_category) {
  n <- nrow(x)
  smoother <- list(
    sorted = lapply(seq_along(is_category), function(k) if (!is_category[[k]]) sort(x[, k])),
    caps = ifelse(is_category, prediction_settings$category_gap, 1),
    centre = colSums(y * weights) / n
  )
  points <- smoother$points <- rank_points(smoother, x)
  roots <- sqrt(weights)
  y <- (y - rep(smoother$centre, each = n)) * roots
  spans <- vapply(seq_along(is_category), function(k) {
    column <- points[, k, drop = FALSE]
    distances <- .Call(C_manhattan, column, column, 1, smoother$caps[[k]])
    c(sum(distances) / n^2, -sum(y * roots * (distances %*% (y * roots))) / (n * sum(y^2)))
  }, numeric(2L))
  scales <- sqrt(pmax(spans[2L, ] / (spans[1L, ] + 1e-9), 0) + 1 / n)
  smoother$scales <- scales / (sum(scales * spans[1L, ]) + 1e-9)

  parts <- eigen(smoother_kernel(smoother, points) * tcrossprod(roots), symmetric = TRUE)
  rotated <- crossprod(parts$vectors, y)
  variances <- 1 + outer(pmax(parts$values, 0), prediction_settings$ratios)
  best <- which.min(colSums(log(variances)) + n * log(colSums(rowSums(rotated^2) / variances)))
  solved <- parts$vectors %*% (rotated / variances[, best])
  smoother$coefficients <- solved * roots * prediction_settings$ratios[[best]]
  smoother$errors <- solved / drop(parts$vectors^2 %*% (1 / variances[, best]))
  smoother
}

rank_points <- function(smoother, x) {
  for (k in which(lengths(smoother$sorted) > 0L)) {
    sorted <- smoother$sorted[[k]]
    below <- findInterval(x[, k], sorted, left.open = TRUE)
    x[, k] <- (below + findInterval(x[, k], sorted)) / (2 * length(sorted))
  }
  x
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
  do.call(rbind, blocks) + rep(smoother$centre, each = nrow(x))
}
