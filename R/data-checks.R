# The one check for columns that are valid R but almost surely not what the user meant.
#
# It only refuses, and never alters. Declaring a column in `types` lifts every refusal but that of
# its magnitude. Bootstrap samples and folds are left to the check of their whole table: by chance
# they might look suspect where it does not.

is_resample <- function(data) {
  has_copy_marks(data) || isTRUE(getOption("causalaug.in_fold"))
}

# Holds until the caller returns. A fold cannot carry a sample's marks, which change how it is used.
local_fold <- function(frame = caller_env()) {
  rlang::local_options(causalaug.in_fold = TRUE, .frame = frame)
}

# `known` is the column's entry in a model's blueprint, if it has one. conform_column() then
# compares its class and levels, which leaves only numbers beyond the known range to check.
check_column <- function(x, name, call, known = NULL) {
  if (holds_amounts(x)) {
    is_open <- is.null(known$levels) && !isTRUE(known$declared)
    if (is_open) check_missing_codes(bare_values(x), name, call, known$range)
  } else if (is.null(known) && (is.character(x) || is.factor(x))) {
    labels <- text_labels(x)
    if (!is.ordered(x)) {
      check_not_values(labels, length(x), is.factor(x), name, call)
      if (is_many(length(labels), length(x))) abort_identifier(name, call)
    }
    check_spellings(labels, name, call)
    check_missing_words(labels, name, call)
  }
}

# The column of `data` that identifies groups of rows, such as domains or clusters, or periods if
# `ordered`. Blanks and declared missing codes come back as NA.
read_key <- function(data, name, call, ordered = FALSE) {
  x <- accept_column(.subset2(data, name), name, call)
  if (is_resample(data)) {
    return(x)
  }
  # A row of totals belongs to no group.
  if (anyNA(unclass(x))) check_sums(Filter(function(column) NCOL(column) == 1L, data), call)
  hint <- "If the column is right as it is, number its groups from 1."
  if (is.character(x) || is.factor(x)) {
    labels <- text_labels(x)
    check_total_labels(x, labels, name, data, call, hint)
    check_spellings(labels, name, call, hint)
    check_missing_words(labels, name, call, hint)
    # As text, "10" comes before "9". A factor's levels give their own order.
    if (ordered && is.character(x)) check_not_values(labels, length(x), FALSE, name, call, hint)
  } else if (holds_amounts(x)) {
    # A group may well be numbered 99.
    check_missing_codes(bare_values(x), name, call, if (!ordered) c(0, Inf), hint)
  }
  x
}

check_magnitude <- function(profile, name, call) {
  largest <- max(abs(profile[c("min", "max")]))
  if (is.infinite(largest)) {
    cli::cli_abort("Column {.var {name}} has infinite values (Inf).", call = call)
  }
  spread <- profile[["max"]] - profile[["min"]]
  if (largest > 1e100 || (spread > 0 && spread < 1e-100)) {
    cli::cli_abort(
      "Column {.var {name}} is too large or too small to square; change its unit.",
      call = call
    )
  }
}

check_not_identifier <- function(values, name, call) {
  named_as_id <- any(
    name == c("id", "ID", "Id", "caseid", "...1"), endsWith(name, c("_id", ".id", "_ID", ".ID")),
    startsWith(name, c("id_", "id.", "ID_", "ID."))
  )
  if (named_as_id && length(values) >= 10L && !anyDuplicated(values)) abort_identifier(name, call)
}

abort_identifier <- function(name, call) {
  cli::cli_abort(c(
    "Column {.var {name}} looks like an id: most of its values occur once.",
    i = "Leave it out, or declare it in {.arg types} if it is a variable."
  ), call = call)
}
