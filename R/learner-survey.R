# A model's own standard errors suppose that its weights count people. Survey weights do not, and
# imputed cells were not observed, so such a model shows none; but a linear model of the real rows
# can have the sandwich.

restrict_inference <- function(model, job) {
  weights <- job$calibration$weights
  is_imputed <- isTRUE(job$calibration$has_completions)
  if (is.null(guard_of(model)) || !is_imputed && all(weights == weights[1L])) {
    return(model)
  }
  has_sandwich <- all(
    inherits(model, c("augmented_lm", "augmented_glm")), !inherits(model, "mlm"),
    isTRUE(job$is_calibrated), !is_imputed
  )
  class(model) <- setdiff(class(model), c("augmented_lm", "augmented_glm", "augmented_coxph"))
  if (has_sandwich) {
    attr(model, "guard")$open <- c("vcov", "confint", "df.residual")
    return(prepend_class(model, "augmented_survey"))
  }
  if (inherits(model, "fixest")) {
    return(seal_model(structure(model, class = "fixest", guard = NULL), job))
  }
  attr(model, "guard")$open <- character()
  model
}

# Each row's score is raised by its leverage (HC3), since a few heavy rows can carry the fit.
#' @export
vcov.augmented_survey <- function(object, ...) {
  parts <- object$qr
  leverage <- rowSums(qr.Q(parts)[, seq_len(parts$rank), drop = FALSE]^2)
  is_known <- !is.na(stats::coef(object))
  covariance <- outer(is_known, is_known) * NA_real_
  weights <- fitted_row_weights(object)
  covariance[is_known, is_known] <-
    crossprod(linear_influence(object) * (weights / pmax(1 - leverage, 1e-8)))
  covariance
}

#' @export
df.residual.augmented_survey <- function(object, ...) {
  max(kish_size(guard_of(object)$rows$.weight) - object$rank, 1)
}

#' @export
confint.augmented_survey <- function(object, parm, level = 0.95, ...) {
  wald_limits(object, parm, level, stats::df.residual(object))
}
