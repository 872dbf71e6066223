# plm() removes unweighted means and only then applies weights, which is not the fit to weighted
# rows. So with weights it only lays out the panel, and the estimators are computed here.

fit_plm <- function(adapter, job) {
  job$args$index <- job$args[["index"]] %||% job$panel
  if (is.null(job$weights)) {
    return(fit_formula(adapter, job))
  }
  model <- rlang::arg_match0(job$args[["model"]] %||% "within", c(plm_models, "fd", "ht"))
  effect <- job$args[["effect"]] %||% "individual"
  check_plm_job(job, model, effect)
  check_learner_names(adapter, job, c(list(job$formula), job$args))
  panel <- plm_rows(job, effect)
  fit <- switch(model,
    pooling = plm_regression(panel$x, panel$y, panel$weights),
    within = within_fit(panel),
    between = between_fit(panel, by_size = FALSE),
    random = random_fit(panel)
  )
  fit[c("design", "formula", "terms")] <- list(panel$design, job$formula, stats::terms(job$formula))
  fit <- structure(fit, class = "weighted_panel")
  # The seal has the methods that show it.
  if (job$synthetic) fit else finish_plm(fit, job)
}

plm_models <- c("within", "random", "pooling", "between")

check_plm_job <- function(job, model, effect) {
  effects <- c("individual", "time", if (model %in% c("within", "pooling")) "twoways")
  others <- setdiff(names(job$args), c("model", "effect", "index"))
  what <- if (rlang::is_call(job$formula[[3L]], "|")) {
    "instruments"
  } else if (length(others)) {
    sprintf("`%s`", others[[1L]])
  } else if (!model %in% plm_models || !effect %in% effects) {
    sprintf("the \"%s\" model of \"%s\" effects", model, effect)
  }
  if (!is.null(what)) {
    refuse_fit(paste("`plm()` with", what), "Use `fixest::feols` or `lme4::lmer`.", job)
  }
}

# The complete rows' `x`, `y`, `weights` and `groups`, with lags as plm() reads them.
plm_rows <- function(job, effect) {
  index <- job$args[["index"]] %||% names(job$data)[1:2]
  if (!is.character(index) || effect != "individual" && length(index) < 2L) {
    cli::cli_abort("{.arg index} must name the columns of the unit and time.", call = job$call)
  }
  check_present(index, names(job$data), job$call)
  data <- job$data
  data$.row <- seq_len(job$rows)
  # Synthetic rows and bootstrap samples repeat a unit's periods, which plm() does not allow.
  repeats <- length(index) > 1L && anyDuplicated(data[index[1:2]]) > 0L
  if (repeats) check_row_order(job)
  layout <- if (repeats || length(index) < 2L) c(index[[1L]], ".period") else index
  data$.period <- stats::ave(data$.row, data[[index[[1L]]]], FUN = seq_along)
  pooled <- do.call(plm::plm, list(
    job$formula, plm::pdata.frame(data, layout),
    weights = quote(.row), model = "pooling"
  ))
  rows <- bare_values(pooled$weights)
  x <- stats::model.matrix(pooled, model = "pooling")
  names <- index[switch(effect, individual = 1L, time = 2L, twoways = 1:2)]
  list(
    x = matrix(x, nrow(x), dimnames = list(NULL, colnames(x))),
    y = bare_values(plm::pmodel.response(pooled, model = "pooling")), weights = job$weights[rows],
    groups = lapply(job$data[names], function(values) factor(values[rows])),
    design = plm_design(job, index)
  )
}

# plm() treats the index as factors. There is no design for terms that only it can evaluate.
plm_design <- function(job, index) {
  indexed <- intersect(index, all.vars(job$formula))
  if (length(indexed) || any(all.names(job$formula) %in% c("lag", "lead", "diff"))) {
    return(NULL)
  }
  matrix_inputs(job)$design
}

# `absorbed` counts the parameters that were removed beforehand.
plm_regression <- function(x, y, weights, absorbed = 0) {
  fit <- stats::lm.wfit(x, y, weights)
  kept <- seq_len(fit$rank)
  names <- colnames(x)[fit$qr$pivot[kept]]
  df <- snap_to_whole(sum(weights)) - fit$rank - absorbed
  squares <- sum(weights * fit$residuals^2)
  unscaled <- matrix(0, fit$rank, fit$rank, dimnames = list(names, names))
  if (fit$rank) unscaled[] <- chol2inv(fit$qr$qr[kept, kept, drop = FALSE])
  list(
    coefficients = fit$coefficients[names], residuals = fit$residuals, deviance = squares,
    nobs = snap_to_whole(sum(weights)), df.residual = df, cov.unscaled = unscaled
  )
}

weighted_group_means <- function(x, group, weights) {
  rowsum(x * weights, group) / c(rowsum(weights, group))
}

within_fit <- function(panel) {
  group <- panel$groups[[1L]]
  slopes <- setdiff(colnames(panel$x), "(Intercept)")
  periods <- if (length(panel$groups) > 1L) stats::model.matrix(~., panel$groups[2L])
  x <- cbind(periods, panel$x[, slopes, drop = FALSE])
  means <- weighted_group_means(cbind(panel$y, x), group, panel$weights)
  centred <- cbind(panel$y, x) - means[group, , drop = FALSE]
  # What rounding leaves of a column that is constant within groups must not pass for variation.
  varies <- colSums(centred[, -1L, drop = FALSE]^2) > 1e-20 * colSums(x^2)
  fit <- plm_regression(centred[, 1L + which(varies), drop = FALSE], centred[, 1L], panel$weights,
    absorbed = nlevels(group)
  )
  all <- fit$coefficients
  slopes <- intersect(slopes, names(all))
  fit$effects <- list(drop(means[, 1L] - means[, names(all), drop = FALSE] %*% all))
  if (!is.null(periods)) {
    shifts <- stats::setNames(all[colnames(periods)], levels(panel$groups[[2L]]))
    fit$effects[[2L]] <- replace(shifts, is.na(shifts), 0)
  }
  names(fit$effects) <- names(panel$groups)
  fit$coefficients <- all[slopes]
  fit$cov.unscaled <- fit$cov.unscaled[slopes, slopes, drop = FALSE]
  fit
}

between_fit <- function(panel, by_size) {
  group <- panel$groups[[1L]]
  means <- weighted_group_means(cbind(panel$y, panel$x), group, panel$weights)
  weights <- if (by_size) c(rowsum(panel$weights, group)) else rep(1, nlevels(group))
  plm_regression(means[, -1L, drop = FALSE], means[, 1L], weights)
}

# Swamy and Arora's variance components, in Baltagi and Chang's (1994) form for unequal groups.
random_fit <- function(panel) {
  group <- panel$groups[[1L]]
  sizes <- c(rowsum(panel$weights, group))
  within <- within_fit(panel)
  between <- between_fit(panel, by_size = TRUE)
  totals <- rowsum(panel$x[, names(between$coefficients), drop = FALSE] * panel$weights, group)
  noise <- within$deviance / within$df.residual
  excess <- between$deviance - (nlevels(group) - ncol(totals)) * noise
  spread <- max(excess / (sum(sizes) - sum(between$cov.unscaled * crossprod(totals))), 0)
  pull <- 1 - sqrt(noise / (noise + sizes * spread))
  values <- cbind(panel$y, panel$x)
  means <- weighted_group_means(values, group, panel$weights)
  values <- values - (pull * means)[group, , drop = FALSE]
  plm_regression(values[, -1L, drop = FALSE], values[, 1L], panel$weights)
}

finish_plm <- function(model, job) {
  seal_model(model, job, c("vcov", "confint", "df.residual"), n = model$nobs)
}

#' @export
vcov.weighted_panel <- function(object, ...) {
  object$cov.unscaled * if (object$df.residual > 0) object$deviance / object$df.residual else NaN
}

# A group that the model never saw has no fixed effect, and so no prediction.
#' @export
predict.weighted_panel <- function(object, newdata, ...) {
  if (missing(newdata) || is.null(object$design)) {
    cli::cli_abort("This model predicts only for {.arg newdata}, and from terms outside the index.")
  }
  check_present(names(object$effects), names(newdata), rlang::current_env())
  x <- cbind("(Intercept)" = 1, design_matrix(object$design, newdata))
  effects <- Map(function(effect, name) {
    unname(effect[as.character(newdata[[name]])])
  }, object$effects, names(object$effects))
  Reduce(`+`, effects, drop(x[, names(object$coefficients), drop = FALSE] %*% object$coefficients))
}

#' @rawNamespace S3method(nlme::fixef, weighted_panel)
fixef.weighted_panel <- function(object, ...) object$effects[[1L]] # nolint: object_name_linter.
