# What is compared with what, and among whom.

# Returns the `settings` of the treatment, of which the first is the baseline; a label for each of
# the others; the `unit` that differences are divided by; and for a curve, its `doses`.
read_contrast <- function(model, treatment, from, to, call) {
  column <- model$blueprint[[treatment]]
  read <- function(value) read_setting(value, treatment, model$blueprint, treatment, call)
  is_number <- is.null(column$levels)
  if (is_number && is.null(to)) {
    if (!is.null(from)) cli::cli_abort("{.arg from} needs {.arg to} as well.", call = call)
    return(unit_contrast(model$data$values[, treatment], treatment, column))
  }
  levels <- if (!is_number) Map(fixed_setting, seq_along(column$levels) - 1, level_labels(column))
  base <- if (is_number) shift_setting(treatment, 0) else levels[[1L]]
  if (!is.null(from)) base <- read(from)
  others <- if (is.null(to)) {
    Filter(function(level) !identical(level$code, base$code), levels)
  } else if (rlang::is_formula(to)) {
    list(read(to))
  } else {
    lapply(seq_along(to), function(k) read(to[[k]]))
  }
  if (!length(others)) abort_argument(to, "at least one value", "to", call)
  is_curve <- all(is_number, length(others) > 2L, vapply(others, `[[`, NA, "is_fixed"))
  labels <- paste(vapply(others, `[[`, "", "label"), "vs", base$label)
  list(
    settings = c(list(base), others), unit = 1, labels = labels,
    doses = if (is_curve) rlang::set_names(vapply(others, `[[`, 0, "code"), labels)
  )
}

shift_setting <- function(name, step) {
  list(
    label = if (step == 0) "as observed" else paste(name, "+", format_count(step)),
    is_fixed = FALSE, values = function(columns) columns[[name]] + step
  )
}

# The effect per unit, as a regression's slope is. One unit might leave the data, or be too short
# to meet a threshold. So it is measured over a round step of about half a standard deviation, or a
# shorter one if that leaves the data.
unit_contrast <- function(x, name, column) {
  step <- 10^round(log10(stats::sd(x, na.rm = TRUE) / 2))
  if (mean(x + step > column$range[[2L]], na.rm = TRUE) > tolerated_outside) step <- step / 10
  if (column$whole) step <- max(step, 1)
  raised <- shift_setting(name, step)
  list(
    settings = list(shift_setting(name, 0), raised), unit = step,
    labels = if (step == 1) "1 more" else paste("per unit, over", format_count(step), "more")
  )
}

# Returns the scenarios as `pairs` of settings, counted from zero, and for each `effect` and
# `contrast` the scenarios whose means are `added` and `taken`.
plan_scenarios <- function(labels, has_mediator) {
  k <- seq_along(labels)
  whole <- k + 1L
  direct <- whole + length(k)
  base <- rep(1L, length(k))
  parts <- if (has_mediator) c("total", "direct", "indirect") else "total"
  kept <- seq_len(length(parts) * length(k))
  list(
    pairs = c(0L, 0L, rbind(k, k), if (has_mediator) rbind(k, 0L)),
    effect = rep(parts, each = length(k)), contrast = rep(labels, length(parts)),
    added = c(whole, direct, whole)[kept], taken = c(base, base, direct)[kept]
  )
}

# A number with more values than this is cut into thirds.
most_number_groups <- 6L

# Returns the groups' `labels`, and the `cuts` between them on the encoded column.
read_groups <- function(model, by) {
  column <- model$blueprint[[by]]
  x <- model$data$values[, by]
  values <- sort(unique(x))
  show <- function(codes) format(decode_column(column, codes), digits = 3L, trim = TRUE)
  if (!is.null(column$levels) || length(values) <= most_number_groups) {
    shown <- if (is.null(column$levels)) show(values) else level_labels(column)[values + 1]
    return(list(cuts = values[-length(values)], labels = paste(by, "=", shown)))
  }
  cuts <- unique(stats::quantile(x, 1:2 / 3, na.rm = TRUE, names = FALSE, type = 1L))
  cuts <- unique(pmin(cuts, values[[length(values) - 1L]]))
  ends <- show(cuts)
  list(cuts = cuts, labels = c(
    paste(by, "<=", ends[[1L]]),
    if (length(cuts) > 1L) paste(ends[[1L]], "<", by, "<=", ends[[2L]]),
    paste(by, ">", ends[[length(ends)]])
  ))
}
