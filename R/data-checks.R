# The one check for columns that are valid R but almost surely not what the user meant.
#
# It never alters. Declaring a column in `types` lifts every refusal but that of its magnitude.
# Bootstrap samples and folds are left to the check of their whole table, and new rows to that of
# the rows that the model was learned from.

is_resample <- function(data) {
  has_copy_marks(data) || isTRUE(getOption("causalaug.in_fold"))
}

# Holds until the caller returns. A fold cannot carry a sample's marks, which change how it is used.
local_fold <- function(frame = caller_env()) {
  rlang::local_options(causalaug.in_fold = TRUE, .frame = frame)
}

check_column <- function(x, name, call) {
  if (holds_amounts(x)) {
    check_missing_codes(bare_values(x), name, call)
  } else if (is.character(x) || is.factor(x)) {
    labels <- text_labels(x)
    if (!is.ordered(x)) {
      check_not_values(labels, length(x), is.factor(x), name, call)
      if (is_many(length(labels), length(x))) check_many_labels(x, labels, name, call)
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
    check_missing_codes(bare_values(x), name, call, low_only = !ordered, hint)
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

is_named_as_id <- function(name) {
  any(
    name == c("id", "ID", "Id", "caseid", "...1"), endsWith(name, c("_id", ".id", "_ID", ".ID")),
    startsWith(name, c("id_", "id.", "ID_", "ID."))
  )
}

check_not_identifier <- function(values, name, call) {
  if (is_named_as_id(name) && length(values) >= 10L && !anyDuplicated(values)) {
    report_identifier(name, -Inf, call)
  }
}

# A small sample of schools or states also has most of its labels once. A factor may say how many
# there are, which are doubled since rows are not put back. Labels that number the rows are sure.
check_many_labels <- function(x, labels, name, call) {
  numbers <- sort(as.numeric(gsub("\\D", "", labels, perl = TRUE)), na.last = TRUE)
  is_serial <- length(labels) == length(x) && isTRUE(all(diff(numbers) == 1))
  kinds <- min(limits$levels, if (nlevels(x) > length(labels)) 2L * nlevels(x))
  chance <- if (is_serial || is_named_as_id(name) && length(labels) == length(x)) {
    -Inf
  } else {
    distinct_chance(length(labels), length(x), kinds)
  }
  report_identifier(name, min(chance, log(suspicion_chances[["mention"]] / 2)), call)
}

report_identifier <- function(name, chance, call) {
  report_suspicion(c(
    "Column {.var {name}} looks like an id: most of its values occur once.",
    i = "Leave it out, or declare it in {.arg types} if it is a variable."
  ), chance, call)
}
