#' Kernel ridge regression
#'
#' Fits a smooth function of the predictors with a Gaussian kernel, and chooses the ridge penalty
#' by leave-one-out error. One decomposition gives that error for every candidate.
#'
#' @section Penalties:
#' Both minimise the weighted sum of squared errors, plus `ridge` times a penalty, over sums of
#' \eqn{\exp(-\|x - x_i\|^2 / (2 m^2))}{exp(-|x - x_i|^2 / (2 m^2))}, with bandwidth \eqn{m}.
#'
#' * `"rkhs"` is the usual method. It penalises the function's norm, fits a free intercept and
#'   standardises numeric predictors, so units do not matter. Exact copies of a row count as one
#'   heavier row in the bandwidth.
#' * `"coefficients"` is the variant of Teshima, Sato and Sugiyama (2020). It penalises the squared
#'   coefficients of the kernels, with no intercept and no rescaling, so standardise the data first.
#'
#' @section Augmented data:
#' The column `.weight` gives the weights and is never a predictor. Synthetic rows are made from
#' the real ones, so the leave-one-out error of augmented data is no estimate of the error on new
#' data. It still chooses `ridge`, but is not reported; [cv_augmented()] gives an estimate.
#'
#' @section Size:
#' The kernel matrix is factorised to the rank that it needs, with at most 1,000 rows as centres.
#' The fit is therefore exact, up to a small tolerance, for up to 1,000 rows or a few predictors,
#' and a low-rank approximation otherwise. Time and memory are linear in the rows, of which there
#' may be 200,000. Past 1,500 rows, the median distance comes from 1,500 evenly spaced ones.
#'
#' @param formula A formula with a numeric outcome. The kernel already includes all interactions.
#'   Factor and character predictors get one indicator for each level.
#' @param data A data frame with no missing values in the formula's variables.
#' @param penalty A string, `"rkhs"` or `"coefficients"`.
#' @param weights A numeric vector, or a column of `data`, bare or as a string. Weights are not
#'   rescaled: one observation should weigh about 1. `NULL` means `.weight` if `data` has it, and
#'   otherwise equal weights.
#' @param ridge A vector of positive numbers: the candidate penalties.
#' @param bandwidth A positive number, or `NULL` for the median distance between rows that differ.
#' @param scored An integer vector: the rows whose leave-one-out error chooses `ridge`. `NULL`
#'   means all of them.
#' @param object An object of class `krr`.
#' @param newdata A data frame, or `NULL` for the fitted values.
#' @param ... Must be empty.
#' @return `krr()` returns a list of class `krr`, with the chosen `ridge`, the `bandwidth`,
#'   `fitted.values`, `residuals` and `path`, a data frame of each candidate `ridge` and its
#'   `loo_mse`. `predict()` returns a numeric vector, with `NA` where a predictor is missing.
#' @references Teshima, T., Sato, I. and Sugiyama, M. (2020). Few-shot domain adaptation by causal
#'   mechanism transfer. \doi{10.48550/arXiv.2002.03497}
#' @export
#' @examples
#' fit <- krr(mpg ~ wt + hp, mtcars)
#' fit
#' predict(fit, data.frame(wt = 3, hp = c(100, 200)))
#' plot(fit$path, log = "x", type = "b")
krr <- function(formula, data, penalty = c("rkhs", "coefficients"), weights = NULL,
                ridge = 2^(-10:10), bandwidth = NULL, scored = NULL) {
  penalty <- rlang::arg_match0(penalty, c("rkhs", "coefficients"))
  check_ridge(ridge)
  if (!is.null(bandwidth)) check_number(bandwidth, min = 1e-100)
  design <- krr_design(formula, data, rlang::enquo(weights))
  rows <- krr_rows(design, scored, merge = penalty == "rkhs")

  units <- krr_units(rows, design$is_indicator, standardise = penalty == "rkhs")
  points <- in_units(rows$x, units)
  bandwidth <- bandwidth %||% median_distance(points)
  units$scale <- units$scale * bandwidth
  fit <- krr_solve(points / bandwidth, rows, as.double(ridge), penalty)

  # A row that is left out has relatives that are not, unless they were copies and left with it.
  related <- is.data.frame(data) && has_synthetic_rows(data) && any(rows$weight < 1 - 1e-8)
  if (related) fit$path$loo_mse <- NA_real_
  fit <- c(fit, design[c("terms", "levels")], list(
    units = units, bandwidth = bandwidth, penalty = penalty, format = 1L
  ))
  fit$fitted.values <- krr_values(fit, design$x)
  fit$residuals <- design$y - fit$fitted.values
  structure(fit, class = "krr")
}

#' @rdname krr
#' @export
predict.krr <- function(object, newdata = NULL, ...) {
  if (...length()) rlang::check_dots_empty()
  if (is.null(newdata)) {
    return(object$fitted.values)
  }
  call <- environment()
  newdata <- plain_frame(newdata, call, "newdata")
  variables <- krr_variables(object$terms, newdata, call)[names(object$levels)]
  x <- krr_matrix(variables, object$levels, call)
  complete <- is.finite(rowSums(x))
  values <- rep(NA_real_, nrow(x))
  values[complete] <- krr_values(object, x[complete, , drop = FALSE])
  values
}

#' @export
print.krr <- function(x, ...) {
  rows <- if (anyNA(x$path$loo_mse)) "augmented" else format_count(length(x$residuals))
  cat(
    sprintf("Kernel ridge regression on %s rows\n", rows),
    sprintf("Predictors: %s\n", toString(names(x$levels), width = 70L)),
    sprintf("Penalty \"%s\", ridge %.3g, bandwidth %.3g\n", x$penalty, x$ridge, x$bandwidth),
    if (!anyNA(x$path$loo_mse)) sprintf("Leave-one-out MSE %.4g\n", min(x$path$loo_mse)),
    sep = ""
  )
  invisible(x)
}

krr_values <- function(fit, x) {
  fit$intercept + .Call(C_gaussian_sum, in_units(x, fit$units), fit$centres, fit$coefficients)
}

check_ridge <- function(ridge, call = caller_env()) {
  if (!is.numeric(ridge) || !length(ridge) || !all(is.finite(ridge) & ridge > 0)) {
    abort_argument(ridge, "one or more positive numbers", "ridge", call)
  }
}
