#' Fit any model to augmented rows
#'
#' Passing `.weight` to a learner is often not enough: most count rows when they size tree nodes,
#' draw bootstrap samples, choose smoothness or compute standard errors. `fit_augmented()` makes
#' the correction that each learner needs, so that copies of a row are never taken for new
#' information. What it cannot correct, it refuses.
#'
#' @section Learners:
#' Below, n is the sum of the weights (the number of real rows) and N the number of rows. Some
#' learners work with m, the effective number of distinct rows: n when the synthetic rows are mere
#' copies, and at most `n / (1 - lambda)`, so that no real row counts as more than one observation.
#'
#' | learner | correction | own inference |
#' |---|---|---|
#' | `lm`, `glm`, `MASS::glm.nb` | Degrees of freedom count n rows. | classical |
#' | `nnet::multinom`, `MASS::polr` | None: they read weights as frequencies. | classical |
#' | `mgcv::gam`, `bam` | Smoothness and scale are those of n rows. | classical |
#' | `survival::coxph`, `survreg` | No robust variance. Breslow ties. | classical |
#' | `fixest::feols`, `feglm`, `fepois` | Both stages count n rows. | classical |
#' | `AER::ivreg`, `ivreg::ivreg` | Degrees of freedom count n rows. | classical, sealed |
#' | `plm::plm` | Means and variance components are weighted. | classical, sealed |
#' | `lme4::lmer`, `glmer` | The likelihood is that of n rows. | classical, sealed |
#' | `estimatr::lm_robust`, `iv_robust`, `aov` | None. | none, sealed |
#' | `quantreg::rq`, `survey::svyglm`, `MASS::rlm` | None. | none, sealed |
#' | `rpart::rpart`, `gbm::gbm` | Node sizes are scaled by N/m. | none |
#' | `ranger::ranger`, `randomForest::randomForest` | Each tree draws m rows. | none |
#' | `earth::earth` | A resample; its penalty and spans count m rows. | none, sealed |
#' | `glmnet::glmnet` | Takes a formula, and `predict()` a data frame. | none |
#' | `xgboost::xgboost`, `xgb.train` | The same. `nrounds` is 100 unless given. | none |
#' | `MASS::lda`, `qda`, `e1071::svm` | A resample. svm's `cost` is scaled by m/N. | none |
#'
#' Any other function is called as `learner(formula, data, weights = )`, or as
#' `learner(x, y, weights = )` if those are its first arguments, and its model is sealed. One with
#' no `weights` argument gets the rows of [resample_augmented()]. [register_learner()] adds to the
#' table.
#'
#' These are refused, since the fit itself would be wrong:
#' * learners and options that validate on their own rows, such as `glmnet::cv.glmnet`,
#'   `caret::train`, gbm's `cv.folds` and permutation importance: use [cv_augmented()];
#' * nlme's models, mgcv's `ziP` and its families of several parameters, `glmer()` unless it is
#'   binomial or Poisson, and first differences, instruments or two-way random effects in `plm()`;
#' * a mixed model, `gam()`, `plm()` or `earth()` that a function of your own hides from the
#'   corrections;
#' * terms that depend on the order of the rows, such as lags, differences and running sums.
#'
#' @section Standard errors:
#' A standard error, test or information criterion is available only if it passes the cloning test:
#' on many light copies of each real row, it must equal what the real rows give. Any other stops
#' with an error that points to [boot_augmented()], as do [step()], [drop1()], leverage and robust
#' or clustered variances. Those that pass are the figures of a sample of n rows. They know nothing
#' of how the synthetic rows were made; [boot_augmented()] does.
#'
#' A sealed model hides the learner's own object, whose methods would count rows. It has `coef()`,
#' `predict()`, `fitted()`, `residuals()`, `nobs()`, `update()`, `tidy()`, nlme's `fixef()`,
#' `ranef()` and `VarCorr()`, and by `$` the components that are not named like a measure of
#' uncertainty. Where the table says classical, it also has `vcov()` and `summary()`.
#'
#' The other models keep their class. A diagnostic that starts again from their residuals, such as
#' [dffits()] or `mgcv::gam.check()`, sees all N rows: run those on an unaugmented fit.
#'
#' @param augmented A data frame with a `.weight` column, from [augment_graph()] or
#'   [augment_transfer()], or the rows of [resample_augmented()]. Any other is fitted as it is.
#' @param learner A function that fits a model, such as `lm` or `ranger::ranger`.
#' @param formula A model formula. A `.` stands for the other columns, without `.weight`.
#' @param ... Further named arguments of `learner`.
#' @return The learner's model or a sealed one, ready for `predict()`. For glmnet and xgboost see
#'   [predict.augmented_matrix()].
#' @examples
#' rows <- augment_graph(gss[1:100, ], gss_graph)
#' fit <- fit_augmented(rows, lm, occ ~ father_occ + siblings + educ)
#' summary(fit)
#' predict(fit, gss[101:105, ])
#' @export
fit_augmented <- function(augmented, learner, formula, ...) {
  call <- rlang::current_env()
  adapter <- find_adapter(check_function(learner))
  check_model_inputs(augmented, formula, "augmented", call)
  args <- evaluate_arguments(rlang::enquos(...), augmented, call)
  keep <- args[["subset"]]
  args[["subset"]] <- NULL
  if (!is.null(keep)) {
    augmented <- augmented[if (is.logical(keep)) which(keep) else keep, , drop = FALSE]
  }
  job <- new_job(augmented, formula, call)
  job$user_call <- match.call()
  run_adapter(adapter, job, args)
}

check_model_inputs <- function(data, formula, arg, call) {
  if (!is.data.frame(data)) abort_argument(data, "a data frame", arg, call)
  if (!inherits(formula, "formula") || length(formula) != 3L) {
    abort_argument(formula, "a formula with an outcome, such as `y ~ x`", "formula", call)
  }
}

evaluate_arguments <- function(dots, data, call) {
  if (!length(dots)) {
    return(list())
  }
  if (!rlang::is_named(dots)) {
    cli::cli_abort("The learner's arguments must be named, as in {.code family = binomial}.",
      call = call
    )
  }
  taken <- intersect(names(dots), c("data", "weights", "case.weights"))
  if (length(taken)) {
    cli::cli_abort(c(
      "{.arg {taken}} cannot be passed to the learner: the rows and their weights are set for you.",
      i = "Give survey weights to the function that augments the rows."
    ), call = call)
  }
  Map(function(quosure, name) {
    code <- rlang::quo_get_expr(quosure)
    if (name %in% masked_arguments || is_masked(name, code) && deparse1(code) %in% names(data)) {
      return(code)
    }
    rlang::eval_tidy(quosure, if (name == "subset") data)
  }, dots, names(dots))
}

# The one path to a model, for fit_augmented() and cv_augmented() alike.
run_adapter <- function(adapter, job, args) {
  known <- !is.null(adapter$name)
  job$args <- if (known) complete_names(args, adapter$learner) else args
  job <- adapt_job(adapter, job, known)
  recodes <- if (known) !adapter$coefficients else job$synthetic || isTRUE(job$scored)
  levels <- if (recodes) predictor_levels(job)
  job$data <- apply_levels(job$data, levels)
  model <- withCallingHandlers(
    if (known) allow_fractional_counts(adapter$fit(adapter, job)) else fit_unknown(adapter, job),
    error = function(error) abort_absent_variables(job, error)
  )
  if (job$synthetic) model <- adapter$finish(model, job)
  keep_levels(model, levels)
}

adapt_job <- function(adapter, job, known) {
  if (job$synthetic) check_synthetic_job(adapter, job)
  needs_resample <- is.null(adapter$weights) && !is.null(job$weights)
  # A resample of n rows is too coarse for weights near 1, and the table's learners can take more.
  if (needs_resample && known && !job$synthetic) {
    job <- resample_job(job, 20L * job$rows)
    needs_resample <- FALSE
  }
  if (job$synthetic) job$args <- adapter$adjust(job$args, job)
  if (needs_resample) resample_job(job) else job
}

# The corrections look arguments up by their full names.
complete_names <- function(args, learner) {
  formal <- names(formals(learner))
  formal <- formal[seq_len(match("...", formal, length(formal) + 1L) - 1L)]
  full <- formal[pmatch(names(args), formal)]
  names(args)[!is.na(full)] <- full[!is.na(full)]
  args
}

check_synthetic_job <- function(adapter, job) {
  if (adapter$leaks) {
    cli::cli_abort(c(
      "{.fn {adapter$name}} would test on synthetic rows made from its own training rows.",
      i = "Tune with {.fn cv_augmented} and its {.arg settings} argument instead."
    ), class = "causalaug_counts_rows", call = job$call)
  }
  check_row_order(job)
}
