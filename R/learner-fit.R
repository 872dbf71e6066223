#' Fit any model to augmented rows
#'
#' Passing `.weight` to a learner is often not enough: most count rows when they size tree nodes,
#' draw bootstrap samples, choose smoothness or compute standard errors. `fit_augmented()` makes
#' the correction that each learner needs, so that copies of a row are never taken for new
#' information, and returns the learner's own model.
#'
#' @section Learners:
#' Below, n is the sum of the weights (the number of real rows) and N the number of rows. Some
#' learners work with m, the effective number of distinct rows: n when the synthetic rows are mere
#' copies, and at most `n / (1 - lambda)`, so that no real row counts as more than one observation.
#'
#' | learner | correction |
#' |---|---|
#' | `lm`, `glm` | Degrees of freedom, [nobs()] and [logLik()] count n rows. |
#' | `mgcv::gam` | Smoothness and the scale are estimated as for n rows. |
#' | `rpart::rpart` | `minsplit` and `minbucket` are scaled by N/m. No cross-validation. |
#' | `ranger::ranger`, `randomForest::randomForest` | Each tree draws m rows. No out-of-bag error. |
#' | `glmnet::glmnet` | Takes a formula, and `predict()` takes a data frame. |
#' | `xgboost::xgboost`, `xgboost::xgb.train` | The same. `nrounds` is 100 unless given. |
#' | `nnet::multinom`, `MASS::polr` | None: they read weights as frequencies. |
#' | `survival::coxph` | Breslow ties and no robust variance. |
#' | `fixest::feols`, `feglm`, `fepois` | Classical standard errors for n rows. |
#' | `quantreg::rq`, `survey::svyglm` | Standard errors are refused. |
#' | `lme4::lmer` | A warning: its variances count N rows. |
#' | `MASS::lda`, `MASS::qda` | They ignore weights, so they get a resample. |
#' | `e1071::svm` | The same, and `cost` is scaled by m/N. |
#' | `glmnet::cv.glmnet`, `xgboost::xgb.cv`, `caret::train` | Refused: use [cv_augmented()]. |
#'
#' Any other function is called as `learner(formula, data, weights = )`, or as
#' `learner(x, y, weights = )` if those are its first arguments. One with no `weights` argument gets
#' the rows of [resample_augmented()]. [register_learner()] adds to the table. Relatives of `lm`,
#' such as [aov()], have their standard errors refused; for other models, ignore them.
#'
#' @section Standard errors:
#' The standard errors, tests and intervals of an `lm` or `glm` are those of a sample of n rows.
#' They know nothing of how the synthetic rows were made; [boot_augmented()] does. Methods that can
#' only count rows, such as [step()], [drop1()] and sandwich estimators, stop with an error.
#' Diagnostics that start again from the model's rows, such as residual plots or
#' `lmtest::bptest()`, see all N of them: run those on an unaugmented fit.
#'
#' @param augmented A data frame with a `.weight` column, from [augment_graph()] or
#'   [augment_transfer()]. A data frame without one is fitted as it is.
#' @param learner A function that fits a model, such as `lm` or `ranger::ranger`.
#' @param formula A model formula. A `.` stands for the other columns, without `.weight`.
#' @param ... Further named arguments of `learner`.
#' @return The learner's model, ready for its `predict()` method. For glmnet and xgboost see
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

# Arguments that learners evaluate among the columns, and that a model keeps for predict().
masked_arguments <- c("offset", "etastart", "mustart")

# What an adapter needs to know about the rows.
new_job <- function(augmented, formula, call) {
  job <- split_weights(augmented, call)
  job$data <- drop_value_labels(job$data)
  job$formula <- expand_dot(formula, job$data)
  job$data <- factor_outcome(job$data, formula)
  job$call <- call
  if (all(job$weights == 1)) job["weights"] <- list(NULL)
  job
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
    if (name %in% masked_arguments) {
      return(rlang::quo_get_expr(quosure))
    }
    rlang::eval_tidy(quosure, if (name == "subset") data)
  }, dots, names(dots))
}

# The rows as a plain data frame and their weights (NULL when there are none), with both counts.
split_weights <- function(augmented, call) {
  weights <- augmented[[".weight"]]
  data <- plain_frame(augmented, call)
  data[[".weight"]] <- NULL
  if (!nrow(data)) cli::cli_abort("There are no rows to fit.", call = call)
  if (is.null(weights)) {
    return(list(data = data, weights = NULL, n = nrow(data), rows = nrow(data)))
  }
  n <- if (is.numeric(weights)) sum(weights) else NA
  if (!is.finite(n) || n <= 0 || min(weights) < 0) {
    cli::cli_abort("{.field .weight} must hold finite numbers, none negative and some positive.",
      call = call
    )
  }
  if (min(weights) == 0) {
    data <- data[weights > 0, , drop = FALSE]
    weights <- weights[weights > 0]
  }
  list(data = data, weights = as.double(weights), n = snap_to_whole(n), rows = nrow(data))
}

# A sum of weights misses the number of real rows by rounding error.
snap_to_whole <- function(x) {
  if (abs(x - round(x)) < 1e-8 * abs(x)) round(x) else x
}

expand_dot <- function(formula, data) {
  right <- formula[[3L]]
  if (!"." %in% all.vars(right)) {
    return(formula)
  }
  if (rlang::is_call(right, "|")) {
    # fixest's `y ~ . | group`: what follows the bar is no predictor.
    before <- formula
    before[[3L]] <- right[[2L]]
    others <- data[setdiff(names(data), all.vars(right[[3L]]))]
    formula[[3L]][[2L]] <- expand_dot(before, others)[[3L]]
    return(formula)
  }
  # A target domain's own label has one value, for which there are no contrasts.
  single <- vapply(data, function(x) is_categorical(x) && length(unique(x)) == 1L, NA)
  stats::formula(stats::terms(formula, data = data[!single], simplify = TRUE))
}

# Several learners stumble on haven's class, and none knows its missing codes.
drop_value_labels <- function(data) {
  for (j in which(vapply(data, inherits, NA, "haven_labelled"))) {
    data[[j]] <- bare_values(accept_column(data[[j]], names(data)[[j]], NULL))
  }
  data
}

# Classifiers refuse text, and most refuse a class with no rows.
factor_outcome <- function(data, formula) {
  if (is.name(formula[[2L]])) {
    name <- as.character(formula[[2L]])
    y <- data[[name]]
    if (is.character(y) || is.factor(y)) data[[name]] <- factor(y)
  }
  data
}

run_adapter <- function(adapter, job, args) {
  job$args <- args
  inflated <- job$rows > job$n
  if (inflated && adapter$leaks) {
    cli::cli_abort(c(
      "{.fn {adapter$name}} would test on synthetic rows made from its own training rows.",
      i = "Tune with {.fn cv_augmented} and its {.arg settings} argument instead."
    ), call = job$call)
  }
  if (inflated) job$args <- adapter$adjust(job$args, job)
  if (!is.null(job$weights) && is.null(adapter$weights)) {
    job$data <- take_rows(job$data, systematic_sample(job$weights, job$rows))
    job["weights"] <- list(NULL)
  }
  model <- withCallingHandlers(
    allow_fractional_counts(adapter$fit(adapter, job)),
    error = function(error) abort_absent_variables(job, error)
  )
  if (inflated) adapter$finish(model, job) else model
}

fit_formula <- function(adapter, job) {
  call_learner(adapter, job, list(job$formula, data = job$data))
}

# Learners look `weights` up in the data and then where the formula was made, and keep their call
# for printing. So the call is built from names, which a child of the formula's environment binds.
call_learner <- function(adapter, job, inputs) {
  env <- new.env(parent = environment(job$formula) %||% globalenv())
  args <- c(inputs, job$args)
  for (i in seq_along(args)) {
    name <- names(args)[[i]]
    value <- args[[i]]
    if (inherits(value, "formula")) {
      if (i == 1L) environment(args[[i]]) <- env
    } else if (!name %in% masked_arguments && !rlang::is_syntactic_literal(value)) {
      assign(paste0(".", name), value, envir = env)
      args[[i]] <- as.name(paste0(".", name))
    }
  }
  if (!is.null(job$weights)) {
    env$.weight <- job$weights
    args[[adapter$weights]] <- quote(.weight)
    # A user's wrapper may hand its own argument on, as in `lm(formula, data, weights = weights)`.
    if (is.null(adapter$head)) assign(adapter$weights, job$weights, envir = env)
  }
  env$.learner <- adapter$learner
  eval(as.call(c(adapter$head %||% quote(.learner), args)), env)
}

# Fractional weights are the point, so binomial()'s complaint about them alone is silenced.
allow_fractional_counts <- function(expr) {
  withCallingHandlers(expr, warning = function(warning) {
    known <- c("non-integer #successes in a %s glm!", "non-integer counts in a %s glm!")
    known <- sprintf(gettext(known, domain = "R-stats"), "binomial")
    if (conditionMessage(warning) %in% known) invokeRestart("muffleWarning")
  })
}

# The commonest cause of a learner's error, which it reports as "object not found" or worse.
abort_absent_variables <- function(job, error) {
  absent <- setdiff(all.vars(job$formula), names(job$data))
  found <- mget(absent, environment(job$formula) %||% globalenv(),
    ifnotfound = list(NULL), inherits = TRUE
  )
  absent <- absent[vapply(found, function(value) is.null(value) || is.function(value), NA)]
  if (length(absent)) {
    cli::cli_abort(c(
      "The formula uses {.field {absent}}, which the rows do not have.",
      suggest_names(absent, names(job$data)),
      i = "Augmented rows hold only the columns that the graph or mechanism names."
    ), parent = error, call = job$call)
  }
}
