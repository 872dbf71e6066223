# Rows that a spreadsheet or a published table adds to sum up the others.

# Published totals are rounded apart from their parts.
total_tolerance <- 0.005

# "Total" or "North total", in a few languages.
total_pattern <- paste0(
  "(?i)^\\W*+(?:(?:.*\\h)?(?:sub-?)?totals?|totals?\\h*+[(:].*|totale|totaal|sum|summe|gesamt|",
  "insgesamt|overall|mean|\u5408\u8ba1|\u5408\u8a08|\u603b\u8ba1)[\\h:.*]*+$"
)

# `frame` holds the columns in use, but any column of `data` that is not `declared` may name a row.
check_no_totals <- function(frame, data, declared, call) {
  if (!length(frame)) {
    return()
  }
  check_sums(frame, call)
  for (j in which(!names(data) %in% declared)) {
    x <- .subset2(data, j)
    if (!is.character(x) && !is.factor(x)) next
    name <- names(data)[[j]]
    ends <- bare_values(x)[c(1L, length(x))]
    labels <- if (name %in% names(frame)) x else restore_column(ends, x)
    check_total_labels(x, text_labels(labels), name, data, call)
  }
}

# A row that is the sum of the others in some columns.
check_sums <- function(frame, call) {
  amounts <- unclass(frame)[vapply(frame, holds_amounts, NA)]
  found <- lapply(amounts, function(x) find_sum(bare_values(x)))
  found <- found[lengths(found) > 0L]
  if (!length(found)) {
    return()
  }
  rows <- vapply(found, `[[`, 0L, "row")
  chances <- vapply(found, `[[`, 0, "chance")
  # A row that is large in one column tends to be so in others, which therefore count for half.
  joint <- vapply(rows, function(row) sum(chances[rows == row], min(chances[rows == row])) / 2, 0)
  best <- order(joint, chances)[[1L]]
  row <- rows[[best]]
  # Totals seldom stand among the other rows, or beside an ordinary value.
  is_ordinary <- function(x) isTRUE(abs(sum(x, 0, na.rm = TRUE) / x[[row]] - 2) > total_tolerance)
  doubts <- (!row %in% c(1L, length(amounts[[1L]]))) +
    any(vapply(lapply(amounts, bare_values), is_ordinary, NA))
  reason <- sprintf("it is the sum of the other rows in `%s`", names(rows)[[best]])
  report_totals(row, reason, joint[[best]] + log(10) * doubts, call)
}

# The `row` that holds the sum of the others, with the log of the `chance` that an honest value
# comes as near to it; or NULL.
find_sum <- function(values) {
  sum <- sum(values, 0, na.rm = TRUE)
  row <- if (isTRUE(sum < 0)) which.min(values) else which.max(values)
  total <- as.double(values[row])
  if (!isTRUE(abs(sum / total - 2) <= total_tolerance)) {
    return(NULL)
  }
  others <- sign(total) * values[-row]
  if (abs(total) <= 2 * max(abs(others), na.rm = TRUE)) {
    return(NULL)
  }
  rest <- sort(unique(others), decreasing = TRUE)
  unit <- recorded_unit(c(total, utils::head(rest, 20L)))
  chance <- outlier_chance(abs(total), 1L, rest, tabulate(match(others, rest)), unit)
  list(row = unname(row), chance = min(chance + log1p(2 * abs(sum - 2 * total) / unit), 0))
}

# "Total" is also an ordinary category, so its rows must add up the others, or be the first or the
# last row alone.
check_total_labels <- function(x, labels, name, data, call, hint = declare_hint) {
  labels <- labels[grepl(total_pattern, labels, perl = TRUE)]
  if (!length(labels)) {
    return()
  }
  rows <- which(as.character(if (is.factor(x)) x else bare_values(x)) %in% labels)
  alone <- length(rows) == 1L && rows %in% c(1L, length(x)) && length(x) > 2L
  if (alone || 3L * length(rows) <= length(x) && any(vapply(data, adds_up, NA, rows))) {
    report_totals(rows, sprintf('`%s` says "%s"', name, labels[[1L]]), -Inf, call, hint)
  }
}

adds_up <- function(column, rows) {
  if (!holds_amounts(column) || NCOL(column) != 1L) {
    return(FALSE)
  }
  column <- bare_values(column)
  ratio <- sum(column[rows], 0, na.rm = TRUE) / sum(column[-rows], 0, na.rm = TRUE)
  # Subtotals and a grand total together count each row twice.
  isTRUE(min(abs(ratio / 1:2 - 1)) <= total_tolerance)
}

report_totals <- function(rows, reason, chance, call, hint = declare_hint) {
  report_suspicion(c(
    "{cli::qty(length(rows))}Row{?s} {as.character(utils::head(rows, 5L))} of {.arg data}
     {cli::qty(length(rows))}look{?s/} like {?a row/rows} of totals: {reason}.",
    i = "Remove totals, which are no observations.", i = hint
  ), chance, call)
}
