# A time column as numbers, and the period effects that all domains share.
#
# A mechanism's `periods` hold the sources' distinct `values` in order and in their own class; the
# `origin` and `step` that turn them into times counted in periods; and the `knots`, the times at
# which the period effects are estimated.

# With more periods than this, effects are interpolated between them.
most_knots <- 60L

# Labels such as "1990", "wave 3" and "1990-01-31" say when they are. NULL for any others.
parse_periods <- function(labels) {
  labels <- trimws(labels)
  if (all(grepl("^\\d{4}-\\d\\d-\\d\\d$", labels))) {
    numbers <- as.double(as.Date(labels, optional = TRUE))
  } else {
    stems <- sub("-?[0-9.]+$", "", labels)
    if (any(stems != stems[[1L]])) {
      return(NULL)
    }
    digits <- substring(labels, nchar(stems) + 1L)
    numbers <- suppressWarnings(
      as.double(if (nzchar(stems[[1L]])) sub("^-", "", digits) else digits)
    )
  }
  if (!anyNA(numbers)) numbers
}

# `known` is the sources' column, whose levels place labels that do not say when they are.
period_numbers <- function(x, known, name, call) {
  if (anyNA(x)) cli::cli_abort("{.var {name}} has missing periods (NA).", call = call)
  if (!length(x)) {
    return(numeric())
  }
  check_period_unit(x, known, name, call)
  by_level <- is.factor(known) && is.null(parse_periods(levels(known)))
  numbers <- if (by_level) {
    later <- levels(x)[seq_along(levels(x)) > max(0L, which(levels(x) %in% levels(known)))]
    match(as.character(x), c(levels(known), later))
  } else if (is_categorical(x)) {
    labels <- unique(as.character(x))
    parse_periods(labels)[match(x, labels)]
  } else {
    as.double(bare_values(x))
  }
  if (!length(numbers) || !all(is.finite(numbers))) {
    cli::cli_abort(call = call, c(
      "Cannot tell when the periods in {.var {name}} are.",
      i = "Give them as finite numbers, as dates, or as a factor with every period in order."
    ))
  }
  numbers
}

check_period_unit <- function(x, known, name, call) {
  units <- c(describe_unit(x), describe_unit(known))
  if (is.logical(x) || units[[1L]] != units[[2L]] && !"categories" %in% units) {
    cli::cli_abort(call = call, c(
      "{.var {name}} holds {units[[1L]]}, which cannot be matched to periods.",
      i = if (!is.logical(known)) "The sources' periods are {units[[2L]]}."
    ))
  }
}

learn_periods <- function(x, domains, name, call) {
  numbers <- period_numbers(x, x, name, call)
  sorted <- order(domains, numbers)
  gaps <- diff(numbers[sorted])[diff(domains[sorted]) == 0L]
  if (!any(gaps > 0)) {
    cli::cli_abort("No domain has more than one period of {.var {name}}.", call = call)
  }
  distinct <- sort(unique(numbers))
  periods <- list(
    values = slice_column(x, match(distinct, numbers)), origin = distinct[[1L]],
    step = stats::median(gaps[gaps > 0])
  )
  kept <- round(seq(1, length(distinct), length.out = min(length(distinct), most_knots)))
  c(periods, list(knots = (distinct[kept] - periods$origin) / periods$step))
}

period_times <- function(x, periods, name, call) {
  (period_numbers(x, periods$values, name, call) - periods$origin) / periods$step
}

# Time as a term: from -1 at the sources' first period to 1 at their last.
trend_term <- function(times, knots) {
  2 * times / knots[[length(knots)]] - 1
}

# One column of the `real` rows' periods and then those `at`, in the class of the real ones.
join_periods <- function(real, at, periods, name, call) {
  numbers <- c(
    period_numbers(real, periods$values, name, call), period_numbers(at, periods$values, name, call)
  )
  if (!is_categorical(real)) {
    whole <- is.integer(real) && all(numbers == round(numbers))
    return(restore_column(if (whole) as.integer(numbers) else numbers, real))
  }
  labels <- c(as.character(real), as.character(at))[match(numbers, numbers)]
  if (is.character(real)) {
    return(labels)
  }
  factor(labels, union(levels(real), labels[order(numbers)]), ordered = is.ordered(real))
}

# A matrix that says whether one column is another's value, or change, up to three periods away.
# Ranks find that on any scale, and the first rows suffice.
find_lags <- function(sources) {
  d <- ncol(sources$values)
  lags <- matrix(FALSE, d, d)
  rows <- seq_len(min(length(sources$times), 1000L))
  keys <- match(sources$times, sort(unique(sources$times)))[rows]
  keys <- keys + (length(sources$times) + 3) * sources$domains[rows]
  misfit <- function(x, y) {
    ranks <- lapply(list(x, y), function(x) apply(x, 2L, rank, na.last = "keep"))
    1 - suppressWarnings(stats::cor(ranks[[1L]], ranks[[2L]], use = "pairwise.complete.obs"))
  }
  for (lag in 1:3) {
    earlier <- match(keys - lag, keys)
    if (d == 1L || sum(!is.na(earlier)) < 10L) next
    now <- sources$values[which(!is.na(earlier)), ]
    then <- sources$values[earlier[!is.na(earlier)], ]
    closest <- pmin(misfit(now, then), misfit(then, now - then), na.rm = TRUE)
    # Columns that merely rise together are as close in the same period.
    lags[which(closest < 0.002 & closest < 0.02 * misfit(now, now) - 1e-12)] <- TRUE
  }
  lags | t(lags)
}
