# Text that is not the categories it seems: two spellings of one, numbers, dates, or a missing code.

check_spellings <- function(labels, name, call, hint = declare_hint) {
  twins <- find_twins(labels)
  if (length(twins)) {
    cli::cli_abort(c(
      "Column {.var {name}} has labels that differ only in spaces, letter case, a full stop, markup
       or Unicode form:",
      x = "{gsub(' ', '\u00a0', twins)}",
      i = "Merge them, as {.fn trimws}, {.fn tolower} or {.fn utf8::utf8_normalize} may do.",
      i = hint
    ), call = call)
  }
}

value_patterns <- local({
  sign <- "[-+\u2212]?\\h?"
  digits <- "[.,]?\\p{Nd}[\\p{Nd}.,'\u2019\\h]*+([eE][-+]?\\d+)?"
  number <- paste0(sign, "\\p{Sc}?", sign, digits)
  month <- "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
  clock <- "\\d{1,2}:\\d\\d(:\\d\\d([.]\\d+)?)?\\h?([ap]m)?"
  day <- "\\d{1,2}(st|nd|rd|th|[.])?"
  dates <- c(
    "\\d{4}([-/.])\\d{1,2}\\g{-1}\\d{1,2}", "\\d{1,2}([-/.])\\h?\\d{1,2}\\g{-1}\\h?(\\d\\d){1,2}",
    "(19|20)\\d\\d[-/](0[1-9]|1[0-2])", "(0?[1-9]|1[0-2])/(19|20)\\d\\d",
    "\\d{4}\u5e74\\d{1,2}\u6708(\\d{1,2}\u65e5)?",
    sprintf("%s[-\\h/]?\\pL{3,9}[.]?[-\\h/]?\\d{4}", day),
    sprintf("%s[-\\h/]?%s([-\\h/,]*\\d\\d)?", day, month),
    sprintf("%s[-\\h]+(%s,?\\h+)?(\\d\\d){1,2}", month, day)
  )
  list(
    number = sprintf("^\\h*['(]?%s(%%|\\p{Sc}|-)?[)]?\\h*$", number),
    # Such as "12 kg", "USD 40" or "<5".
    measure = sprintf("^\\h*([A-Z]{3}\\h|[<>~\u2264\u2265]=?)?%s[\\pL\\p{So}/*\\h]{0,8}$", number),
    date = sprintf(
      "(?i)^\\h*((\\pL{3,9},?\\h)?(%s)([T\\h,]+%s\\h?([a-z]{1,4}|[-+][\\d:]{2,5})?)?|%s)\\h*$",
      paste(dates, collapse = "|"), clock, clock
    )
  )
})

missing_words <- c(
  "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NULL", "null",
  "\\N", ".", "..", "?", "-", "--", "\u2013", "\u2014", "#DIV/0!", "#VALUE!", "#NULL!", "#REF!",
  "-9", "-99", "-999", "-9999"
)

# Too many labels for categories.
is_many <- function(count, rows) {
  count >= 10L && (count == rows || count > max(20, rows / 2))
}

check_not_values <- function(labels, rows, is_factor, name, call, hint = declare_hint) {
  words <- labels[!labels %in% missing_words]
  needed <- max(3, 0.7 * length(words))
  if (sum(grepl("\\p{Nd}", words, perl = TRUE)) < needed) {
    return()
  }
  matching <- function(kind) words[grepl(value_patterns[[kind]], words, perl = TRUE)]
  # factor(year) and factor(dose) are deliberate, as is a factor of a few survey dates.
  dates <- matching("date")
  if (length(dates) >= needed && (!is_factor || length(words) > 10L)) {
    cli::cli_abort(c(
      "Column {.var {name}} holds dates or times as text, such as {.val {dates[[1L]]}}.",
      i = "Convert it with {.fn as.Date} or {.fn as.POSIXct}, giving its {.arg format}.",
      i = hint
    ), call = call)
  }
  numbers <- matching("number")
  if (length(numbers) < needed) {
    numbers <- if (is_many(length(words), rows) || !is_factor) matching("measure")
    suspect <- length(numbers) >= max(needed, 11L)
  } else {
    suspect <- are_quantities(numbers, labels, is_factor)
  }
  if (suspect) {
    # The labels that kept the column from being read as numbers come first.
    labels <- c(setdiff(labels, numbers), grep("[^-0-9.]", numbers, value = TRUE), numbers)
    cli::cli_abort(c(
      "Column {.var {name}} holds numbers as text, such as {.val {labels[[1L]]}}.",
      i = "Convert it to numeric; {.fn read.csv} has {.arg dec} and {.arg na.strings} for this.",
      i = hint
    ), call = call)
  }
}

# Whether labels that are mostly `numbers` measure something, or only name categories.
are_quantities <- function(numbers, labels, is_factor) {
  stray <- setdiff(labels, numbers)
  if (is_factor) {
    marked <- grepl("[,\\p{Sc}()]", numbers, perl = TRUE)
    return(any(marked) || length(labels) > 10L && length(stray) > 0L)
  }
  # Codes have leading zeros, and a short scale may end in "3 or more".
  length(labels) > 10L || any(grepl("[^0-9 ]", numbers)) ||
    all(stray %in% missing_words) && !any(grepl("^0[0-9]", numbers))
}

check_missing_words <- function(labels, name, call, hint = declare_hint) {
  found <- labels[labels %in% missing_words]
  if (!length(found)) {
    return()
  }
  # Namibia among countries, a minus beside a plus, and -9 among numbers are categories.
  others <- setdiff(labels, found)
  if (all(grepl("^[A-Z]{2,5}$", others))) found <- setdiff(found, "NA")
  if (any(grepl("^[+]+$", others))) found <- setdiff(found, c("-", "--"))
  if (any(grepl("^-[0-9]", others))) found <- grep("^-9", found, value = TRUE, invert = TRUE)
  if (length(found)) {
    cli::cli_abort(c(
      "Column {.var {name}} has the label {.val {found[[1L]]}}, which looks like a code for a
       missing value.",
      i = "Replace it by {.code NA}; {.fn read.csv} has {.arg na.strings} for this.",
      i = hint
    ), call = call)
  }
}
