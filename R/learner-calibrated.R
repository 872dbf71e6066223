# Calibrated fits: the learner gets the real rows, with the weights of R/calibrate.R. They pass
# through the same corrections and gates as synthetic rows do, so that a model behaves alike either
# way.

# The real rows of a job at their own weights, in their first order; or NULL if they are not known.
real_job <- function(job) {
  rows <- order(job$real, na.last = NA)
  if (length(rows)) {
    job$data <- take_rows(job$data, rows)
    job$real <- job$real[rows]
  } else if (!is.null(job$set_aside)) {
    job$data <- job$set_aside
    job$real <- seq_len(nrow(job$data))
  } else {
    return(NULL)
  }
  own <- job$calibration$weights[job$real] %||% job$weights[rows]
  job$rows <- length(own)
  job$n <- if (isTRUE(job$calibration$has_completions)) snap_to_whole(sum(own)) else job$rows
  job$weights <- own * (job$n / sum(own))
  job$synthetic <- TRUE
  job
}

# A function of `lambda` and `plans` that gives the job's weights. A part of the rows, or a learner
# that takes no weights, gets the plain fit: a graph's independences need not hold in a selection.
job_calibrator <- function(job, adapter, terms = NULL) {
  if (job$rows < length(job$calibration$weights) || is.null(adapter$weights)) {
    return(function(...) job$weights)
  }
  calibrator(job$calibration, terms %||% calibration_terms(job$calibration, job$data, job$formula))
}

fit_calibrated <- function(adapter, job, args, terms = NULL) {
  real <- real_job(job) %||% cli::cli_abort(c(
    "Cannot tell which of these rows are real, so the coefficients cannot be calibrated.",
    i = "Join, reshape or convert the data before augmenting, and leave {.field .weight} as it is.",
    i = "If you only predict, or made the rows yourself, set {.code calibrate = FALSE}."
  ), call = job$call)
  real$weights <- job_calibrator(real, adapter, terms)()
  real$is_calibrated <- TRUE
  keep_for_refits(run_adapter(adapter, real, args), adapter, real, args)
}

# The formula's terms are worked out once, on the bootstrap's first sample, which is all the rows.
fit_undrawn <- function(adapter, parts, formula, args, calibrate) {
  if (!calibrate || !isTRUE(adapter$coefficients) || !is.null(args[["subset"]])) {
    stop("This fit needs the synthetic rows.")
  }
  rows <- parts$request$rows
  job <- plain_job(list(data = parts$data, rows = length(rows)), formula, NULL)
  job[c("calibration", "real")] <- list(parts$calibration, seq_along(rows))
  memo <- parts$request$memo
  key <- bare_values(job$formula)
  if (identical(rows, job$real)) {
    known <- list(key = key, terms = calibration_terms(job$calibration, job$data, job$formula))
    memo$formulas <- c(memo$formulas, list(known))
  }
  terms <- Find(function(known) identical(known$key, key), memo$formulas)$terms
  if (!is.null(terms)) terms$values <- terms$values[rows, , drop = FALSE]
  fit_calibrated(adapter, job, args, terms)
}

# The one path to a model, for fit_augmented() and cv_augmented() alike. Whether an unknown learner
# reports coefficients shows only once it has been fitted.
fit_job <- function(adapter, job, args, calibrate) {
  model <- NULL
  if (calibrate && !is.null(job$calibration) && job$synthetic) {
    if (isTRUE(adapter$coefficients)) {
      model <- fit_calibrated(adapter, job, args)
    } else if (is.na(adapter$coefficients)) {
      model <- fit_unknown_calibrated(adapter, job, args)
    }
  }
  model %||% keep_for_refits(run_adapter(adapter, job, args), adapter, job, args)
}

fit_unknown_calibrated <- function(adapter, job, args) {
  model <- tryCatch(fit_calibrated(adapter, job, args), error = identity)
  if (!inherits(model, "error") && length(plain_estimates(model))) {
    return(model)
  }
  uncalibrated <- run_adapter(adapter, job, args)
  if (length(plain_estimates(uncalibrated))) stop(model)
  uncalibrated
}

# What summary() and check_sensitivity() need to fit the model again.
keep_for_refits <- function(model, adapter, job, args) {
  if (!is.null(guard_of(model)) && !isFALSE(adapter$coefficients)) {
    real <- if (isTRUE(job$is_calibrated)) job else real_job(job)
    if (!is.null(real)) attr(model, "guard")$refit <- list(
      adapter = adapter, job = real, args = args
    )
  }
  model
}

refit_estimates <- function(refit, weights) {
  refit$job$weights <- weights
  plain_estimates(suppressMessages(run_adapter(refit$adapter, refit$job, refit$args)))
}

plain_fit <- function(refit) {
  suppressMessages(run_adapter(refit$adapter, real_job(refit$job), refit$args))
}

is_calibrated <- function(model) {
  isTRUE(guard_of(model)$refit$job$is_calibrated)
}
