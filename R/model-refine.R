# Averages a model's predictions with a smoother of the outcome on its Markov blanket. The two err
# in different ways, so their average beats both on most real tables.

prediction_settings <- list(
  # The nodes must predict each of the smoother's rows too.
  most_rows = 400L,
  # The smoother's lines go on for this many standard deviations.
  line_reach = 4,
  # The smoother's share is drawn toward `usual_share`, as if by so many rows.
  usual_share = 0.4, share_rows = 40,
  # Each effect of the outcome counts as this many fitted coefficients.
  effect_freedom = 1.5,
  # Limits widen by this number over n.
  widening_rows = 3
)

# `made` has the nodes' predictions for `values` and then for the smoother's `real` rows, with a
# column for the mean or one for each class.
refine_prediction <- function(model, values, j, made, real) {
  if (is.null(real)) {
    return(made)
  }
  own <- made[seq_len(nrow(values)), , drop = FALSE]
  fitted <- made[-seq_len(nrow(values)), , drop = FALSE]
  blanket <- real$blanket
  rows <- real$served
  y <- real$values[, j, drop = FALSE]
  if (ncol(own) > 1L) y <- outer(y[, 1L], model$nodes[[j]]$marginal$levels, "==") + 0
  types <- blueprint_types(model$blueprint[blanket])
  smoother <- smooth_rows(real, y, types, values[rows, blanket, drop = FALSE])
  errors <- (y - fitted) * sqrt(real$weights) / (1 - min(model_freedom(model, j) / real$size, 0.5))
  share <- smoother_share(errors, smoother$errors, nrow(y) / real$count)
  smoothed <- smoother$predicted
  if (min(y) >= 0) smoothed <- pmax(smoothed, 0)
  if (ncol(own) > 1L) smoothed <- proportions(smoothed, 1L)
  own[rows, ] <- own[rows, ] + share * (smoothed - own[rows, ])
  own
}

# The kernel regression of each column of `y` on the blanket. Returns what is `predicted` for the
# `new` rows, and the `errors` of leaving each real row out, times the roots of the weights.
smooth_rows <- function(real, y, types, new) {
  x <- real$values[, real$blanket, drop = FALSE]
  rows <- list(x = x, weights = real$weights * kish_size(real$weights) / nrow(x))
  inputs <- kernel_inputs(seq_along(types), types == "categorical", "predictor")
  reach <- prediction_settings$line_reach * apply(x, 2L, stats::sd)
  new <- t(pmin(pmax(t(new), colMeans(x) - reach), colMeans(x) + reach))
  fits <- lapply(matrix_columns(y), function(y) learn_process(rows, y, inputs, "identity", NULL))
  errors <- vapply(fits, function(fit) {
    sqrt(learning_factor(fit, rows)) * fit$errors / (1 + 1e-8 - process_leverages(fit, rows))
  }, y[, 1L])
  list(
    predicted = do.call(cbind, lapply(fits, predict_process, new)),
    errors = errors * sqrt(real$weights)
  )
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

# Evenly spaced real rows among the `count` that have the outcome and its `blanket`, with the
# effective `size` of those, and the rows of `values` that can be `served`; or NULL if too few can.
smoother_rows <- function(model, j, values) {
  blanket <- smoother_columns(model, j)
  data <- model$data
  served <- which(!is.na(rowSums(values[, blanket, drop = FALSE])))
  complete <- which(!is.na(rowSums(data$values[, c(j, blanket), drop = FALSE])))
  count <- length(complete)
  rows <- complete[evenly_spaced(count, min(count, prediction_settings$most_rows))]
  y <- data$values[rows, j]
  if (length(blanket) && length(served) && count >= 10L && any(y != y[[1L]])) {
    list(
      values = data$values[rows, , drop = FALSE], count = count, blanket = blanket, served = served,
      weights = data$weights[rows] / mean(data$weights[rows]),
      size = kish_size(data$weights[complete])
    )
  }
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
