# A model's own standard errors suppose independent rows whose weights count people. Survey weights,
# clusters and imputed cells are not like that, so such a model shows none; but a linear model of
# the real rows can have the sandwich.

restrict_inference <- function(model, job) {
  weights <- job$calibration$weights
  is_imputed <- isTRUE(job$calibration$has_completions)
  is_simple <- all(weights == weights[1L]) && !length(job$calibration$design)
  if (is.null(guard_of(model)) || is_simple && !is_imputed) {
    return(model)
  }
  has_sandwich <- all(
    inherits(model, c("augmented_lm", "augmented_glm")), !inherits(model, "mlm"),
    isTRUE(job$is_calibrated), !is_imputed
  )
  class(model) <- setdiff(class(model), c("augmented_lm", "augmented_glm", "augmented_coxph"))
  if (has_sandwich) {
    attr(model, "guard")$open <- c("vcov", "confint", "df.residual")
    attr(model, "guard")$design <- take_design(job$calibration$design, job$real)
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
  influence <- linear_influence(object) * (fitted_row_weights(object) / pmax(1 - leverage, 1e-8))
  covariance[is_known, is_known] <- crossprod(design_totals(influence, fitted_design(object)))
  covariance
}

#' @export
df.residual.augmented_survey <- function(object, ...) {
  weights <- fitted_row_weights(object)
  freedom <- design_freedom(fitted_design(object), length(weights))
  max(min(kish_size(weights) - object$rank, freedom), 1)
}

fitted_design <- function(model) {
  rows <- setdiff(seq_len(nrow(guard_of(model)$rows)), model[["na.action"]])
  take_design(guard_of(model)$design, rows[model$weights > 0])
}

#' @export
confint.augmented_survey <- function(object, parm, level = 0.95, ...) {
  wald_limits(object, parm, level, stats::df.residual(object))
}
