#' Fit a smooth curve by kernel ridge regression
#'
#' Predicts a number from other columns, when you do not know the shape of the relation. It fits a
#' smooth curve, with interactions, in which similar rows get similar predictions. A penalty,
#' `ridge`, sets how smooth. It is chosen to predict each row best when that row is left out.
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
#' the real ones, so leaving one row out is no fair test. Unless you give `scored`, the real rows
#' alone therefore choose `ridge`, and then all rows are fitted. The rows of [augment_transfer()]
#' hold what the sources know, which a few real rows cannot judge, so there all rows choose it.
#' No leave-one-out error is reported; [cv_augmented()] gives an estimate, and can compare values of
#' `ridge`.
#'
#' @section Size:
#' The curve is a sum over at most 1,000 rows, its *centres*. It is exact, up to a small tolerance,
#' for up to 1,000 rows or a few predictors, and a low-rank approximation otherwise. Every row is
#' fitted, up to a limit of 200,000, and time is linear in their number. Past 5,000 rows the centres
#' come from about 5,000 of them; past 1,500 the median distance comes from 1,500; and past 20,000
#' the leave-one-out error is averaged over about 20,000.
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
#'   means all of them, or for augmented data the rule below.
#' @param real An integer vector: which rows are real, if the others are synthetic. `NULL` reads
#'   that from the result of [augment_graph()] or [augment_transfer()].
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
                ridge = 2^(-10:10), bandwidth = NULL, scored = NULL, real = NULL) {
  penalty <- rlang::arg_match0(penalty, c("rkhs", "coefficients"))
  check_ridge(ridge)
  if (!is.null(bandwidth)) check_number(bandwidth, min = 1e-100)
  design <- krr_design(formula, data, rlang::enquo(weights))
  rows <- krr_rows(design, scored, merge = penalty == "rkhs")
  if (!is.null(real)) check_row_numbers(real, length(design$y), "real")

  units <- krr_units(rows, design$is_indicator, standardise = penalty == "rkhs")
  bandwidth <- bandwidth %||% median_distance(in_units(rows$x, units))
  units$scale <- units$scale * bandwidth
  fit_to <- function(rows, ridge) {
    krr_solve(in_units(rows$x, units), rows, as.double(ridge), penalty, design$is_indicator)
  }

  # A row that is left out has relatives that are not, unless they were copies and left with it.
  real <- real %||% marked_real_rows(data)
  related <- !is.null(real) && length(real) < length(design$y) && any(rows$weight < 1 - 1e-8)
  chosen <- if (related && is.null(scored) && !is_transferred(data)) {
    ridge_of_real_rows(design, real, ridge, penalty, fit_to)
  }
  if (!is.null(chosen)) rows$score[] <- 0
  fit <- fit_to(rows, chosen %||% ridge)
  if (related) fit$path <- data.frame(ridge = as.double(ridge), loo_mse = NA_real_)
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

# NULL if no row is synthetic, and empty if it is no longer known which are.
marked_real_rows <- function(data) {
  if (is.data.frame(data) && has_synthetic_rows(data)) which(!is.na(real_row_index(data)))
}

# The penalty that the real rows choose when they carry all the weight, or NULL if they cannot.
ridge_of_real_rows <- function(design, real, ridge, penalty, fit_to) {
  if (length(ridge) == 1L) {
    return(ridge)
  }
  weight <- design$weight * seq_along(design$y) %in% real
  is_used <- weight > 0
  first <- c(design$x[which.max(is_used), ], design$y[which.max(is_used)])
  if (all(t(cbind(design$x, design$y)[is_used, , drop = FALSE]) == first)) {
    cli::cli_warn(c(
      "Too few of the rows are known to be real, so synthetic ones chose {.arg ridge}.",
      i = "It may be too small. Give {.arg real}, or one value of {.arg ridge}."
    ))
    return(NULL)
  }
  design$weight <- weight * sum(design$weight) / sum(weight)
  fit_to(krr_rows(design, NULL, merge = penalty == "rkhs"), ridge)$ridge
}

krr_values <- function(fit, x) {
  fit$intercept + .Call(C_gaussian_sum, in_units(x, fit$units), fit$centres, fit$coefficients)
}

check_ridge <- function(ridge, call = caller_env()) {
  if (!is.numeric(ridge) || !length(ridge) || !all(is.finite(ridge) & ridge > 0)) {
    abort_argument(ridge, "one or more positive numbers", "ridge", call)
  }
}
