# An lm or glm takes its sample size from the number of rows. These methods make it the number of
# real rows, or refuse where stats gives no way to.

# Marks a model, and takes the synthetic rows out of its degrees of freedom.
count_real_rows <- function(model, job) {
  weights <- job$weights %||% rep(job$n / job$rows, job$rows)
  if (length(model$na.action)) weights <- weights[-model$na.action]
  n <- snap_to_whole(sum(weights))
  model$augmented <- list(n = n, excess = length(weights) - n, call = job$user_call)
  for (df in intersect(c("df.residual", "df.null"), names(model))) {
    model[[df]] <- max(model[[df]] - model$augmented$excess, 0)
  }
  prepend_class(model, "augmented_fit")
}

prepend_class <- function(x, class) {
  class(x) <- c(class, class(x))
  x
}

# Serves lm, glm and any function built on them. Only the two plain classes are known well enough
# to correct, and only if they were given our weights.
finish_linear <- function(model, job) {
  if (isS4(model) || !inherits(model, "lm")) {
    return(model)
  }
  kept <- if (length(model$na.action)) job$weights[-model$na.action] else job$weights
  used <- model$model[["(weights)"]] %||% model$prior.weights %||% model$weights
  kind <- if (length(kept) && identical(unname(used), kept)) class(model)[[1L]] else "other"
  switch(kind,
    lm = prepend_class(count_real_rows(model, job), "augmented_lm"),
    glm = prepend_class(finish_likelihood(model, job), "augmented_glm"),
    without_errors(model, job)
  )
}

# Most families read weights as frequencies in their AIC. The Gaussian reads them as precisions,
# and the binomial as numbers of trials, which it rounds to zero.
finish_likelihood <- function(model, job) {
  model <- count_real_rows(model, job)
  n <- model$augmented$n
  parameters <- if (is.null(model$edf)) model$rank else sum(model$edf)
  family <- model$family$family[[1L]]
  if (family == "gaussian") {
    model$aic <- -2 * gaussian_log_likelihood(model$deviance, n) + 2 * (parameters + 1)
  } else if (family == "binomial" && abs(sum(model$prior.weights) - n) < 1e-6 * n) {
    model$aic <- model$deviance + 2 * parameters
  }
  model
}

gaussian_log_likelihood <- function(sum_of_squares, n) {
  -n / 2 * (log(2 * pi * sum_of_squares / n) + 1)
}

without_errors <- function(model, job) {
  prepend_class(count_real_rows(model, job), "augmented_estimate")
}

refuse_row_count <- function(what) {
  cli::cli_abort(c(
    "{what} would count synthetic rows as observations.",
    i = "Use {.fn boot_augmented} for uncertainty, and {.fn cv_augmented} to compare models."
  ), class = "causalaug_counts_rows", call = NULL)
}

muffle_matching <- function(expr, text) {
  withCallingHandlers(expr, warning = function(warning) {
    if (grepl(text, conditionMessage(warning), fixed = TRUE)) invokeRestart("muffleWarning")
  })
}

#' @importFrom stats nobs
#' @export
nobs.augmented_fit <- function(object, ...) object$augmented$n

# update() then goes through fit_augmented() again.
#' @importFrom stats getCall
#' @export
getCall.augmented_fit <- function(x, ...) x$augmented$call

#' @importFrom stats logLik
#' @export
logLik.augmented_fit <- function(object, ...) {
  structure(NextMethod(), nobs = object$augmented$n)
}

#' @export
logLik.augmented_lm <- function(object, REML = FALSE, ...) { # nolint: object_name_linter.
  if (REML) refuse_row_count("The restricted likelihood")
  n <- object$augmented$n
  value <- gaussian_log_likelihood(stats::deviance(object), n)
  structure(value, nall = n, nobs = n, df = object$rank + 1, class = "logLik")
}

#' @export
summary.augmented_fit <- function(object, ...) {
  result <- NextMethod()
  attr(result, "n_real") <- object$augmented$n
  prepend_class(result, "summary.augmented_fit")
}

#' @export
summary.augmented_lm <- function(object, ...) {
  mismatch <- "residual degrees of freedom in object suggest this is not an \"lm\" fit"
  result <- muffle_matching(NextMethod(), gettext(mismatch, domain = "R-stats"))
  if (!is.null(result$fstatistic)) {
    total_df <- object$augmented$n - attr(object$terms, "intercept")
    result$adj.r.squared <- 1 - (1 - result$r.squared) * total_df / object$df.residual
  }
  result
}

#' @export
print.summary.augmented_fit <- function(x, ...) {
  NextMethod()
  cat(
    "Standard errors are those of ", format(attr(x, "n_real"), digits = 4L), " real rows, ",
    "and ignore how the synthetic rows\nwere made. boot_augmented() takes that into account.\n",
    sep = ""
  )
  invisible(x)
}

#' @importFrom stats vcov
#' @export
vcov.augmented_lm <- function(object, ...) stats::vcov(summary(object), ...)

# A new observation is a whole row, whatever the weights of the training rows.
#' @importFrom stats predict
#' @export
predict.augmented_lm <- function(object, newdata, ..., weights = 1) {
  NextMethod(weights = weights)
}

#' @importFrom stats confint
#' @export
confint.augmented_glm <- function(object, parm, level = 0.95, ...) {
  allow_fractional_counts(NextMethod())
}

# anova() refits the smaller models through `method`, and reads their degrees of freedom.
#' @importFrom stats anova
#' @export
anova.augmented_glm <- function(object, ...) {
  method <- match.fun(object$method)
  object$method <- function(...) {
    fit <- method(...)
    fit$df.residual <- fit$df.residual - object$augmented$excess
    fit
  }
  class(object) <- setdiff(class(object), "augmented_glm")
  allow_fractional_counts(stats::anova(object, ...))
}

# broom warns that it has not checked subclasses of lm. The tests here do.
#' @importFrom generics tidy
#' @export
tidy.augmented_fit <- function(x, ...) muffle_matching(NextMethod(), "broom team")

#' @importFrom generics glance
#' @export
glance.augmented_fit <- function(x, ...) muffle_matching(NextMethod(), "broom team")

#' @importFrom stats extractAIC
#' @export
extractAIC.augmented_fit <- function(fit, scale, k, ...) refuse_row_count("Stepwise selection")

#' @importFrom stats drop1
#' @export
drop1.augmented_fit <- function(object, scope, ...) refuse_row_count("`drop1()`")

#' @importFrom stats add1
#' @export
add1.augmented_fit <- function(object, scope, ...) refuse_row_count("`add1()`")

#' @importFrom stats simulate
#' @export
simulate.augmented_fit <- function(object, nsim, seed, ...) refuse_row_count("`simulate()`")

# Leverage and influence ask what one observation does, and robust variances are built from them.
#' @importFrom stats hatvalues
#' @export
hatvalues.augmented_fit <- function(model, ...) refuse_row_count("Leverage")

#' @rawNamespace S3method(sandwich::estfun, augmented_fit)
estfun.augmented_fit <- function(x, ...) { # nolint: object_name_linter.
  refuse_row_count("A sandwich estimator")
}

# car's other tests refit the model and take their degrees of freedom from its rows.
#' @rawNamespace S3method(car::Anova, augmented_glm)
Anova.augmented_glm <- function(mod, ..., test.statistic = "Wald") { # nolint: object_name_linter.
  if (!identical(test.statistic, "Wald")) refuse_row_count("Any test here but Wald's")
  NextMethod(test.statistic = "Wald")
}

#' @export
summary.augmented_estimate <- function(object, ...) {
  refuse_row_count("This model's standard errors")
}

#' @export
vcov.augmented_estimate <- summary.augmented_estimate

#' @export
anova.augmented_estimate <- summary.augmented_estimate
