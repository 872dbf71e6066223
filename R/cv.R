#' Find out whether augmentation helps, by cross-validation
#'
#' Does your model predict better with synthetic rows? This sets some real rows aside, augments the
#' rest, fits the model, and scores it on the rows set aside, until each has had its turn. It can
#' compare several graphs, models and settings at once, and it fits the best to all the rows.
#'
#' Every combination of `learner`, `settings`, `augment` and `lambda` is a *candidate*, and so is
#' each with no augmentation. A *fold* is one set of held-out rows, and the *loss* is their error.
#'
#' Each candidate is compared, row by row, with the best unaugmented one. That paired difference
#' has a far smaller standard error than either loss. The choice is the candidate with the least
#' loss among those that beat no augmentation by more than `margin` standard errors; if there is
#' none, it is no augmentation. The standard error describes the held-out rows, not the variation
#' between training samples, and the winner of many candidates looks a little better than it is.
#'
#' No augmentation means the real rows and columns that the first `augment` kept. Folds are
#' balanced on a factor outcome. Held-out rows with a missing value are not scored, and a level of a
#' predictor that the training rows lack is read as their commonest one.
#'
#' Predictions are scored on the scale of the formula's outcome, never on that of a link. What an
#' outcome such as `scale(y)` learns from the rows is fixed once, from all of them.
#'
#' @section Several learners:
#' Give `learner` a named list to see whether augmentation beats another way to steady a model, such
#' as ridge regression. An argument in `...` or `settings` then goes to the learners that have one
#' of that name, or to all if none has. For full control, name `settings` after the learners:
#' `list(logit = list(family = binomial), ridge = data.frame(alpha = 0, lambda = c(0.01, 0.1)))`.
#' A learner that tunes itself, such as `glmnet::cv.glmnet`, takes part without augmentation only.
#'
#' @inheritSection boot_augmented Many cores or machines
#' @param data A data frame of real rows, or a `survey::svydesign()`.
#' @param augment A function that takes real rows and returns augmented ones, or a named list of
#'   such functions, for instance one for each graph.
#' @param learner A function that fits a model, or a named list of such functions.
#' @inheritParams fit_augmented
#' @param ... Further named arguments of `learner`, the same for every candidate.
#' @param lambda A numeric vector of shares of the weight to give the synthetic rows, or `NULL` for
#'   the share that `augment` gives them. All of them reuse one augmentation in each fold. They
#'   make no difference to a calibrated model.
#' @param settings Arguments of `learner` to compare: a data frame with a row for each setting, or a
#'   list of named lists. glmnet's own `lambda` goes here.
#' @param folds A whole number of folds. With fewer rows than that, each row is a fold.
#' @param repeats A whole number: how many times to split the rows.
#' @param cluster A string or `NULL`: a column whose groups stay together in a fold.
#' @param weights A string or `NULL`: a column of survey weights for averaging the loss. By default,
#'   this and `cluster` are those that the first `augment` gives [augment_graph()].
#' @param loss A function `(observed, predicted)` that gives one number for each row, or `NULL`. The
#'   default is the squared error, or for a factor outcome the Brier score: half the sum over
#'   classes of the squared errors of the probabilities. A learner that gives only classes is
#'   scored by its error rate.
#' @param margin A number of standard errors; see Details.
#' @param calibrate `TRUE` or `FALSE`, as in [fit_augmented()], or both to compare them.
#' @inheritParams boot_augmented
#' @return A list of class `cv_augmented`, with `print()`, `plot()`, `tidy()` and `predict()`:
#'   * `results`: a data frame with a row for each candidate: `augment`, `lambda`, `setting`,
#'     `loss`, `difference`, `std.error` (of the difference) and `chosen`; and first `learner`, if
#'     that was a list.
#'   * `fit`: the chosen candidate's model of all the rows. `predict(cv, newdata)` gives its
#'     predictions as they were scored; with further arguments, such as `type`, it is the model's
#'     own `predict()`.
#'   * `metric`: the name of the loss.
#'   * `null_loss`: the default loss of a model with no predictors.
#'   * `n`: how many rows were scored.
#'   * `failures`: a data frame of each failed fold's `index` and `message`.
#' @examples
#' cv <- cv_augmented(
#'   gss[1:100, ], function(train) augment_graph(train, gss_graph),
#'   lm, occ ~ father_occ + father_educ + siblings + educ,
#'   lambda = c(0.3, 0.6, 0.9), folds = 5, calibrate = FALSE
#' )
#' cv
#' predict(cv, gss[101:105, ])
#' @export
cv_augmented <- function(data, augment, learner, formula, ..., lambda = NULL, settings = NULL,
                         folds = 10, repeats = 1, cluster = NULL, weights = NULL, loss = NULL,
                         margin = 1, calibrate = TRUE, counts = NULL) {
  call <- rlang::current_env()
  data <- check_real_rows(data, call, counts)
  check_model_inputs(data, formula, "data", call)
  check_present(all.vars(formula[[2L]])[1L], names(data), call)
  margin <- check_number(margin, min = 0)
  learners <- check_functions(learner, "learner", "learner", call)
  shared <- evaluate_arguments(rlang::enquos(...), data, call)
  spec <- list(
    data = data, formula = fix_outcome(formula, data, call),
    augmenters = check_functions(augment, "augmented", "augment", call),
    models = vary_calibration(list_models(learners, settings, shared, call), calibrate, call),
    loss = if (!is.null(loss)) check_function(loss)
  )
  first <- augment_all_rows(spec$augmenters[[1L]], data, call)
  given <- list(weights = weights, cluster = cluster)
  design <- join_design(data, given, augmentation_info(first)$calibration, call)
  spec$weights <- survey_weights(data, design$weights, call)
  spec$candidates <- list_candidates(spec, check_lambdas(lambda, call))
  # In a bootstrap sample, the copies of a row stay together too.
  origins <- copy_origins(data) %||% seq_len(nrow(data))
  clusters <- read_design(data, design, seq_len(nrow(data)), call)$clusters
  units <- clusters %||% number_groups(origins)
  balance <- if (is.null(clusters)) outcome_values(spec$formula, data)
  spec$folds <- draw_folds(units, balance, folds, repeats, call)

  arguments <- unlist(lapply(spec$models, `[[`, "args"), recursive = FALSE)
  code <- c(spec$augmenters, learners, formula, loss, arguments)
  run <- run_tasks(length(spec$folds), score_fold, spec, code, "folds")
  failures <- report_failures(run$errors, "folds", call)
  scores <- run$values[is.na(run$errors)]
  check_augment_follows(lapply(scores, `[[`, "trace"), call)
  result <- compare_candidates(scores, spec, units, margin, call)
  if (is.function(learner)) result$results$learner <- NULL
  result <- c(result, fit_chosen(which(result$results$chosen), spec, first, call))
  result[c("folds", "failures")] <- list(length(spec$folds), failures)
  structure(result, class = "cv_augmented")
}

# The held-out rows of each fold. Dealing units out in class order balances the classes.
draw_folds <- function(units, outcome, folds, repeats, call) {
  count <- max(units, 0L)
  folds <- min(check_count(folds, min = 2, call = call), count)
  if (count < 2L) {
    cli::cli_abort("Cross-validation needs at least two rows or clusters.", call = call)
  }
  unlist(lapply(seq_len(check_count(repeats, max = 1000, call = call)), function(i) {
    order <- sample.int(count)
    if (is_categorical(outcome) || is.logical(outcome)) {
      order <- order[order(outcome[!duplicated(units)][order])]
    }
    fold <- integer(count)
    fold[order] <- rep_len(seq_len(folds), count)
    lapply(seq_len(folds), function(k) which(fold[units] == k))
  }), recursive = FALSE)
}

compare_candidates <- function(scores, spec, units, margin, call) {
  rows <- unlist(lapply(scores, `[[`, "rows"))
  if (length(unique(units[rows])) < 2L) {
    cli::cli_abort("Too few held-out rows are complete enough to score.", call = call)
  }
  # Repeats score a row several times; it is still one observation.
  losses <- rowsum(do.call(rbind, lapply(scores, `[[`, "losses")), rows)
  times <- tabulate(rows)
  scored <- which(times > 0L)
  losses <- losses / times[scored]
  share <- spec$weights[scored] / sum(spec$weights[scored])
  means <- unname(colSums(losses * share))

  candidates <- spec$candidates
  columns <- seq_along(candidates$model)
  models <- spec$models[candidates$model]
  reference <- which.min(means[which(candidates$augmenter == 0L)])
  difference <- means[columns] - means[[reference]]
  deviations <- losses[, columns] - losses[, reference] - rep(difference, each = length(scored))
  totals <- rowsum(deviations * share, units[scored])
  error <- sqrt(unname(colSums(totals^2)) * nrow(totals) / (nrow(totals) - 1))
  eligible <- c(reference, which(difference < -margin * error))
  results <- new_frame(list(
    learner = vapply(models, `[[`, "", "learner"),
    augment = c("none", names(spec$augmenters))[candidates$augmenter + 1L],
    lambda = Reduce(`+`, lapply(scores, `[[`, "lambda")) / length(scores),
    setting = vapply(models, `[[`, "", "setting"), loss = means[columns],
    difference = difference, std.error = error,
    chosen = columns == eligible[[which.min(means[eligible])]]
  ))
  calibrated <- vapply(models, `[[`, NA, "calibrate")
  if (length(unique(calibrated)) > 1L) {
    results$calibrated <- calibrated & candidates$augmenter > 0L
    results <- results[c(1:3, 9L, 4:8)]
  }
  results$lambda <- ifelse(is.na(candidates$lambda), results$lambda, candidates$lambda)
  metric <- name_metric(unlist(lapply(scores, `[[`, "metrics")))
  null_loss <- means[[length(columns) + if (metric == "error rate") 2L else 1L]]
  list(results = results, null_loss = null_loss, n = length(scored), metric = metric)
}

# `rows` are all the real ones, as the first `augment` returns them.
fit_chosen <- function(index, spec, rows, call) {
  candidate <- lapply(spec$candidates, `[[`, index)
  if (candidate$augmenter > 1L) {
    rows <- augment_all_rows(spec$augmenters[[candidate$augmenter]], spec$data, call)
  }
  rows <- candidate_rows(rows, candidate$lambda, spec$data, spec$weights)
  model <- spec$models[[candidate$model]]
  fit <- fit_job(model$adapter, scored_job(rows, spec, call), model$args, model$calibrate)
  list(fit = fit, predict = model$adapter$predict, data = spec$data)
}

#' @export
print.cv_augmented <- function(x, ...) {
  results <- x$results
  cat(
    "Cross-validation on ", format_count(x$n), " real rows: ", x$folds, " folds, ",
    nrow(x$failures), " failed\nLoss: ", x$metric,
    if (!is.na(x$null_loss)) c(" (", format(x$null_loss, digits = 4L), " with no predictors)"),
    "\n\n",
    sep = ""
  )
  chosen <- candidate_labels(results)[results$chosen]
  results$chosen <- ifelse(results$chosen, "*", "")
  if (!any(nzchar(results$setting))) results$setting <- NULL
  print(results, digits = 4L, row.names = FALSE)
  cat("\nDifferences are from the best unaugmented fit; negative is better.\n")
  cat("Chosen: ", chosen, "\n", sep = "")
  if (isTRUE(min(results$loss) >= x$null_loss)) {
    cat("No candidate does better than using no predictors at all.\n")
  }
  invisible(x)
}

#' @export
tidy.cv_augmented <- function(x, ...) x$results

#' @export
predict.cv_augmented <- function(object, newdata = object$data, ...) {
  if (...length()) {
    return(stats::predict(object$fit, newdata, ...))
  }
  predict_with(object$predict, object$fit, newdata)
}
