# mgcv. Where the scale is known, the weighted likelihood is that of n rows already. Where it is
# estimated, mgcv divides by the number of rows.

# Of the extended families, these read weights as frequencies. Others ignore them or stall.
weighted_gam_families <- "^(Tweedie|negative binomial|scaled t|Beta regression|Ordered Categorical)"

gam_family <- function(job) {
  family <- as_family(job$args[["family"]], "mgcv")
  name <- family$family[[1L]]
  extended <- inherits(family, c("extended.family", "general.family"))
  if (extended && !grepl(weighted_gam_families, name, ignore.case = TRUE)) {
    refuse_fit(sprintf("mgcv's %s family", name), "Fit it to the real rows.", job)
  }
  if (grepl("^scaled t", name, ignore.case = TRUE)) family$Dd <- weigh_derivatives(family$Dd)
  frequency_family(family)
}

# scat() leaves the weights out of its expected information.
weigh_derivatives <- function(derivatives) {
  force(derivatives)
  function(y, mu, theta, wt, level = 0) {
    lapply(derivatives(y, mu, theta, rep(1, length(y)), level), `*`, wt)
  }
}

estimates_scale <- function(job) {
  family <- job$args$family
  fixed <- inherits(family, "extended.family") ||
    grepl("^(poisson|binomial|Negative Binomial)", family$family[[1L]])
  scale <- job$args[["scale"]] %||% 0
  scale < 0 && !inherits(family, "extended.family") || scale == 0 && !fixed
}

fit_gam <- function(adapter, job) {
  if (!is.null(job$weights)) job$args$family <- gam_family(job)
  if (job$synthetic) refuse_options(method = grepl("NCV", job$args[["method"]]))
  if (!job$synthetic || !estimates_scale(job)) {
    return(fit_formula(adapter, job))
  }
  job$args$family$ls <- mean_saturated_likelihood(job$args$family)
  unfitted <- job
  unfitted$args$fit <- FALSE
  setup <- fit_formula(adapter, unfitted)
  setup$n.true <- sum(setup$w)
  if (!grepl("ML$", job$args[["method"]] %||% "GCV.Cp")) {
    job$args$gamma <- (job$args[["gamma"]] %||% 1) * setup$n / setup$n.true
  }
  job["weights"] <- list(NULL)
  model <- call_learner(adapter, job, list(G = setup))
  # Its fast route for additive models takes no notice of `n.true`.
  if (!identical(model$optimizer, "magic")) {
    return(weigh_fletcher(model))
  }
  model$aic <- 2 * (sum(model$edf) + 1 - gaussian_log_likelihood(model$deviance, setup$n.true))
  rescale_gam(model)
}

# The saturated likelihood for weights that average 1, which mgcv multiplies by `n.true` over the
# rows. Only the Tweedie's reads weights as frequencies; in the others, every row adds the same.
mean_saturated_likelihood <- function(family) {
  saturated <- mgcv::fix.family.ls(family)$ls
  frequencies <- startsWith(family$family, "Tweedie")
  function(y, w, n, scale) {
    saturated(y, if (frequencies) w / mean(w) else rep(1, length(y)), n, scale)
  }
}

# Fletcher's estimate divides Pearson's by a mean, which mgcv takes without the weights.
weigh_fletcher <- function(model) {
  if (!identical(model$control$scale.est, "fletcher")) {
    return(model)
  }
  family <- mgcv::fix.family.var(model$family)
  mu <- model$fitted.values
  weights <- model$prior.weights
  skew <- family$dvar(mu) * (model$y - mu) / family$variance(mu)
  ratio <- (1 + max(mean(skew), -0.9)) / (1 + max(stats::weighted.mean(skew, weights), -0.9))
  # The likelihood methods have a scale of their own in their AIC.
  if (!grepl("ML$", model$method)) {
    aic <- function(scale) family$aic(model$y, 1, mu, weights, scale * sum(weights))
    model$aic <- model$aic + aic(model$sig2 * ratio) - aic(model$sig2)
  }
  scaled <- intersect(c("sig2", "scale", "Vp", "Ve", "Vc"), names(model))
  model[scaled] <- lapply(model[scaled], function(x) if (!is.null(x)) x * ratio)
  model
}

fit_bam <- function(adapter, job) {
  if (!is.null(job$weights)) job$args$family <- gam_family(job)
  if (!job$synthetic) {
    return(fit_formula(adapter, job))
  }
  refuse_options(rho = job$args[["rho"]] != 0)
  if (!estimates_scale(job)) {
    return(fit_formula(adapter, job))
  }
  job$args$gamma <- (job$args[["gamma"]] %||% 1) * job$rows / job$n
  rescale_gam(fit_formula(adapter, job))
}

# Pearson's estimate of the scale, for n rows.
rescale_gam <- function(model) {
  df <- sum(model$prior.weights) - sum(model$edf)
  scale <- if (df > 0) sum(stats::residuals(model, "pearson")^2) / df else NaN
  # bam() does not always report the scale that it multiplied the variances by.
  used <- sum(model$Vp * crossprod(model$R)) / sum(model$edf)
  model[c("Vp", "Ve")] <- lapply(model[c("Vp", "Ve")], `*`, scale / used)
  model$sig2 <- model$scale <- scale
  # The allowance for uncertain smoothness cannot be rescaled, nor the criteria that rest on it.
  model$rescaled <- !is.null(model$edf2)
  model$Vc <- NULL
  model
}

finish_gam <- function(model, job) {
  open <- c(wald_statistics, "print", "summary", "tidy", "df.residual", "anova")
  if (isTRUE(model$rescaled)) open <- setdiff(open, c("logLik", "AIC", "BIC"))
  # The criterion is the one that n rows would minimise, but not on their scale.
  model$gcv.ubre[] <- NA
  model <- guard_model(count_real_rows(model, job), job, open, hidden = "x")
  prepend_class(model, "augmented_gam")
}

# summary.gam() takes its sample size from the lengths of these components.
#' @export
summary.augmented_gam <- function(object, ...) {
  weights <- object$prior.weights
  spread <- function(x) sum(weights * (x - stats::weighted.mean(x, weights))^2)
  unexplained <- spread(object$y - object$fitted.values) / spread(object$y)
  counted <- rep_len(seq_along(weights), round(stats::nobs(object)))
  for (name in c("y", "fitted.values", "prior.weights")) object[[name]] <- object[[name]][counted]
  object$model <- object$model[counted, , drop = FALSE]
  class(object) <- setdiff(class(object), "augmented_gam")
  result <- summary(object, ...)
  if (!is.null(result$r.sq)) result$r.sq <- 1 - unexplained * (result$n - 1) / result$residual.df
  result$method <- NULL
  result
}

# mgcv calls its own summary by name for the tests of one model.
#' @export
anova.augmented_gam <- function(object, ...) {
  if (any(vapply(list(...), inherits, NA, "glm"))) {
    return(NextMethod())
  }
  structure(unclass(summary(object, ...)), class = "anova.gam")
}
