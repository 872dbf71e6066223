#' Teach `fit_augmented()` a new kind of model
#'
#' Tells [fit_augmented()] how to call a model-fitting function that it does not know, and what to
#' correct so that synthetic rows do not count as observations. A function that takes `weights` and
#' reads them as frequencies needs no such *adapter*.
#'
#' The adapter replaces any earlier one, and lasts for the rest of the R session. [cv_augmented()]
#' and [boot_augmented()] carry it to their workers.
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
#'   `adjust`, it is used only when there are synthetic rows. With `NULL` the model is sealed, as
#'   [fit_augmented()] describes. What `finish` returns is not, so you vouch for its statistics.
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
    predict = if (!is.null(predict)) check_function(predict),
    vouched = !is.null(adjust) || !is.null(finish)
  )
  adapter$learner <- learner
  others <- Filter(function(other) !same_function(other$learner, learner), registry$adapters)
  registry$adapters <- c(others, list(adapter))
  invisible(learner)
}

registry <- new.env(parent = emptyenv())

# `coefficients` says whether the learner reports them, and is NA where that is not known. `leaks`
# marks one that validates on its own rows. Unless it is `vouched` for, an unknown model is checked.
new_adapter <- function(weights = "weights", fit = fit_formula, adjust = NULL, finish = NULL,
                        predict = NULL, coefficients = NA, leaks = FALSE, vouched = FALSE) {
  list(
    weights = weights, fit = fit, adjust = adjust %||% function(args, job) args,
    finish = finish %||% finish_unknown, predict = predict %||% predict_outcome,
    coefficients = coefficients, leaks = leaks, vouched = vouched
  )
}

# The two kinds of row in the table. Neither opens a statistic unless its `finish` does.
regression <- function(..., finish = seal_model) list(..., finish = finish, coefficients = TRUE)
predictor <- function(..., finish = guard_model) list(..., finish = finish, coefficients = FALSE)

# The table: for each package, the arguments of new_adapter() for each of its learners.
package_adapters <- function(package) {
  alike <- function(names, row) rlang::rep_named(names, list(row))
  switch(package,
    stats = list(
      lm = regression(finish = finish_linear), aov = regression(),
      glm = regression(fit = fit_glm, finish = finish_linear)
    ),
    MASS = c(
      list(
        glm.nb = regression(finish = finish_negbin), rlm = regression(fit = fit_rlm),
        polr = regression(fit = fit_with(Hess = TRUE), finish = finish_classes)
      ),
      alike(c("lda", "qda"), predictor(
        weights = NULL, adjust = adjust_discriminant, finish = finish_discriminant
      ))
    ),
    nnet = list(
      multinom = regression(fit = fit_with(trace = FALSE, model = TRUE), finish = finish_classes)
    ),
    mgcv = list(
      gam = regression(fit = fit_gam, finish = finish_gam),
      bam = regression(fit = fit_bam, finish = finish_gam), gamm = regression(fit = fit_nlme)
    ),
    survival = list(
      coxph = regression(adjust = adjust_coxph, finish = finish_coxph),
      survreg = regression(adjust = adjust_survival, finish = finish_survreg)
    ),
    lme4 = ,
    lmerTest = list(
      lmer = regression(fit = fit_lmer, finish = finish_lmer),
      glmer = regression(fit = fit_glmer, finish = finish_glmer),
      glmer.nb = regression(fit = fit_glmer_nb)
    ),
    nlme = alike(c("lme", "gls", "nlme", "gnls"), regression(fit = fit_nlme)),
    fixest = alike(
      c("feols", "feglm", "fepois"), regression(adjust = adjust_fixest, finish = finish_fixest)
    ),
    AER = ,
    ivreg = list(ivreg = regression(adjust = adjust_ivreg, finish = finish_ivreg)),
    estimatr = alike(c("lm_robust", "iv_robust"), regression()),
    plm = list(plm = regression(fit = fit_plm, finish = finish_plm)),
    quantreg = list(rq = regression()),
    survey = list(svyglm = regression(fit = fit_svyglm)),
    glmnet = list(
      glmnet = regression(fit = fit_glmnet, finish = finish_glmnet),
      cv.glmnet = predictor(fit = fit_glmnet, leaks = TRUE)
    ),
    rpart = list(rpart = predictor(adjust = adjust_rpart, finish = finish_rpart)),
    ranger = list(ranger = predictor(
      weights = "case.weights", fit = fit_ranger, adjust = adjust_ranger, finish = finish_forest
    )),
    randomForest = list(randomForest = predictor(
      fit = fit_random_forest, adjust = adjust_random_forest, finish = finish_forest
    )),
    gbm = list(gbm = predictor(fit = fit_gbm, adjust = adjust_gbm, finish = finish_gbm)),
    earth = list(earth = predictor(fit = fit_earth, finish = seal_model)),
    xgboost = c(
      alike(c("xgboost", "xgb.train"), predictor(
        fit = fit_xgboost, adjust = adjust_xgboost, finish = finish_xgboost
      )),
      list(xgb.cv = predictor(leaks = TRUE))
    ),
    e1071 = list(svm = predictor(weights = NULL, adjust = adjust_svm)),
    caret = list(train = predictor(leaks = TRUE)),
    causalaug = list(krr = predictor(adjust = adjust_krr, finish = finish_krr))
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
      adapter <- do.call(new_adapter, known[[name]])
      return(c(adapter, learner = learner, package = package, name = name, head = head))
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
