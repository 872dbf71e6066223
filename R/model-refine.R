# Averages a model's predictions with a smoother of the outcome on its Markov blanket. The two err
# in different ways, so their average beats both on most real tables.

prediction_settings <- list(
  # The smoother's cost grows with the cube of its rows.
  most_rows = 400L,
  # The smoother's share is drawn toward `usual_share`, as if by so many rows.
  usual_share = 0.4, share_rows = 40,
  # Each effect of the outcome counts as this many fitted coefficients.
  effect_freedom = 1.5,
  # Limits widen by this number over n.
  widening_rows = 3
)

# `own` has a column for the mean, or one for each class.
refine_prediction <- function(model, values, j, own, threads) {
  blanket <- smoother_columns(model, j)
  rows <- which(!is.na(rowSums(values[, blanket, drop = FALSE])))
  if (!length(blanket) || !length(rows)) {
    return(own)
  }
  real <- smoother_rows(model$data, c(j, blanket))
  classes <- model$nodes[[j]]$marginal$levels
  y <- real$values[, j, drop = FALSE]
  if (nrow(y) < 10L || all(y == y[[1L]])) {
    return(own)
  }
  if (ncol(own) > 1L) y <- outer(y[, 1L], classes, "==") + 0
  types <- blueprint_types(model$blueprint[blanket])
  smoother <- fit_smoother(real$values[, blanket, drop = FALSE], y, real$weights, types)

  fitted <- .Call(C_predict, model, real$values, j - 1L, NULL, threads)
  if (ncol(fitted) > ncol(own)) fitted <- fitted %*% classes
  errors <- (y - fitted) * sqrt(real$weights) / (1 - min(model_freedom(model, j) / real$size, 0.5))
  share <- smoother_share(errors, smoother$errors, nrow(y) / real$count)
  smoothed <- predict_smoother(smoother, values[rows, blanket, drop = FALSE])
  if (min(y) >= 0) smoothed <- pmax(smoothed, 0)
  if (ncol(own) > 1L) smoothed <- proportions(smoothed, 1L)
  own[rows, ] <- own[rows, ] + share * (smoothed - own[rows, ])
  own
}

effects_of <- function(model, j) {
  which(vapply(model$nodes, function(node) (j - 1L) %in% node$members, NA))
}

# The Markov blanket; but none for a column in a rule, which the smoother would blur.
smoother_columns <- function(model, j) {
  ruled <- unlist(c(
    lapply(model$derived, `[`, c("column", "sources")), lapply(model$constraints, `[[`, "columns")
  ))
  effects <- effects_of(model, j)
  members <- unlist(lapply(model$nodes[c(j, effects)], `[[`, "members"), use.names = FALSE)
  if (!(j - 1L) %in% ruled) setdiff(c(effects, members + 1L), j)
}

# About how many coefficients the model spends on predicting the column.
model_freedom <- function(model, j) {
  node <- model$nodes[[j]]
  max(node$model$freedom, 1 + length(node$members)) +
    prediction_settings$effect_freedom * length(effects_of(model, j))
}

# Evenly spaced rows among the `count` that have these columns, whose effective `size` is given too.
smoother_rows <- function(data, columns) {
  complete <- which(!is.na(rowSums(data$values[, columns, drop = FALSE])))
  count <- length(complete)
  rows <- complete[evenly_spaced(count, min(count, prediction_settings$most_rows))]
  list(
    values = data$values[rows, , drop = FALSE], count = count,
    weights = data$weights[rows] / mean(data$weights[rows]),
    size = kish_size(data$weights[complete])
  )
}

# The share that minimises the blend's leave-one-out error, shrunk toward the usual one. `sampled`
# is the part of the real rows that the smoother saw: with a small part it usually adds little.
smoother_share <- function(model_errors, smoother_errors, sampled) {
  gap <- model_errors - smoother_errors
  typical <- sum(model_errors^2 + smoother_errors^2) / (2 * nrow(gap))
  prior <- prediction_settings$share_rows * typical
  usual <- prediction_settings$usual_share * sampled
  min(max((sum(model_errors * gap) + prior * usual) / (sum(gap^2) + prior), 0), 1)
}
