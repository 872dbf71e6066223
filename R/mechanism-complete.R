# Completes a domain's rows that have missing cells, by likelihood weighting: each chain draws a
# row's missing cells many times, and each draw counts as far as it explains the row's other cells.

completion_settings <- list(
  # Draws of each row from each chain; rows completed at once; and completions kept of a real row.
  draws = 128L, block = 256L, kept = 16L
)

# Applies `use(values, times, weights)` to the draws of each block of rows, and stacks the matrices
# that it returns. `weights` has a row for each row of the block and sums to one along it; the draws
# are in the order of its cells. No random number is drawn.
map_completions <- function(values, times, chains, mechanism, blueprint, use) {
  count <- completion_settings$draws
  blocks <- split(seq_len(nrow(values)), (seq_len(nrow(values)) - 1L) %/% completion_settings$block)
  report <- progress_reporter("Completing rows")
  do.call(rbind, lapply(unname(blocks), function(block) {
    report(block[[1L]] / nrow(values))
    again <- rep(block, each = count)
    rows <- c(code_rows(values[again, , drop = FALSE], times[again], mechanism), repeats = count)
    runs <- lapply(chains, run_chain, rows, mechanism, blueprint)
    weights <- do.call(cbind, lapply(runs, function(run) {
      logs <- t(matrix(run$log_density - 1e4 * run$is_broken, count))
      proportions(exp(logs - logs[cbind(seq_along(block), max.col(logs, "first"))]), 1L)
    }))
    by_draw <- c(t(matrix(seq_along(again), count)))
    drawn <- lapply(runs, function(run) do.call(cbind, run$columns)[by_draw, , drop = FALSE])
    use(do.call(rbind, drawn), rep(times[block], ncol(weights)), weights / length(chains))
  }))
}

# The target's table with each incomplete row replaced by completions that share its weight.
complete_target <- function(table, chains, mechanism) {
  values <- fill_fixed(table$values, table$values, mechanism)
  gaps <- which(is.na(rowSums(values)))
  kept <- completion_settings$kept
  chances <- (seq_len(kept) - stats::runif(1L)) / kept
  drawn <- map_completions(
    values[gaps, , drop = FALSE], table$times[gaps], chains, mechanism,
    table$blueprint[mechanism$columns], function(values, times, weights) {
      rows <- seq_len(nrow(weights))
      chosen <- lapply(rows, function(i) {
        i + length(rows) * findInterval(chances, cumsum(weights[i, -ncol(weights)]))
      })
      values[unlist(chosen), , drop = FALSE]
    }
  )
  whole <- setdiff(seq_len(nrow(values)), gaps)
  source <- c(whole, rep(gaps, each = kept))
  completed <- merge_equal_completions(list(
    values = rbind(values[whole, , drop = FALSE], drawn), source = source,
    weights = table$weights[source] / ifelse(source %in% gaps, kept, 1)
  ))
  fields <- c("values", "weights")
  replace(take_target(table, completed$source), fields, completed[fields])
}

# A column that is fixed within a domain has the same value in all the rows that are `known`.
fill_fixed <- function(values, known, mechanism) {
  for (j in fixed_columns(mechanism)) {
    values[is.na(values[, j]), j] <- known[!is.na(known[, j]), j][1L]
  }
  values
}
