# Packages that make tables and effects read a model through these. Left alone they would count its
# rows, and average over the synthetic ones without their weights.

# nolint start: object_name_linter, object_length_linter.

#' @rawNamespace S3method(insight::get_data, augmented_fit)
get_data.augmented_fit <- function(x, ...) guard_of(x)$rows

#' @rawNamespace S3method(insight::n_obs, augmented_fit)
n_obs.augmented_fit <- function(x, ...) stats::nobs(x)

#' @rawNamespace S3method(insight::get_loglikelihood, augmented_fit)
get_loglikelihood.augmented_fit <- function(x, ...) stats::logLik(x)

#' @rawNamespace S3method(performance::model_performance, augmented_fit)
model_performance.augmented_fit <- function(model, ...) {
  known <- as.list(generics::glance(model))
  names <- c(AIC = "AIC", BIC = "BIC", R2 = "r.squared", R2_adjusted = "adj.r.squared")
  names <- names[names %in% names(known)]
  measures <- stats::setNames(known[names], names(names))
  if (inherits(model, c("augmented_lm", "augmented_glm"))) {
    weights <- model[["prior.weights"]] %||% model[["weights"]]
    errors <- c(stats::na.omit(stats::residuals(model, "response")))
    measures$RMSE <- sqrt(stats::weighted.mean(errors^2, weights))
  }
  structure(new_frame(measures, 1L), class = c("performance_model", "data.frame"))
}

#' @rawNamespace S3method(emmeans::recover_data, augmented_fit)
recover_data.augmented_fit <- function(object, data = NULL, ...) {
  data <- data %||% guard_of(object)$rows
  class(object) <- grep("^augmented_", class(object), value = TRUE, invert = TRUE)
  if (!length(oldClass(object))) refuse_row_count("emmeans on a sealed model")
  object[c("weights", "prior.weights")] <- NULL
  emmeans::recover_data(object, data = data, ...)
}

# nolint end

# texreg's generic is S4, and does not see through a class that it has not heard of.
extract_linear <- function(model, ...) {
  class <- if (inherits(model, "glm")) "glm" else "lm"
  methods::getMethod(texreg::extract, class)(model, ...)
}
