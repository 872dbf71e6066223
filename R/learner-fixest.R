# fixest computes its classical variance and its tests on demand, from a few stored figures. Those
# are corrected here, in both stages; what it would compute from the rows is withheld.

adjust_fixest <- function(args, job) {
  refuse_variance(args)
  args
}

# A matrix is the user's own, such as a bootstrap's.
refuse_variance <- function(args) {
  allowed <- function(x) {
    if (rlang::is_bare_list(x) && length(x) == 1L) x <- x[[1L]]
    !length(x) || is.matrix(x) || rlang::is_string(x) && tolower(x) %in% c("iid", "standard")
  }
  if (!all(vapply(args[names(args) %in% c("vcov", "se", "cluster")], allowed, NA))) {
    refuse_row_count("A robust or clustered variance")
  }
}

finish_fixest <- function(model, job) {
  if (!inherits(model, "fixest") || is.null(model$cov.iid) || isTRUE(model$lean)) {
    return(seal_model(model, job))
  }
  if (!is.null(model$iv_first_stage)) model <- finish_instruments(model, job)
  n <- snap_to_whole(sum(model$weights))
  inflation <- if (n > model$nparams) (model$nobs - model$nparams) / (n - model$nparams) else NaN
  if (model$method_type == "feols" || !model$family$family %in% c("poisson", "binomial")) {
    scaled <- intersect(c("sigma2", "dispersion", "cov.iid", "cov.unscaled"), names(model))
    model[scaled] <- lapply(model[scaled], `*`, inflation)
  }
  outcomes <- cbind(model$fitted.values + model$residuals, model$fitted.values)
  model$sq.cor <- stats::cov.wt(outcomes, model$weights, cor = TRUE)$cor[[2L]]^2
  model <- if (model$method_type == "feols") weigh_squares(model) else weigh_likelihood(model)
  model$nobs <- n
  model$scores[] <- NA
  model[c("summary", "summary_flags")] <- NULL
  model <- summary(model, vcov = "iid")
  open <- c(wald_statistics, "print", "summary", "tidy", "df.residual", "sigma")
  # fixest's tests against the fixed effects alone refit from `y`.
  prepend_class(guard_model(model, job, open, hidden = "y", n = n), "augmented_fixest")
}

weigh_squares <- function(model) {
  model$deviance <- sum(model$weights * model$residuals^2)
  if (!is.null(model[["iv_residuals"]])) {
    # fixest sums these squares with the weights in some places, and without in others.
    model$iv_residuals <- model$iv_residuals * sqrt(model$weights)
    model$weights <- NULL
    model$sq.cor <- NA_real_
  }
  model
}

# fixest's null likelihood ignores the weights.
weigh_likelihood <- function(model) {
  model$ll_null <- model$pseudo_r2 <- NA_real_
  binary <- all(round(model$fitted.values + model$residuals, 8L) %in% 0:1)
  model$loglik <- switch(model$family$family,
    binomial = if (binary) -model$deviance / 2 else NA_real_,
    poisson = model$loglik,
    NA_real_
  )
  model
}

finish_instruments <- function(model, job) {
  model$iv_first_stage[] <- lapply(model$iv_first_stage, finish_fixest, job)
  test <- model$iv_wh
  df <- test$df2 - (model$nobs - sum(model$weights))
  test[c("stat", "df2")] <- list(test$stat * df / test$df2, df)
  test$p <- stats::pf(test$stat, test$df1, df, lower.tail = FALSE)
  model$iv_wh <- test
  model$iv_sargan <- NULL
  model
}

# fixest's tables and intervals all ask for their variance through these two.
#' @export
summary.augmented_fixest <- function(object, vcov = NULL, ..., se = NULL, cluster = NULL) {
  refuse_variance(list(
    vcov = if (!missing(vcov)) vcov, se = if (!missing(se)) se,
    cluster = if (!missing(cluster)) cluster
  ))
  NextMethod()
}

#' @export
vcov.augmented_fixest <- summary.augmented_fixest

#' @importFrom stats deviance
#' @export
deviance.augmented_fixest <- function(object, ...) object$deviance

#' @export
logLik.augmented_fixest <- function(object, ...) {
  result <- NextMethod()
  if (object$method_type == "feols") {
    result[] <- gaussian_log_likelihood(object$deviance, object$nobs)
  }
  result
}
