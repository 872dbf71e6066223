# What augmented rows keep when they are subset or converted.
#
# The attribute "augmentation" describes the rows as they were made, and is never rewritten. Once
# rows move, "row_origin" holds the position that each had then; it is empty if that is not known.

# NULL unless all the rows are there, in their order and with their weights.
augmentation_info <- function(x) {
  info <- attr(x, "augmentation", exact = TRUE)
  intact <- inherits(x, "augmented") && is.null(attr(x, "row_origin", exact = TRUE))
  if (intact && !is.null(info$weight) && identical(info$weight, .subset2(x, ".weight"))) info
}

is_synthetic <- function(x, info = augmentation_info(x)) {
  seq_len(nrow(x)) > nrow(x) - info$n_synthetic
}

# Some verbs carry attributes along whatever they do to the rows, so the positions are trusted only
# while they explain the weights.
row_origin <- function(x) {
  made <- attr(x, "augmentation", exact = TRUE)$weight
  origin <- attr(x, "row_origin", exact = TRUE) %||% seq_along(made)
  known <- inherits(x, "augmented") && !is.null(made)
  if (known && identical(made[origin], .subset2(x, ".weight"))) origin
}

# Each row's position among the real rows as they were made, and NA for a synthetic row. NULL if
# that is no longer known.
real_row_index <- function(x) {
  origin <- row_origin(x)
  if (!is.null(origin)) {
    info <- attr(x, "augmentation", exact = TRUE)
    replace(origin, origin > length(info$weight) - info$n_synthetic, NA)
  }
}

# The weights, or NULL for ordinary rows. A resample's rows all weigh the same, and have no column.
row_weights <- function(x, call) {
  info <- attr(x, "augmentation", exact = TRUE)
  weights <- .subset2(x, ".weight") %||% rep(info[["each"]], nrow(x))
  if (is.null(weights) && !is.null(info)) {
    cli::cli_abort(c(
      "These augmented rows have lost their {.field .weight} column.",
      i = "Without it, synthetic rows would count as observations."
    ), call = call)
  }
  weights
}

has_synthetic_rows <- function(data) {
  real <- real_row_index(data)
  if (is.null(real)) is_marked(data) || has_shared_weights(data) else anyNA(real)
}

is_marked <- function(data) !is.null(attr(data, "augmentation", exact = TRUE))

check_not_augmented <- function(data, call) {
  if (is.data.frame(data) && has_synthetic_rows(data)) {
    cli::cli_abort(c(
      "{.arg data} must hold real rows only, not augmented ones.",
      i = "Pass the original data.",
      i = if (!is_marked(data)) "If {.field .weight} holds survey weights, give it another name."
    ), class = "causalaug_augmented_rows", call = call)
  }
  invisible(data)
}

# What is left of augmentation after a conversion or a file: light rows whose weights add up to a
# whole number of observations, or are mostly equal.
has_shared_weights <- function(data) {
  weights <- .subset2(data, ".weight")
  total <- if (is.numeric(weights)) sum(bare_values(weights)) else NA
  if (!isTRUE(total > 1.5 && total < length(weights) - 0.5)) {
    return(FALSE)
  }
  abs(total - round(total)) < 1e-6 * total || mean(weights == stats::median(weights)) > 0.5
}

unmark_rows <- function(x) {
  attr(x, "augmentation") <- attr(x, "row_origin") <- NULL
  class(x) <- setdiff(class(x), "augmented")
  x
}

# `x` holds these `rows` of `source`: TRUE for all of them as they were, or NULL if it is not known.
remark_rows <- function(x, source, rows = TRUE) {
  attr(x, "augmentation") <- attr(source, "augmentation", exact = TRUE)
  attr(x, "row_origin") <- if (isTRUE(rows)) {
    attr(source, "row_origin", exact = TRUE)
  } else {
    row_origin(source)[rows] %||% integer()
  }
  class(x) <- union("augmented", class(x))
  x
}

stick_weights <- function(x, source, rows = TRUE) {
  if (!".weight" %in% names(x)) x[[".weight"]] <- .subset2(source, ".weight")[rows]
  remark_rows(x, source, rows)
}

#' Select, change and export augmented rows
#'
#' Without its weight a synthetic row would pass for an observation, so the column `.weight` sticks:
#' selecting columns with `[`, [subset()] or dplyr keeps it. Rows may be filtered and sorted, and
#' columns added or changed. `as.data.frame()` gives a plain data frame, whose `.weight` is an
#' ordinary column.
#'
#' Stata and SPSS allow no name that starts with a dot, so give `as.data.frame()` another name for
#' the weights. Use them as `[iweight = weight]` in Stata and with `WEIGHT BY weight` in SPSS.
#'
#' @param x An [augmented] data frame.
#' @param i,j,drop As for a data frame. One column that is dropped to a vector has no weights.
#' @param weight A string: the name for the column of weights.
#' @param ... Not used.
#' @return `[` returns augmented rows, and `as.data.frame()` a plain data frame.
#' @name augmented-verbs
#' @examples
#' rows <- augment_graph(gss[1:100, ], gss_graph)
#' names(rows[c("occ", "educ")])
#'
#' # Ready for haven::write_dta() or haven::write_sav().
#' head(as.data.frame(rows, weight = "weight"))
#' @export
as.data.frame.augmented <- function(x, ..., weight = ".weight") {
  call <- rlang::current_env()
  if (check_string(weight) != ".weight") {
    if (weight %in% names(x)) cli::cli_abort("The rows already have a column {.var {weight}}.")
    x[[".weight"]] <- row_weights(x, call)
    names(x)[names(x) == ".weight"] <- weight
  }
  info <- attr(x, "augmentation", exact = TRUE)
  x <- as.data.frame(unmark_rows(x))
  # A resample has no column to remember its weights by.
  if (!is.null(info[["each"]]) && weight == ".weight") attr(x, "augmentation") <- info
  x
}

#' @rdname augmented-verbs
#' @export
`[.augmented` <- function(x, i, j, ..., drop) {
  source <- x
  x <- unmark_rows(x)
  result <- NextMethod()
  if (!is.data.frame(result) || wants_exact_columns(parent.frame(), result, source)) {
    return(result)
  }
  if (missing(i) || nargs() - (!missing(drop)) < 3L || identical(i, rep(TRUE, nrow(x)))) {
    return(stick_weights(result, source))
  }
  positions <- structure(data.frame(seq_len(nrow(x))), row.names = .row_names_info(x, 0L))
  stick_weights(result, source, positions[i, 1L])
}

# dplyr and tidyr take a frame apart with `[`, and fail if it returns more than they asked for.
wants_exact_columns <- function(caller, result, source) {
  environmentName(topenv(caller)) %in% c("dplyr", "tidyr") && length(result) < length(source)
}

# In `x[columns] <- lapply(x[columns], f)`, the weights come back unasked.
#' @export
`[<-.augmented` <- function(x, i, j, value) {
  columns <- if (!missing(j)) j else if (nargs() == 3L && !missing(i)) i
  if (is.list(value) && ".weight" %in% names(value) && is.vector(columns)) {
    chosen <- stats::setNames(nm = names(x))[columns]
    if (length(value) == length(chosen) + 1L) value[[".weight"]] <- NULL
  }
  NextMethod()
}

#' @export
transform.augmented <- function(`_data`, ...) { # nolint: object_name_linter.
  stick_weights(NextMethod(), `_data`)
}

#' @export
cbind.augmented <- function(...) {
  source <- Find(function(x) inherits(x, "augmented"), list(...))
  result <- data.frame(..., check.names = FALSE)
  remark_rows(result, source, if (nrow(result) == nrow(source)) TRUE)
}
