# What is compared with what, and among whom.

# Returns the `settings` of the treatment, of which the first is the baseline; a label for each of
# the others; whether the effect `is_per_unit`; for a curve, its `doses`; the user's `formulas`; and
# the rows that the effect is `on`.
read_contrast <- function(model, treatment, from, to, on, call) {
  column <- model$blueprint[[treatment]]
  contrast <- if (is.null(column$levels) && is.null(to)) {
    if (!is.null(from)) cli::cli_abort("{.arg from} needs {.arg to} as well.", call = call)
    unit_contrast(model$data$values[, treatment], treatment, column)
  } else {
    stated_contrast(model, treatment, from, to, call)
  }
  if (on != "all" && !contrast$settings[[1L]]$is_fixed) {
    cli::cli_abort(c(
      "{.code on = \"{on}\"} needs to know which value of {.var {treatment}} is no treatment.",
      i = "Give that value as {.arg from}."
    ), call = call)
  }
  c(contrast, list(on = on, formulas = Filter(rlang::is_formula, c(from, to))))
}

stated_contrast <- function(model, treatment, from, to, call) {
  column <- model$blueprint[[treatment]]
  read <- function(value) read_setting(value, treatment, model$blueprint, treatment, call)
  is_number <- is.null(column$levels)
  levels <- if (!is_number) Map(fixed_setting, seq_along(column$levels) - 1, level_labels(column))
  base <- if (is_number) own_setting(treatment) else levels[[1L]]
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
    settings = c(list(base), others), is_per_unit = FALSE, labels = labels,
    doses = if (is_curve) rlang::set_names(vapply(others, `[[`, 0, "code"), labels)
  )
}

own_setting <- function(name) {
  list(label = "as observed", is_fixed = FALSE, values = function(columns) columns[[name]])
}

# The effect per unit, as a regression's slope is. One unit might be too short to meet a threshold,
# so it is measured over a round step of about half a standard deviation. No row passes the greatest
# observed value, and the effect is divided by the mean step that the rows do take.
unit_contrast <- function(x, name, column) {
  step <- 10^round(log10(stats::sd(x, na.rm = TRUE) / 2))
  if (column$whole) step <- max(step, 1)
  raised <- list(
    label = paste(name, "+", format_count(step)), is_fixed = FALSE,
    values = raise_within(name, step, column$range[[2L]])
  )
  list(
    settings = list(own_setting(name), raised), is_per_unit = TRUE,
    labels = if (step == 1) "1 more" else paste("per unit, over", format_count(step), "more")
  )
}

raise_within <- function(name, step, highest) {
  function(columns) pmax(pmin(columns[[name]] + step, highest), columns[[name]])
}

# Returns the scenarios as `pairs` of settings, for the direct and for the mediated paths, and for
# each `effect` and `contrast` the scenarios whose means are `added` and `taken`.
plan_scenarios <- function(labels, has_mediator) {
  whole <- seq_along(labels) + 1L
  direct <- whole + length(labels)
  base <- rep(1L, length(labels))
  parts <- if (has_mediator) c("total", "direct", "indirect") else "total"
  kept <- seq_len(length(parts) * length(labels))
  list(
    pairs = c(Map(c, c(1L, whole), c(1L, whole)), if (has_mediator) Map(c, whole, 1L)),
    effect = rep(parts, each = length(labels)), contrast = rep(labels, length(parts)),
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
