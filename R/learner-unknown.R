# A function that is not in the table: someone else's learner, or a wrapper around one of ours.

# Only glm() is known to survive the fractional counts that binomial() complains of.
fit_unknown <- function(adapter, job) {
  complaint <- NULL
  model <- withCallingHandlers(adapter$fit(adapter, job), warning = function(warning) {
    if (is_fractional_warning(warning)) {
      complaint <<- warning
      invokeRestart("muffleWarning")
    }
  })
  if (!adapter$vouched) check_wrapped_fit(model, job)
  if (!is.null(complaint) && !inherits(model, c("glm", "polr"))) warning(complaint)
  model
}

# These models estimate variances or smoothness by counting rows, and a wrapper hides them from
# their corrections.
check_wrapped_fit <- function(model, job) {
  counts_rows <- inherits(model, c("merMod", "lme", "gls", "gamm", "earth")) ||
    inherits(model, "gam") && isTRUE(model$scale.estimated)
  misreads_weights <- inherits(model, c("glmerMod", "plm")) && !is.null(job$weights)
  if (misreads_weights || job$synthetic && (counts_rows || inherits(model, "plm"))) {
    refuse_fit(
      sprintf("A <%s> model inside another function", class(model)[[1L]]),
      "Pass the learner itself, with its arguments after the formula.", job
    )
  }
}

# A plain lm or glm that was given our weights can be corrected afterwards. All else is sealed.
finish_unknown <- function(model, job) {
  if (class(model)[[1L]] %in% c("lm", "glm")) {
    used <- model$model[["(weights)"]] %||% model$prior.weights %||% model$weights
    if (!is.null(job$weights) && identical(unname(used), fitted_weights(model, job))) {
      return(finish_linear(model, job))
    }
  }
  if (needs_seal(model)) seal_model(model, job) else model
}
