#' Teach `fit_augmented()` a learner
#'
#' Adds a row to the table of adapters, or replaces one, for the rest of the R session.
#' [cv_augmented()] and [boot_augmented()] carry it to their workers. A function that takes
#' `weights` and reads them as frequencies needs no adapter.
#'
#' To test an adapter, copy each real row many times and share its weight of 1 among the copies.
#' That adds no information, so the fit should equal the fit to the real rows.
#'
#' @param learner The function that fits the model.
#' @param weights A string, the name of its argument for weights; or `NULL` to give it the rows of
#'   [resample_augmented()].
#' @param interface A string: `"formula"` calls `learner(formula, data = )`, and `"matrix"` calls
#'   `learner(x = , y = )` with a numeric matrix of predictors.
#' @param adjust A function `(args, job)`, or `NULL`. It receives the user's further arguments as a
#'   list and returns them corrected. `job` is a list that holds `n` (the number of real rows),
#'   `rows` (the number of all rows), `data`, `weights` and `formula`.
#' @param finish A function `(model, job)` that returns the model corrected, or `NULL`. Like
#'   `adjust`, it is used only when there are synthetic rows.
#' @param predict A function `(model, newdata)` for [cv_augmented()], or `NULL` for the model's own
#'   `predict()`. It returns numbers, classes, or a matrix with a named column for each class.
#' @return `learner`, invisibly.
#' @examples
#' # This learner counts rows in `k`, so `k` must grow with them.
#' top_mean <- function(formula, data, k = 10) {
#'   mean(head(sort(model.frame(formula, data)[[1]], decreasing = TRUE), k))
#' }
#' register_learner(top_mean, weights = NULL, adjust = function(args, job) {
#'   args$k <- round((if (is.null(args$k)) 10 else args$k) * job$rows / job$n)
#'   args
#' })
#' fit_augmented(augment_graph(gss[1:100, ], gss_graph), top_mean, occ ~ 1)
#' @export
register_learner <- function(learner, weights = "weights", interface = c("formula", "matrix"),
                             adjust = NULL, finish = NULL, predict = NULL) {
  check_function(learner)
  if (!is.null(weights)) check_string(weights)
  adapter <- new_adapter(
    weights = weights,
    fit = if (rlang::arg_match(interface) == "matrix") fit_matrix else fit_formula,
    adjust = if (!is.null(adjust)) check_function(adjust),
    finish = if (!is.null(finish)) check_function(finish),
    predict = if (!is.null(predict)) check_function(predict)
  )
  adapter$learner <- learner
  others <- Filter(function(other) !same_function(other$learner, learner), registry$adapters)
  registry$adapters <- c(others, list(adapter))
  invisible(learner)
}

registry <- new.env(parent = emptyenv())

new_adapter <- function(weights = "weights", fit = fit_formula, adjust = NULL, finish = NULL,
                        predict = NULL, leaks = FALSE) {
  list(
    weights = weights, fit = fit, adjust = adjust %||% function(args, job) args,
    finish = finish %||% finish_linear, predict = predict %||% predict_outcome, leaks = leaks
  )
}

# The table: for each package, the arguments of new_adapter() for each of its learners.
package_adapters <- function(package) {
  switch(package,
    stats = list(lm = list(), glm = list()),
    mgcv = list(gam = list(adjust = adjust_gam, finish = finish_gam)),
    rpart = list(rpart = list(adjust = adjust_rpart)),
    ranger = list(ranger = list(
      weights = "case.weights", fit = fit_forest, adjust = adjust_ranger, finish = drop_out_of_bag,
      predict = predict_ranger
    )),
    randomForest = list(randomForest = list(
      fit = fit_forest, adjust = adjust_random_forest, finish = drop_out_of_bag,
      predict = predict_random_forest
    )),
    glmnet = list(
      glmnet = list(fit = fit_glmnet, predict = predict_glmnet),
      cv.glmnet = list(fit = fit_glmnet, predict = predict_glmnet, leaks = TRUE)
    ),
    xgboost = list(
      xgboost = list(fit = fit_xgboost),
      xgb.train = list(fit = fit_xgboost),
      xgb.cv = list(leaks = TRUE)
    ),
    nnet = list(
      multinom = list(fit = fit_with(trace = FALSE, model = TRUE), predict = predict_classes)
    ),
    MASS = list(
      polr = list(fit = fit_with(Hess = TRUE), predict = predict_classes),
      lda = list(weights = NULL, predict = predict_posterior),
      qda = list(weights = NULL, predict = predict_posterior)
    ),
    survival = list(coxph = list(adjust = adjust_coxph)),
    quantreg = list(rq = list(finish = without_errors)),
    survey = list(svyglm = list(fit = fit_svyglm, finish = without_errors)),
    lme4 = list(lmer = list(finish = warn_lmer)),
    fixest = rlang::rep_named(
      c("feols", "feglm", "fepois"), list(list(adjust = adjust_fixest, finish = finish_fixest))
    ),
    e1071 = list(svm = list(weights = NULL, adjust = adjust_svm)),
    caret = list(train = list(leaks = TRUE))
  )
}

# A function knows its own namespace, so no other package is loaded to recognise it.
find_adapter <- function(learner) {
  for (adapter in registry$adapters) {
    if (same_function(adapter$learner, learner)) {
      return(adapter)
    }
  }
  home <- environment(learner)
  package <- if (isNamespace(home)) getNamespaceName(home)[[1L]] else ""
  known <- package_adapters(package)
  for (name in names(known)) {
    if (identical(learner, home[[name]])) {
      head <- call("::", as.name(package), as.name(name))
      return(c(do.call(new_adapter, known[[name]]), learner = learner, name = name, head = head))
    }
  }
  c(guess_adapter(learner), learner = learner)
}

# A function that reaches a worker twice arrives with two copies of its environment.
same_function <- function(a, b) {
  identical(a, b, ignore.environment = TRUE)
}

# Only a declared `weights` is trusted, since `...` may swallow it without a word.
guess_adapter <- function(learner) {
  arguments <- names(formals(formula_method(learner) %||% learner))
  new_adapter(
    weights = if ("weights" %in% arguments) "weights",
    fit = if (identical(arguments[1:2], c("x", "y"))) fit_matrix else fit_formula
  )
}

formula_method <- function(learner) {
  generic <- if (!is.primitive(learner)) utils::isS3stdGeneric(learner)
  if (isTRUE(unname(generic))) {
    utils::getS3method(names(generic), "formula", optional = TRUE, envir = environment(learner))
  }
}
