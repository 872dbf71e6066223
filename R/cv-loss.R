# How held-out rows are scored.

# An outcome such as `scale(y)` or `y > median(y)` would mean something else in every fold. What it
# learns from the rows is therefore fixed at its value for all of them.
fix_outcome <- function(formula, data, call) {
  if (!is.call(formula[[2L]])) {
    return(formula)
  }
  data <- drop_value_labels(data)
  env <- environment(formula) %||% globalenv()
  whole <- try_term(formula[[2L]], data, env)
  fixed <- fix_summaries(formula[[2L]], data, env)
  for (rows in if (!is.null(whole)) split(seq_len(nrow(data)), seq_len(nrow(data)) %% 2L)) {
    if (!same_values(whole, rows, try_term(fixed, take_rows(data, rows), env))) {
      cli::cli_abort(c(
        "The outcome {.code {deparse1(formula[[2L]])}} of one row depends on the other rows.",
        i = "Make it a column of {.arg data}, so that it is the same in every fold."
      ), call = call)
    }
  }
  formula[[2L]] <- fixed
  formula
}

fix_summaries <- function(term, data, env) {
  value <- try_term(term, data, env)
  if (is.null(value) || !any(all.vars(term) %in% names(data))) {
    return(term)
  }
  if (NROW(value) != nrow(data)) {
    return(value)
  }
  for (i in which(vapply(term, is.call, NA))) term[[i]] <- fix_summaries(term[[i]], data, env)
  stats::makepredictcall(value, term)
}

# Each row's loss with no predictors: a column for probabilities or means, and one for bare classes.
describe_loss <- function(observed, job, spec) {
  if (!is.null(spec$loss)) {
    return(list(null_loss = matrix(NA_real_, NROW(observed), 2L)))
  }
  if (NCOL(observed) > 1L) {
    cli::cli_abort("An outcome of several columns needs a {.arg loss}.", call = NULL)
  }
  y <- outcome_values(job$formula, job$data)
  weights <- job_weights(job)
  if (!is_categorical(y)) {
    centre <- stats::weighted.mean(bare_values(y), weights, na.rm = TRUE)
    return(list(null_loss = matrix((bare_values(observed) - centre)^2, length(observed), 2L)))
  }
  shares <- prop.table(tapply(weights, factor(y), sum))
  null <- brier_score(observed, outer(rep(1, length(observed)), c(shares)))
  list(classes = names(shares), null_loss = cbind(null, observed != names(which.max(shares))))
}

# The rows' `losses`, and the name of that `metric`.
score_model <- function(model, adapter, test, loss) {
  count <- length(test$rows)
  if (!count) {
    return(list(losses = numeric()))
  }
  predicted <- predict_with(adapter$predict, model, test$data)
  if (!is.null(loss)) {
    metric <- "your own"
    losses <- loss(test$observed, predicted)
  } else if (is.null(test$classes)) {
    metric <- "mean squared error"
    losses <- squared_error(test$observed, predicted)
  } else {
    metric <- if (is_categorical(predicted)) "error rate" else "Brier score"
    probabilities <- as_probabilities(predicted, test$classes, count)
    # Of the table's learners, only a linear probability model can stray.
    if (is.null(adapter$name) && any(abs(probabilities - 0.5) > 0.501, na.rm = TRUE)) {
      abort_predictions("probabilities between 0 and 1")
    }
    losses <- brier_score(test$observed, probabilities)
  }
  list(losses = check_losses(losses, count), metric = metric)
}

check_losses <- function(losses, count) {
  if (!(is.numeric(losses) || is.logical(losses)) || length(losses) != count) {
    cli::cli_abort("{.arg loss} must give one number for each row.", call = NULL)
  }
  if (!all(is.finite(losses))) {
    cli::cli_abort("A prediction or its loss is missing or infinite.", call = NULL)
  }
  as.double(losses)
}

name_metric <- function(metrics) {
  if (length(unique(metrics)) == 1L) {
    return(metrics[[1L]])
  }
  "Brier score, which is the error rate for candidates that give only classes"
}

squared_error <- function(observed, predicted) {
  if (!(is.numeric(predicted) || is.logical(predicted)) || length(predicted) != length(observed)) {
    abort_predictions("one number for each row")
  }
  (bare_values(observed) - bare_values(predicted))^2
}

# A class that the model never saw has no column, and so a probability of zero.
brier_score <- function(observed, probabilities) {
  column <- match(as.character(observed), colnames(probabilities))
  right <- probabilities[cbind(seq_along(observed), column)]
  right[is.na(column)] <- 0
  (rowSums(probabilities^2) - 2 * right + 1) / 2
}

as_probabilities <- function(predicted, classes, count) {
  if (is_categorical(predicted)) {
    predicted <- outer(as.character(predicted), classes, "==") + 0
  } else if (is.numeric(predicted) && length(predicted) == count && length(classes) == 2L) {
    predicted <- c(1 - predicted, predicted)
  }
  if (!is.numeric(predicted) || length(predicted) != count * length(classes)) {
    abort_predictions("classes, or a probability for each class")
  }
  named <- setequal(colnames(predicted), classes)
  matrix(predicted, count, dimnames = list(NULL, if (named) colnames(predicted) else classes))
}

abort_predictions <- function(wanted) {
  cli::cli_abort(c(
    "The model's {.fn predict} did not give {wanted}.",
    i = "Pass a {.arg loss} that reads its result, or see {.fn register_learner}."
  ), call = NULL)
}
