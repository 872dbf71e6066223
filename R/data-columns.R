# Which R vectors can be a variable, and which of their values are missing.
#
# Columns are handled as bare values plus attributes, so that classes such as haven's behave the
# same whether or not their package is loaded.

bare_values <- function(x) {
  if (!is.null(attributes(x))) attributes(x) <- NULL
  x
}

# Gives `values` the class, levels and labels of `template`.
restore_column <- function(values, template) {
  kept <- attributes(template)
  if (is.null(kept)) {
    return(values)
  }
  kept[c("names", "dimnames", "dim", "tsp")] <- NULL
  if (inherits(template, "ts")) kept$class <- NULL
  attributes(values) <- kept
  if (is.matrix(template)) {
    dim(values) <- c(length(values), 1L)
    if (!is.null(colnames(template))) dimnames(values) <- list(NULL, colnames(template))
  }
  values
}

slice_column <- function(x, rows) {
  if (is.null(attributes(x))) x[rows] else restore_column(bare_values(x)[rows], x)
}

# Refuses what cannot be a variable, and turns declared missing codes into NA.
accept_column <- function(x, name, call) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  # Their index or names belong to the rows, and the values stand without them.
  if (inherits(x, c("zoo", "table")) && length(x) == NROW(x) && is.numeric(x)) x <- bare_values(x)
  problem <- column_problem(x)
  if (!is.null(problem)) cli::cli_abort("Column {.var {name}} {problem}.", call = call)
  coded <- which(is_coded_missing(x))
  if (length(coded)) x <- restore_column(replace(bare_values(x), coded, NA), x)
  x
}

column_problem <- function(x) {
  if (is.list(x)) {
    "is a list or a data frame; give each variable a plain column of its own"
  } else if (inherits(x, "Surv")) {
    paste(
      "is a `Surv` object; give its time and its status a column each, and join them with `Surv()`",
      "in the model's formula"
    )
  } else if (is_wide(x)) {
    "is a matrix with several columns; give each variable a column of its own"
  } else if (inherits(x, "integer64")) {
    "holds 64-bit integers; convert it with `as.numeric()`"
  } else if (isS4(x) || is.object(x) && has_row_attributes(x)) {
    sprintf(
      "has class <%s>, which new rows cannot be given; convert it to plain numbers or a factor",
      class(x)[[1L]]
    )
  } else if (!typeof(x) %in% c("logical", "integer", "double", "character")) {
    paste("has type", typeof(x), "and cannot be a variable")
  }
}

# By its dimensions, since some classes give their length in rows.
is_wide <- function(x) {
  prod(dim(x)[-1L]) != 1
}

# read.csv() leaves its text unmarked, which some of R's functions refuse. Text that is not valid in
# this locale stays as it is, or the user's own copy would no longer match it.
as_utf8 <- function(x) {
  if (is.factor(x)) attr(x, "levels") <- as_utf8(levels(x))
  if (!is.character(x)) {
    return(x)
  }
  marked <- enc2utf8(x)
  if (identical(marked, x)) marked else x
}

# The distinct values in an order that no locale changes, without NA.
sorted_values <- function(x) {
  values <- unique(x[!is.na(x)])
  values[order(if (is.character(values)) enc2utf8(values) else values, method = "radix")]
}

# Whether the class keeps part of each value in an attribute.
has_row_attributes <- function(x) {
  shared <- c(
    "names", "dim", "dimnames", "class", "levels", "labels", "contrasts", "scores", "na_values",
    "na_range", "tsp", "tzone"
  )
  sizes <- lengths(attributes(x))
  length(x) > 2L && any(sizes == length(x) & !names(sizes) %in% shared)
}

# Numbers that measure something, and are neither dates nor labelled categories.
holds_amounts <- function(x) {
  if (!is.object(x)) {
    return(is.numeric(x))
  }
  labels <- attr(x, "labels", exact = TRUE)
  is.numeric(unclass(x)) && !inherits(x, c("factor", "Date", "POSIXct")) &&
    !(length(labels) && all(bare_values(x) %in% c(labels, NA)))
}

# The distinct values of a character vector or factor, in UTF-8, without any that are not valid.
text_labels <- function(x) {
  labels <- if (is.factor(x)) levels(x)[tabulate(x, nlevels(x)) > 0L] else unique(bare_values(x))
  labels <- enc2utf8(labels[!is.na(labels)])
  Encoding(labels) <- "UTF-8"
  labels[validUTF8(labels)]
}

declare_hint <- "If the column is right as it is, declare it in {.arg types}."

# SPSS's user-defined missing codes, and the blanks that read.csv() leaves in text.
is_coded_missing <- function(x) {
  if (is.factor(x)) {
    blank <- which(is_blank(levels(x)))
    return(if (length(blank)) bare_values(x) %in% blank else FALSE)
  }
  coded <- if (is.character(x)) is_blank(x) else FALSE
  codes <- attr(x, "na_values", exact = TRUE)
  range <- attr(x, "na_range", exact = TRUE)
  if (length(codes)) coded <- coded | bare_values(x) %in% codes
  if (length(range)) coded <- coded | (bare_values(x) >= range[[1]] & bare_values(x) <= range[[2]])
  coded
}

is_blank <- function(text) {
  !is.na(text) & !grepl("[^ \t]", text, useBytes = TRUE)
}

new_frame <- function(columns, rows = NROW(columns[[1L]])) {
  attributes(columns) <- list(
    names = names(columns), class = "data.frame", row.names = .set_row_names(rows)
  )
  columns
}

is_categorical <- function(x) {
  is.factor(x) || is.character(x)
}
