#' Bootstrap a statistic of augmented rows
#'
#' Resamples the real rows, augments each sample afresh, and computes the statistic from the result.
#' The spread of the replicates then holds both the sampling error and what augmentation adds or
#' removes. It does not hold the bias that a wrong graph causes.
#'
#' Each sample's row names say which real row each of its rows is a copy of, so that the functions
#' that augment can tell copies from different people with the same answers. `augment` should keep
#' the row names, as subsetting and [transform()] do.
#'
#' @section Mechanism transfer:
#' Whatever `augment` does not refit is treated as known. If it calls [augment_transfer()] with a
#' mechanism learned beforehand, the intervals are conditional on that mechanism. To include the
#' mechanism's uncertainty, pass the whole panel as `data` with the domain column as `strata`, and
#' call [learn_mechanism()] inside `augment`. Smoothing pulls a target towards the sources; within a
#' replicate, [augment_transfer()] draws that pull from what the sources allow, so that the
#' intervals include its error. `vignette("models")` has the coverage.
#'
#' @section Many cores or machines:
#' The work follows [future::plan()], and the same [set.seed()] gives the same result under any
#' plan. Long runs show a progress bar. A fold or replicate that fails is left out with a warning,
#' and listed in the result's `failures`.
#'
#' @param data A data frame of real rows.
#' @param augment A function that takes real rows and returns augmented ones. `identity` gives the
#'   ordinary bootstrap.
#' @param statistic A function that takes augmented rows and returns a numeric vector, or a model
#'   that has [coef()].
#' @param times A whole number of replicates.
#' @param cluster A string or `NULL`: a column whose groups are resampled whole. A cluster that is
#'   drawn twice keeps its label both times.
#' @param strata A string or `NULL`: a column within whose groups the resampling is done.
#' @return A list of class `boot_augmented`, with `estimate` (the statistic on all the rows),
#'   `replicates` (a matrix with a row for each replicate, `NA` where it failed) and `failures` (a
#'   data frame of `index` and `message`). See [confint.boot_augmented()] for its methods.
#' @examples
#' boot <- boot_augmented(
#'   gss[1:100, ],
#'   augment = function(train) augment_graph(train, gss_graph),
#'   statistic = function(rows) fit_augmented(rows, lm, occ ~ father_occ + educ),
#'   times = 50
#' )
#' boot
#' @export
boot_augmented <- function(data, augment, statistic, times = 1000, cluster = NULL, strata = NULL) {
  call <- rlang::current_env()
  data <- check_real_rows(data, call)
  spec <- list(
    data = data, augment = check_function(augment), statistic = check_function(statistic),
    units = resampling_units(data, cluster, strata, call)
  )
  times <- check_count(times, min = 2, max = 1e6)
  rows <- run_augment(augment, data, call)
  estimate <- compute_statistic(rows, statistic, call)
  if (!any(is.finite(estimate))) cli::cli_abort("{.arg statistic} gave no finite value.")
  spec$terms <- names(estimate)

  run <- run_tasks(times, boot_replicate, spec, list(augment, statistic), "replicates")
  succeeded <- is.na(run$errors)
  replicates <- matrix(NA_real_, times, length(estimate), dimnames = list(NULL, names(estimate)))
  replicates[succeeded, ] <- do.call(rbind, run$values)
  failures <- report_failures(note_absent_terms(run$errors, replicates, estimate), "replicates",
    call = call, usable = sum(succeeded)
  )
  structure(
    list(
      estimate = estimate, replicates = replicates, failures = failures, n = nrow(data),
      units = lengths(spec$units, use.names = FALSE), cluster = cluster, strata = strata
    ),
    class = "boot_augmented"
  )
}

# For each stratum, its rows; or with clusters, a list of each cluster's rows.
resampling_units <- function(data, cluster, strata, call) {
  rows <- seq_len(nrow(data))
  clusters <- group_codes(data, cluster, NULL, call)
  units <- split(rows, group_codes(data, strata, rep(1L, nrow(data)), call))
  if (!is.null(clusters)) units <- lapply(units, function(rows) split(rows, clusters[rows]))
  if (!length(units) || min(lengths(units)) < 2L) {
    cli::cli_abort(paste0(
      "Resampling needs at least two ", if (is.null(cluster)) "rows" else "clusters",
      if (!is.null(strata)) " in each stratum", "."
    ), call = call)
  }
  units
}

boot_replicate <- function(index, spec) {
  drawn <- lapply(spec$units, function(units) units[sample.int(length(units), replace = TRUE)])
  drawn <- unlist(drawn, use.names = FALSE)
  rows <- run_augment(spec$augment, mark_copies(take_rows(spec$data, drawn), drawn), NULL)
  unname(compute_statistic(rows, spec$statistic, NULL)[spec$terms])
}

compute_statistic <- function(rows, statistic, call) {
  value <- statistic(rows)
  if (is.object(value) && !is.atomic(value)) value <- stats::coef(value) %||% value
  if (!(is.numeric(value) || is.logical(value)) || !length(value)) {
    cli::cli_abort(
      "{.arg statistic} must return numbers or a model with them, not {describe_value(value)}.",
      call = call
    )
  }
  values <- as.double(value)
  values[!is.finite(values)] <- NA
  stats::setNames(values, term_names(value))
}

# Terms are matched by name, since a sample that lacks a level also lacks its coefficient. Values
# with no name carry the vector's length, so that a shorter vector cannot pass for a match.
term_names <- function(value) {
  names <- if (!is.null(rownames(value)) && length(dim(value)) == 2L && !is.null(colnames(value))) {
    paste(rownames(value)[row(value)], colnames(value)[col(value)], sep = ":")
  } else {
    rlang::names2(value)
  }
  blank <- which(!nzchar(names))
  names[blank] <- if (length(value) == 1L) "value" else paste(blank, "of", length(value))
  make.unique(names)
}

note_absent_terms <- function(errors, replicates, estimate) {
  absent <- is.na(replicates[, !is.na(estimate), drop = FALSE])
  for (index in which(is.na(errors) & rowSums(absent) > 0)) {
    errors[[index]] <- paste("No value for", toString(colnames(absent)[absent[index, ]]))
  }
  errors
}

#' Intervals from a bootstrap of augmented rows
#'
#' Plain bootstrap intervals are too narrow in small samples, as a normal interval is beside a t
#' interval. These are widened by the same factor, which is slight at 100 rows and large at 10 rows
#' or clusters (the expanded percentile interval of Hesterberg 2015,
#' \doi{10.1080/00031305.2015.1089789}).
#'
#' @param object,x A result of [boot_augmented()].
#' @param parm A character or numeric vector: which terms. The default is all of them.
#' @param level,conf.level A number between 0 and 1: the confidence level.
#' @param type A string. `"percentile"` takes quantiles of the replicates, `"basic"` reflects those
#'   about the estimate, and `"normal"` is the estimate plus or minus a multiple of the replicates'
#'   standard deviation.
#' @param ... `print()` and `tidy()` pass `type` on to `confint()`.
#' @return `confint()` gives a matrix with a row for each term, and `vcov()` the covariance of the
#'   replicates. `tidy()` gives a data frame of `term`, `estimate`, `std.error`, `conf.low` and
#'   `conf.high`.
#' @examples
#' boot <- boot_augmented(
#'   gss[1:100, ], function(train) augment_graph(train, gss_graph),
#'   function(rows) fit_augmented(rows, lm, occ ~ educ),
#'   times = 50
#' )
#' confint(boot, level = 0.9)
#' tidy(boot)
#' @export
confint.boot_augmented <- function(object, parm, level = 0.95,
                                   type = c("percentile", "basic", "normal"), ...) {
  type <- rlang::arg_match(type)
  tails <- (1 + c(-1, 1) * check_number(level, 0, 1)) / 2
  df <- sum(object$units - 1)
  reach <- stats::qt(tails, df) * sqrt(sum(object$units) / df)
  estimate <- if (missing(parm)) object$estimate else object$estimate[parm]
  if (anyNA(names(estimate))) {
    cli::cli_abort("{.arg parm} must pick from the terms {.val {names(object$estimate)}}.")
  }
  replicates <- object$replicates[, names(estimate), drop = FALSE]
  limits <- if (type == "normal") {
    estimate + outer(standard_errors(replicates), reach)
  } else {
    shares <- stats::pnorm(reach)
    t(apply(replicates, 2L, stats::quantile, shares, na.rm = TRUE, names = FALSE, type = 6L))
  }
  if (type == "basic") limits <- 2 * estimate - limits[, 2:1, drop = FALSE]
  colnames(limits) <- paste(format(100 * tails, trim = TRUE, digits = 3L), "%")
  limits
}

standard_errors <- function(replicates) {
  apply(replicates, 2L, stats::sd, na.rm = TRUE)
}

#' @rdname confint.boot_augmented
#' @export
vcov.boot_augmented <- function(object, ...) {
  stats::cov(object$replicates, use = "pairwise.complete.obs")
}

#' @importFrom stats coef
#' @export
coef.boot_augmented <- function(object, ...) object$estimate

#' @export
generics::tidy

#' @rdname confint.boot_augmented
#' @export
tidy.boot_augmented <- function(x, conf.level = 0.95, ...) { # nolint: object_name_linter.
  limits <- stats::confint(x, level = conf.level, ...)
  new_frame(lapply(list(
    term = names(x$estimate), estimate = x$estimate, std.error = standard_errors(x$replicates),
    conf.low = limits[, 1L], conf.high = limits[, 2L]
  ), unname))
}

#' @rdname confint.boot_augmented
#' @export
print.boot_augmented <- function(x, ...) {
  cat(
    "Bootstrap of ", format_count(x$n), " real rows",
    if (!is.null(x$cluster)) c(", in clusters of ", x$cluster),
    if (!is.null(x$strata)) c(", within ", x$strata), ", augmented afresh each time\n",
    format_count(nrow(x$replicates)), " replicates, ", nrow(x$failures), " failed\n\n",
    sep = ""
  )
  errors <- standard_errors(x$replicates)
  print(cbind(Estimate = x$estimate, `Std. Error` = errors, stats::confint(x, ...)), digits = 4L)
  invisible(x)
}
