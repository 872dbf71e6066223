# Learners that take a matrix. Their model remembers how it was built, so that predict() can take a
# data frame.

#' Predict from a glmnet or xgboost model
#'
#' glmnet and xgboost know nothing of formulas. The models that [fit_augmented()] returns for them
#' remember theirs, so `predict()` takes a data frame and codes it as the training rows were coded.
#' Anything else, such as a matrix, goes to the learner's own method untouched.
#'
#' @param object A model from [fit_augmented()].
#' @param newdata A data frame that holds the predictors.
#' @param type A string. For a factor outcome, `"response"` gives probabilities (of the second
#'   class when there are two, as [glm()] does) and `"class"` gives a factor.
#' @param ... Further arguments of the learner's own method, such as glmnet's `s` and `type`.
#' @return What the learner's own method returns. For xgboost that is a vector, or a matrix with a
#'   column for each class when there are more than two.
#' @examplesIf requireNamespace("glmnet", quietly = TRUE)
#' rows <- augment_graph(gss[1:100, ], gss_graph)
#' fit <- fit_augmented(rows, glmnet::glmnet, occ ~ father_occ + siblings + educ)
#' predict(fit, gss[101:103, ], s = 0.1)
#' @export
predict.augmented_matrix <- function(object, newdata, ...) {
  design <- attr(object, "design")
  class(object) <- setdiff(class(object), "augmented_matrix")
  if (missing(newdata)) {
    return(stats::predict(object, ...))
  }
  if (is.data.frame(newdata)) newdata <- design_matrix(design, newdata)
  stats::predict(object, newdata, ...)
}

# The predictors `x`, the outcome `y`, the weights of the complete rows, and the `design`.
matrix_inputs <- function(job, min_columns = 1L) {
  frame <- stats::model.frame(job$formula, job$data, na.action = stats::na.pass)
  terms <- attr(frame, "terms")
  if (!is.null(attr(terms, "offset")) || !is.null(job$args[["offset"]])) {
    cli::cli_abort("This learner takes a matrix, so it cannot use an offset.", call = job$call)
  }
  x <- stats::model.matrix(terms, frame)
  design <- list(
    terms = stats::delete.response(terms), levels = stats::.getXlevels(terms, frame),
    contrasts = attr(x, "contrasts"), min_columns = min_columns
  )
  keep <- stats::complete.cases(frame)
  y <- take_rows(frame[1L], which(keep))[[1L]]
  x <- finish_matrix(x[keep, , drop = FALSE], design)
  list(x = x, y = y, weights = job$weights[keep], design = design)
}

design_matrix <- function(design, data) {
  frame <- stats::model.frame(design$terms, data, na.action = stats::na.pass, xlev = design$levels)
  stats::.checkMFClasses(attr(design$terms, "dataClasses"), frame)
  finish_matrix(stats::model.matrix(design$terms, frame, design$contrasts), design)
}

# glmnet refuses a single predictor, so it gets a column of zeros beside it.
finish_matrix <- function(x, design) {
  x <- x[, colnames(x) != "(Intercept)", drop = FALSE]
  rownames(x) <- NULL
  if (ncol(x) < design$min_columns) cbind(x, "(unused)" = 0) else x
}

with_design <- function(model, design, class = "augmented_matrix") {
  attr(model, "design") <- design
  prepend_class(model, class)
}

fit_matrix <- function(adapter, job, inputs = matrix_inputs(job)) {
  force(inputs)
  job["weights"] <- list(inputs$weights)
  model <- call_learner(adapter, job, inputs[c("x", "y")])
  if (is.object(model) && !isS4(model)) with_design(model, inputs$design) else model
}

fit_glmnet <- function(adapter, job) {
  inputs <- matrix_inputs(job, min_columns = 2L)
  if (is.factor(inputs$y)) {
    family <- if (nlevels(inputs$y) > 2L) "multinomial" else "binomial"
    job$args <- with_defaults(job$args, family = family)
  }
  # glmnet ends its path early when there are fewer rows than predictors.
  if (job$n < ncol(inputs$x)) job$args <- with_defaults(job$args, lambda.min.ratio = 0.01)
  fit_matrix(adapter, job, inputs)
}

finish_glmnet <- function(model, job) {
  model$nobs <- complete_weight(job)
  guard_model(model, job, c("print", "summary", "tidy", "glance"), n = model$nobs)
}
