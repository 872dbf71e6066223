# lme4. lmer() reads weights as precisions and counts the rows, and glmer() rounds a binomial's.

fit_lmer <- function(adapter, job) {
  if (!job$synthetic) {
    return(fit_formula(adapter, job))
  }
  # lmerTest adds only tests, which would count rows.
  adapter$head <- quote(lme4::lmer)
  control <- job$args[["control"]] %||% lme4::lmerControl()
  # lme4's own checks of the optimum would look at the criterion of all the rows.
  control[c("optimizer", "calc.derivs", "restart_edge", "boundary.tol")] <-
    list(optimise_real_rows, FALSE, FALSE, 0)
  job$args$control <- control
  fit_formula(adapter, job)
}

# The profiled criterion holds the number of rows only as a multiple of the logarithm of the
# penalised sum of squares (Bates et al. 2015, equations 34 and 41).
optimise_real_rows <- function(fn, par, lower, upper, control = list(), ...) {
  parts <- environment(fn)
  excess <- length(parts$resp$weights) - sum(parts$resp$weights)
  criterion <- function(par) {
    counted <- fn(par)
    counted - excess * log(parts$resp$wrss() + parts$pp$sqrL(1))
  }
  optimum <- lme4::nloptwrap(par, criterion, lower, upper, control)
  fn(optimum$par)
  optimum
}

finish_lmer <- function(model, job) {
  df <- sum(stats::weights(model)) - c(0, length(lme4::fixef(model)))
  model@devcomp$cmp[c("sigmaML", "sigmaREML")] <- sqrt(model@devcomp$cmp[["pwrss"]] / df)
  seal_model(model, job, c("vcov", "sigma"))
}

fit_glmer <- function(adapter, job) {
  if (is.null(job$weights)) {
    return(fit_formula(adapter, job))
  }
  family <- as_family(job$args[["family"]])
  if (startsWith(family$family, "Negative Binomial")) fit_glmer_nb(adapter, job)
  if (job$synthetic && !family$family %in% c("binomial", "poisson")) {
    refuse_fit(
      sprintf("`glmer()` with the %s family", family$family),
      "Use `lme4::lmer`, if need be on a transformed outcome.", job
    )
  }
  if (family$family == "binomial") {
    check_whole_outcome(job)
    job$args$family <- frequency_family(family)
  }
  fit_formula(adapter, job)
}

check_whole_outcome <- function(job) {
  outcome <- outcome_values(job$formula, job$data)
  if (is.double(outcome) && NCOL(outcome) == 1L && !all(outcome %in% c(0, 1, NA))) {
    refuse_fit("`glmer()` of a proportion", "Write the outcome as `cbind(yes, no)`.", job)
  }
}

# lme4 weights only one term of the negative binomial's likelihood.
fit_glmer_nb <- function(adapter, job) {
  if (!is.null(job$weights)) {
    instead <- "Use `mgcv::gam` with `family = nb()` and a term `s(group, bs = \"re\")`."
    refuse_fit("lme4's negative binomial", instead, job)
  }
  fit_formula(adapter, job)
}

finish_glmer <- function(model, job) {
  seal_model(model, job, c("vcov", "logLik"))
}
