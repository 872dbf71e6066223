# One fold of cv_augmented(): augment the training rows, fit each candidate, score the rest.

# Returns the scored `rows`, and their `losses`: a column for each candidate, then the null model's.
score_fold <- function(index, spec) {
  local_fold()
  held_out <- spec$folds[[index]]
  kept <- seq_len(nrow(spec$data))[-held_out]
  train <- take_real_rows(spec$data, kept)
  augmented <- lapply(spec$augmenters, run_augment, train, NULL)
  candidates <- spec$candidates
  lambda <- candidates$lambda
  scores <- vector("list", length(lambda))
  # Every candidate draws the same random numbers, so that a forest's noise partly cancels.
  seed <- sample.int(.Machine$integer.max, 1L)

  for (i in seq_along(lambda)) {
    if (i == 1L || candidates$arm[[i]] != candidates$arm[[i - 1L]]) {
      rows <- augmented[[max(candidates$augmenter[[i]], 1L)]]
      rows <- candidate_rows(rows, lambda[[i]], train, spec$weights[kept])
      job <- scored_job(rows, spec, NULL)
      if (i == 1L) test <- held_out_rows(spec, held_out, job, names(train))
    }
    set.seed(seed)
    model <- spec$models[[candidates$model[[i]]]]
    fit <- fit_job(model$adapter, job, model$args, model$calibrate)
    if (is.na(lambda[[i]])) lambda[[i]] <- augmentation_info(rows)$lambda %||% NA_real_
    scores[[i]] <- score_model(fit, model$adapter, test, spec$loss)
  }
  list(
    rows = test$rows, losses = do.call(cbind, c(lapply(scores, `[[`, "losses"), test["null_loss"])),
    lambda = lambda, metrics = unlist(lapply(scores, `[[`, "metric")),
    trace = trace_augment(train, augmented)
  )
}

# A model that is scored must keep its predictors' levels, whatever the learner.
scored_job <- function(rows, spec, call) {
  c(new_job(rows, spec$formula, call), scored = TRUE)
}

# A lambda of NA leaves the rows as they came. A lambda of 0 gives the real rows, which are taken
# from the augmented ones where possible so as to share their columns, omissions and weights.
candidate_rows <- function(rows, lambda, train, weights) {
  if (is.na(lambda)) {
    return(rows)
  }
  if (lambda > 0) {
    return(set_lambda(rows, lambda, call = NULL))
  }
  info <- augmentation_info(rows)
  n <- nrow(train)
  if (isTRUE(info$lambda < 1)) {
    n <- count_people(info)$n_real
    train <- take_rows(rows, seq_len(info$n_real))
    weights <- train[[".weight"]]
  } else {
    train <- train[intersect(names(train), names(rows))]
  }
  train$.weight <- weights * (n / sum(weights))
  train
}

# `job` holds the unaugmented training rows.
held_out_rows <- function(spec, rows, job, columns) {
  used <- intersect(all.vars(job$formula), columns)
  data <- drop_value_labels(take_rows(spec$data, rows))
  for (name in used) {
    # Blanks become NA, as they do for the training rows.
    if (is_categorical(data[[name]])) data[[name]] <- accept_column(data[[name]], name, NULL)
  }
  complete <- stats::complete.cases(.subset(data, used)) & spec$weights[rows] > 0
  if (!all(complete)) data <- take_rows(data, which(complete))
  observed <- outcome_values(job$formula, data)

  predictors <- setdiff(intersect(used, names(job$data)), all.vars(job$formula[[2L]]))
  discrete <- Filter(is_categorical, .subset(job$data, predictors))
  for (name in names(discrete)) data[[name]] <- replace_unseen(data[[name]], discrete[[name]])
  test <- list(rows = rows[complete], data = data, observed = observed)
  c(test, describe_loss(observed, job, spec))
}

replace_unseen <- function(x, seen) {
  unseen <- !x %in% seen
  if (any(unseen)) x[unseen] <- names(which.max(table(seen)))
  x
}
