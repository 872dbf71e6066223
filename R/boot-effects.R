# A bootstrap of a model in other packages: the model's predictions, with the bootstrap's variance.

boot_model <- function(boot) {
  if (is.null(boot[["fit"]])) {
    cli::cli_abort("This needs a bootstrap whose {.arg statistic} returns a model.", call = NULL)
  }
  boot$fit
}

# Leaves out coefficients that could not be estimated. A matrix of them, as multinom() has, goes by
# rows in the model's own variance.
boot_variance <- function(boot) {
  places <- seq_along(boot$estimate)
  own <- if (!is.null(boot[["fit"]])) plain_estimates(boot$fit)
  if (is.matrix(own) && inherits(boot$fit, "multinom")) places <- c(t(array(places, dim(own))))
  places <- places[!is.na(boot$estimate[places])]
  stats::vcov(boot)[places, places, drop = FALSE]
}

#' @importFrom stats formula
#' @export
formula.boot_augmented <- function(x, ...) stats::formula(boot_model(x))

# nolint start: object_name_linter, object_length_linter.

#' @rawNamespace S3method(insight::get_data, boot_augmented)
get_data.boot_augmented <- function(x, ...) insight::get_data(boot_model(x), ...)

#' @rawNamespace S3method(marginaleffects::get_coef, boot_augmented)
get_coef.boot_augmented <- function(model, ...) model$estimate

#' @rawNamespace S3method(marginaleffects::set_coef, boot_augmented)
set_coef.boot_augmented <- function(model, coefs, ...) {
  fit <- boot_model(model)
  if (inherits(fit, "augmented_sealed")) {
    fit[[1L]] <- marginaleffects::set_coef(unseal(fit), coefs, ...)
  } else {
    fit <- marginaleffects::set_coef(fit, coefs, ...)
  }
  model[c("fit", "estimate")] <- list(fit, replace(model$estimate, names(coefs), coefs))
  model
}

#' @rawNamespace S3method(marginaleffects::get_vcov, boot_augmented)
get_vcov.boot_augmented <- function(model, vcov = NULL, ...) {
  if (is.matrix(vcov)) vcov else if (!isFALSE(vcov)) boot_variance(model)
}

#' @rawNamespace S3method(marginaleffects::get_predict, boot_augmented)
get_predict.boot_augmented <- function(model, newdata, type = NULL, ...) {
  fit <- unseal(boot_model(model))
  type <- type %||% "response"
  if (type == "response" && inherits(fit, c("polr", "multinom"))) type <- "probs"
  marginaleffects::get_predict(fit, newdata = newdata, type = type, ...)
}

#' @rawNamespace S3method(emmeans::recover_data, boot_augmented)
recover_data.boot_augmented <- function(object, ...) emmeans::recover_data(boot_model(object), ...)

#' @rawNamespace S3method(emmeans::emm_basis, boot_augmented)
emm_basis.boot_augmented <- function(object, trms, xlev, grid, ...) {
  basis <- emmeans::emm_basis(boot_model(object), trms, xlev, grid, ...)
  variance <- boot_variance(object)
  if (!identical(dim(basis$V), dim(variance))) {
    cli::cli_abort("emmeans needs more of this model than its {.fn coef}.", call = NULL)
  }
  basis[c("V", "dfargs")] <- list(variance, list(df = boot_freedom(object)))
  basis$dffun <- function(k, dfargs) dfargs$df
  basis
}

# nolint end

extract_boot <- function(model, ...) {
  table <- tidy.boot_augmented(model)
  texreg::createTexreg(table$term, table$estimate, table$std.error, table$p.value,
    gof.names = c("Num. obs.", "Replicates"), gof.decimal = c(FALSE, FALSE),
    gof = c(stats::nobs(model), nrow(model$replicates) - nrow(model$failures))
  )
}
