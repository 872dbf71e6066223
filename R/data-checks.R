# Columns that are valid R but almost surely not what the user meant. Declaring a column in
# `types` lifts each refusal but the first.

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

check_categories <- function(labels, rows, is_factor, name, call) {
  labels <- enc2utf8(labels[!is.na(labels)])
  labels <- labels[validUTF8(labels)]
  check_not_numbers(labels, is_factor, name, call)
  count <- length(labels)
  if (count >= 10L && (count == rows || count > max(20, rows / 2))) abort_identifier(name, call)
  check_spellings(labels, name, call)
}

check_not_numbers <- function(labels, is_factor, name, call) {
  numbers <- labels[grepl("^\\s*[-+]?\\p{Sc}?\\s?[.,]?\\d[\\d.,' ]*([eE][-+]?\\d+)?%?\\s*$", labels,
    perl = TRUE
  )]
  if (length(numbers) < max(3, 0.7 * length(labels))) {
    return()
  }
  # factor(year) and factor(dose) are deliberate; a decimal comma or a stray word is not.
  marked <- numbers[grepl(if (is_factor) "," else "[^0-9 ]", numbers)]
  stray <- setdiff(labels, numbers)
  if (length(marked) || (length(labels) > 10L && (!is_factor || length(stray)))) {
    cli::cli_abort(c(
      "Column {.var {name}} holds numbers as text, such as {.val {c(stray, marked, numbers)[1]}}.",
      i = "Convert it to numeric; {.fn read.csv} has {.arg dec} and {.arg na.strings} for this.",
      i = "If these are categories, say so in {.arg types}."
    ), call = call)
  }
}

check_spellings <- function(labels, name, call) {
  keys <- trimws(labels, whitespace = "[\\h\\v]")
  keys <- sub("(?<=\\pL)[.]$", "", keys, perl = TRUE)
  # Short codes such as "aA" and "Aa" may differ by case on purpose.
  keys <- ifelse(nchar(keys) > 2L, tolower(keys), keys)
  if (anyDuplicated(keys)) {
    cli::cli_abort(c(
      "Column {.var {name}} has categories that differ only in spaces, a full stop or letter case:
       {.val {labels[keys == keys[anyDuplicated(keys)]]}}.",
      i = "Merge them, or keep them apart by declaring the column in {.arg types}."
    ), call = call)
  }
}

abort_identifier <- function(name, call) {
  cli::cli_abort(c(
    "Column {.var {name}} looks like an id: most of its values occur once.",
    i = "Leave it out, or declare it in {.arg types} if it is a variable."
  ), call = call)
}
