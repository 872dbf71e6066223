# Synthetic rows from a mechanism's chains of regressions.

# Like draw_from_flow(), with the synthetic rows' `periods` too.
draw_from_chains <- function(mechanism, table, at, settings, call) {
  unknown <- Filter(function(j) all(is.na(table$values[, j])), fixed_columns(mechanism))
  if (length(unknown)) {
    cli::cli_abort(
      "{.arg data} must give the domain's {.var {mechanism$columns[unknown]}} in at least one row.",
      call = call
    )
  }
  at <- choose_periods(at, table, mechanism, call)
  times <- if (is.null(at)) 0 else period_times(at, mechanism$periods, "at", call)
  chains <- mechanism$chains
  # By default every chain gives every period the same number of rows.
  round <- length(times) * length(chains)
  size <- settings$size %||% (round * ceiling(sampled_size(nrow(table$values)) / round))
  check_output_size(size, length(mechanism$columns), call)
  # A replicate draws its pull from the prior, and two draws would average out.
  if (settings$replicate) chains <- sample(chains, 1L)
  target <- code_target(table, mechanism)
  chains <- lapply(chains, adapt_chain, target, mechanism, settings$replicate)
  real <- if (anyNA(table$values)) complete_target(table, chains, mechanism) else table
  turn <- rep_len(seq_along(times), size)
  share <- ceiling(seq_len(size) * length(chains) / size)
  columns <- lapply(seq_along(chains), function(k) {
    draw_chain(chains[[k]], mechanism, table, times[turn[share == k]], call)
  })
  list(
    columns = stack_columns(c(list(matrix_columns(unname(real$values))), columns)), real = real,
    chained = TRUE, periods = if (!is.null(at)) slice_column(at, turn),
    rules = describe_mechanism_rules(mechanism),
    notes = c(
      if (!is.null(at)) sprintf("The synthetic rows stand for %d periods.", length(unique(times))),
      graph_notes(NULL, list(blueprint = mechanism$blueprint, values = table$values))
    )
  )
}

choose_periods <- function(at, table, mechanism, call) {
  if (!is.null(at) && (!is.atomic(at) || !length(at))) {
    abort_argument(at, "a vector of periods", "at", call)
  }
  periods <- mechanism$periods
  if (!is.null(periods)) {
    at %||% unique(join_periods(table$periods, periods$values, periods, mechanism$time, call))
  }
}

# A list of encoded columns, with a row for each of the `times`. One that breaks a rule is drawn
# again.
draw_chain <- function(chain, mechanism, table, times, call) {
  blank <- matrix(NA_real_, 1L, length(mechanism$columns))
  blank <- fill_fixed(blank, table$values, mechanism)
  draw <- function(times) {
    rows <- code_rows(blank[rep(1L, length(times)), , drop = FALSE], times, mechanism)
    run_chain(chain, rows, mechanism, table$blueprint[mechanism$columns])
  }
  if (!length(times)) {
    return(matrix_columns(blank[0L, , drop = FALSE]))
  }
  made <- draw(times)
  wanted <- which(made$is_broken)
  for (round in 1:12) {
    if (!length(wanted)) {
      return(made$columns)
    }
    again <- rep(wanted, min(2^round, ceiling(1e5 / length(wanted))))
    more <- draw(times[again])
    valid <- which(!more$is_broken)
    made$columns <- Map(
      function(x, new) replace(x, again[valid], new[valid]), made$columns, more$columns
    )
    wanted <- setdiff(wanted, again[valid])
  }
  cli::cli_abort(call = call, c(
    "Too few synthetic rows obey the sources' rules.",
    i = "Print the mechanism to see them, and leave out a column that they tie to others."
  ))
}

sampled_size <- function(rows) {
  min(max(4000, 25 * rows), 1e5)
}
