# Completes rows that have missing cells, by stochastic EM: the nodes are fitted to the completed
# rows, and the cells are drawn again from those nodes, given all that each row has.

missing_settings <- list(
  # Completions of each row: `most`, or as few as `least` to keep to so many `rows` in all.
  most = 40L, least = 8L, rows = 3e5,
  # Completions that are drawn from one fit, and how many of them the next fit uses.
  per_fit = 4L, fitted = 1L,
  # A model and its tests use this many completions of each row.
  stacked = 8L,
  # A row whose completions all break a rule gets so many more tries.
  tries = 500L
)

# The table with each incomplete row replaced by its weighted completions.
#
# table    a list of `blueprint`, encoded `values` with NA, and `weights`. Merge a bootstrap sample's
#          copies into heavier rows first.
# plan     from model_plan()
# most     the most completions to return for each row
#
# Returns such a table without NA, in the same order, whose weights have the same sum. Its `source`
# is each row's position in `table`. A cell that is missing by design holds its column's filler,
# which decode_rows() turns back into NA. fit_nodes() takes the result, and counts each source row
# once. It draws random numbers, unless nothing is missing.
complete_rows <- function(table, plan, threads = 1L, call = caller_env(), most = Inf) {
  if (!anyNA(table$values)) {
    return(c(table, list(source = seq_len(nrow(table$values)))))
  }
  stack_completions(table, draw_completions(table, plan, threads, call), most)
}

# Returns find_gaps()'s `filled`, `rows`, `cells` and `is_idle`, and `draws`: a matrix with a row for
# each missing cell and a column for each completion.
draw_completions <- function(table, plan, threads, call) {
  gaps <- find_gaps(table, plan)
  kept <- c("filled", "rows", "cells", "is_idle", "draws")
  gaps$draws <- matrix(0, 0L, 1L)
  if (!length(gaps$rows)) {
    return(gaps[kept])
  }
  settings <- missing_settings
  count <- min(max(settings$rows / length(gaps$rows), settings$least), settings$most)
  # If no observed cell depends on a missing one, the first fit is already the last.
  is_direct <- all(gaps$is_idle[gaps$cells] == 1L)
  size <- if (is_direct) 2L * (count %/% 2L) else settings$per_fit
  sizes <- c(rep(settings$fitted, if (is_direct) 0L else warm_up_fits(gaps, plan)), rep(size, count %/% size))
  # Unknown arrows count as present, since shrinking one would move a coefficient.
  plan$doubtful <- integer(ncol(table$values))
  gaps$draws <- starting_draws(table, gaps, plan)
  steps <- vector("list", length(sizes))
  for (k in seq_along(sizes)) {
    plan$nodes <- fit_nodes(fitting_table(table, gaps, settings$fitted), plan, threads, call)
    step <- run_chains(gaps, plan, sizes[[k]], threads)
    gaps[c("scores", "draws")] <- step[c("scores", "draws")]
    steps[[k]] <- step[c("draws", "is_broken")]
  }
  steps <- utils::tail(steps, count %/% size)
  gaps[c("draws", "is_broken")] <- do.call(Map, c(list(cbind), steps))
  replace_broken(gaps, table, plan, threads, call)[kept]
}

# The values with their fillers as `filled`; the `rows` that are still incomplete, with their
# `values` and the positions of the missing `cells` among those; and what C needs of them.
find_gaps <- function(table, plan) {
  filled <- fill_skipped(table$values, plan_skips(plan, table$blueprint))
  rows <- which(is.na(rowSums(filled)))
  is_needed <- !is.na(table$values[rows, , drop = FALSE])
  is_needed[, unlist(lapply(plan$constraints, `[[`, "columns")) + 1L] <- TRUE
  inputs <- plan_inputs(plan)
  for (position in rev(seq_along(plan$order))) {
    is_needed[is_needed[, plan$order[[position]] + 1L], inputs[[position]] + 1L] <- TRUE
  }
  # Rows that need no chain go together, so that whole blocks of them skip it.
  is_missing <- is.na(filled[rows, , drop = FALSE])
  sorted <- order(rowSums(is_missing & is_needed))
  gaps_of(filled, rows[sorted], (is_missing & !is_needed)[sorted, , drop = FALSE] + 0L)
}

gaps_of <- function(filled, rows, is_idle) {
  values <- filled[rows, , drop = FALSE]
  list(
    filled = filled, rows = rows, values = values, cells = which(is.na(values)), is_idle = is_idle,
    scores = numeric(length(values)), limits = apply(filled, 2L, completion_limits)
  )
}

# The missing values may be the extreme ones, so they may pass the observed range; but not zero,
# nor an end at which several rows sit, such as the youngest age that a survey admits.
completion_limits <- function(x) {
  ends <- range(x, na.rm = TRUE)
  is_bound <- vapply(ends, function(end) sum(x == end, na.rm = TRUE) > 1L, NA)
  # Whole numbers that fit an integer go on fitting one.
  reach <- if (max(abs(ends)) < 2^31) 2^31 - 1 else 1e300
  ifelse(is_bound, ends, c(if (ends[[1L]] < 0) -reach else 0, reach))
}

# `plan` has its `nodes`.
run_chains <- function(gaps, plan, count, threads) {
  step <- .Call(C_complete, plan, gaps, as.integer(count), threads)
  step$draws <- matrix(step$values, ncol = count)[gaps$cells, , drop = FALSE]
  step
}

# Puts a row's other completions in place of those that break a rule.
replace_broken <- function(gaps, table, plan, threads, call) {
  is_broken <- gaps$is_broken | breaks_declared(gaps, table, plan, call)
  owners <- split(seq_along(gaps$cells), row(gaps$values)[gaps$cells])
  for (i in which(rowSums(is_broken) > 0L)) {
    valid <- gaps$draws[owners[[i]], !is_broken[i, ], drop = FALSE]
    if (!ncol(valid)) valid <- search_valid(gaps, i, table, plan, threads, call)
    gaps$draws[owners[[i]], ] <- valid[, rep_len(seq_len(ncol(valid)), ncol(is_broken))]
  }
  gaps
}

# A matrix of rows by completions.
breaks_declared <- function(gaps, table, plan, call) {
  count <- ncol(gaps$draws)
  is_broken <- FALSE
  if (length(plan$rules) || length(skipping_columns(table$blueprint))) {
    values <- completed_values(gaps, seq_len(count))
    answers <- table$values[rep(gaps$rows, count), , drop = FALSE]
    is_broken <- breaks_any_rule(plan$rules, table$blueprint, matrix_columns(values), call) |
      answers_skipped(table$blueprint, answers, values)
  }
  matrix(is_broken, length(gaps$rows), count)
}

# A rule that was only found in the data gives way to a row that cannot keep it.
search_valid <- function(gaps, i, table, plan, threads, call) {
  one <- gaps
  one$rows <- gaps$rows[[i]]
  one$values <- gaps$values[i, , drop = FALSE]
  one$cells <- which(is.na(one$values))
  one$is_idle <- integer(ncol(one$values))
  one$scores <- matrix(gaps$scores, length(gaps$rows))[i, ]
  step <- run_chains(one, plan, missing_settings$tries, threads)
  one$draws <- step$draws
  is_allowed <- !breaks_declared(one, table, plan, call)
  if (!any(is_allowed)) {
    cli::cli_abort(c(
      "Found no values for the missing {.var {colnames(one$values)[one$cells]}} in row
       {table$rows[one$rows] %||% one$rows} that obey the rules.",
      i = "If a rule fixes a value exactly, fill that value in first."
    ), call = call)
  }
  is_valid <- is_allowed & !step$is_broken
  one$draws[, if (any(is_valid)) is_valid else is_allowed, drop = FALSE]
}
