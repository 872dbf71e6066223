#' Augmented rows
#'
#' [augment_graph()] and [augment_transfer()] return a data frame of class `augmented`: the real
#' rows, then the synthetic rows, with the input's column types and a positive column `.weight`.
#' The weights sum to n, the number of real rows, so a learner's penalties keep their meaning.
#' Real rows share `(1 - lambda) * n` and synthetic rows `lambda * n`. A real row with missing cells
#' counts once, however many completions share its weight.
#' The weight stays when you [select columns or rows][augmented-verbs].
#'
#' Synthetic rows are not observations. A model that is given `.weight` by hand has wrong standard
#' errors, p-values and out-of-bag errors: use [fit_augmented()], [boot_augmented()] and
#' [cv_augmented()].
#'
#' @param x,object An `augmented` data frame.
#' @param n A whole number: how many rows of each kind to show.
#' @param ... Passed to the data frame's method.
#' @return `print()` returns `x` invisibly. `summary()` returns a list with `n_real`,
#'   `n_synthetic`, `lambda`, `method`, `notes`, `rules` and two data frames. `columns` has each
#'   column's type, model, and weighted mean and standard deviation among real and among synthetic
#'   rows. `associations` has each pair's correlation among both, largest difference first, for the
#'   first 100 columns. With unordered categories it is the correlation ratio or Cramer's V.
#' @name augmented
#' @examples
#' rows <- augment_graph(gss[1:100, ], gss_graph)
#' rows
#' summary(rows)
NULL

#' @rdname augmented
#' @export
print.augmented <- function(x, n = 3L, ...) {
  info <- augmentation_info(x)
  if (is.null(info)) {
    return(NextMethod())
  }
  n <- check_count(n, min = 0)
  print_description(count_people(info), describe_columns(info))
  synthetic <- is_synthetic(x, info)
  shown <- c(utils::head(which(!synthetic), n), utils::head(which(synthetic), n))
  cat("\nFirst real and synthetic rows:\n")
  print(x[shown, , drop = FALSE], ...)
  invisible(x)
}

#' @rdname augmented
#' @export
summary.augmented <- function(object, ...) {
  info <- augmentation_info(object)
  if (is.null(info)) {
    return(NextMethod())
  }
  synthetic <- is_synthetic(object, info)
  columns <- describe_columns(info)
  moments <- vapply(columns$column, function(name) {
    x <- object[[name]]
    c(weighted_moments(x, info$weight, !synthetic), weighted_moments(x, info$weight, synthetic))
  }, numeric(4L), USE.NAMES = FALSE)
  columns[c("real_mean", "real_sd", "synthetic_mean", "synthetic_sd")] <- t(moments)
  info <- count_people(info)
  fields <- info[names(info) %in% c("n_real", "n_synthetic", "lambda", "method", "notes", "rules")]
  fields$associations <- compare_associations(
    object, columns$column, columns$type, info$weight, synthetic
  )
  structure(c(fields, list(columns = columns)), class = "summary_augmented")
}

#' @export
print.summary_augmented <- function(x, ...) {
  print_description(x, x$columns[1:3])
  cat("\n")
  print(x$columns[-(2:3)], digits = 3L, row.names = FALSE)
  if (NROW(x$associations)) {
    cat("\nThe associations that differ most. A graph removes those that it says are chance.\n")
    shown <- utils::head(x$associations, 8L)
    shown[c("real", "synthetic")] <- round(shown[c("real", "synthetic")], 2L)
    print(shown, row.names = FALSE)
  }
  invisible(x)
}

describe_columns <- function(info) {
  data.frame(
    column = names(info$types), type = unname(info$types), model = unname(info$models %||% "")
  )
}

weighted_moments <- function(x, weight, rows) {
  if (!(is.numeric(x) || is.logical(x)) || !any(rows)) {
    return(c(NA_real_, NA_real_))
  }
  x <- bare_values(x)
  rows <- rows & !is.na(x)
  x <- x[rows]
  centre <- stats::weighted.mean(x, weight[rows])
  c(centre, sqrt(stats::weighted.mean((x - centre)^2, weight[rows])))
}

print_description <- function(info, columns) {
  writeLines(c(
    sprintf(
      "Augmented data: %s real rows and %s synthetic rows, lambda = %s",
      format_count(info$n_real), format_count(info$n_synthetic), format(info$lambda, digits = 3L)
    ),
    strwrap(c(paste("Method:", info$method), info$notes), exdent = 2L),
    format_rules(info$rules), "",
    do.call(format_table, columns), "",
    "Synthetic rows are not observations, so do not give a model these weights by hand.",
    "Use fit_augmented() for models and intervals, and cv_augmented() for test error."
  ))
}
