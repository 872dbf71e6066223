# Numbers such as -8 and 999 that stand for "no answer", though nothing declares it.
#
# A value is taken for a code only if surveys use it as one, it lies at an end of the column, and it
# stands apart from the other values. One among them, or right beside them, cannot be told.
# Honest values do all that by chance too, and that chance decides between a refusal and a message.

long_codes <- local({
  powers <- 10^(2:9)
  ones <- (powers - 1) / 9
  codes <- c(outer(powers, 1:4, "-"), 7 * ones, 8 * ones, 99.9, 99.99, 999.9, 999.99, 9999.9)
  c(codes, -codes)
})
short_codes <- c(-9:-1, 8, 9)

# How far codes must stand off, as their count times their gap over the width of the five nearest
# values. A lone value that far out may still be an outlier, so it needs more.
code_distance <- c(lone = 6, repeated = 4)

# With `low_only`, no positive value is suspected.
check_missing_codes <- function(values, name, call, low_only = FALSE, hint = declare_hint) {
  ends <- c(min(values, Inf, na.rm = TRUE), max(values, -Inf, na.rm = TRUE))
  suspect <- (ends %in% long_codes | ends %in% short_codes) & (!low_only | ends < 0)
  if (!any(suspect) || any(is.infinite(ends))) {
    return()
  }
  distinct <- sort(unique(values), method = "radix")
  counts <- tabulate(match(values, distinct), length(distinct))
  found <- c(
    if (suspect[[1L]]) outer_codes(distinct, counts),
    if (suspect[[2L]]) outer_codes(rev(distinct), rev(counts))
  )
  if (length(found)) {
    chances <- vapply(found, `[[`, 0, "chance")
    # A refusal names all that are beyond chance, the longest set first.
    codes <- found[[which.min(pmax(chances, log(suspicion_chances[["refuse"]]) - 1))]]$codes
    report_suspicion(c(
      "Column {.var {name}} has {format_count(sort(codes))} in {sum(values %in% codes)} row{?s},
       which looks like a code for a missing value.",
      i = paste0("Its other values run", describe_span(setdiff(distinct, codes)), "."),
      i = "Replace the code by {.code NA}.", i = hint
    ), min(chances), call)
  }
}

describe_span <- function(values) {
  describe_range(signif(min(values), 6L), signif(max(values), 6L))
}

# Each set of `codes` at the start of `distinct`, which runs from one end of the column to the
# other, with the log of its `chance` if they are values.
outer_codes <- function(distinct, counts) {
  leading <- match(FALSE, c(distinct %in% c(long_codes, short_codes), FALSE)) - 1L
  found <- lapply(rev(seq_len(max(min(leading, length(distinct) - 2L), 0L))), function(last) {
    first <- seq_len(last)
    codes <- distinct[first]
    if (stand_apart(codes, sum(counts[first]), distinct[-first], counts[-first])) {
      chance <- max(
        outlier_chance(codes, counts[first], distinct[-first], counts[-first]),
        hole_chance(distinct, counts, last)
      )
      odds <- code_odds(codes, sum(counts[first]), distinct[-first])
      list(codes = codes, chance = chance - log(odds))
    }
  })
  found[lengths(found) > 0L]
}

# How readily surveys use these codes, beside the chance that allows a refusal.
code_odds <- function(codes, rows, rest) {
  is_usual <- codes %in% c(-9:-7, -1, 9)
  is_best <- abs(codes) %in% (10^(2:9) - 1) | codes == -9
  odds <- ifelse(is_best, if (rows > 1L || codes[[1L]] < 0) 300 else 30, ifelse(is_usual, 3, 0.01))
  further <- ifelse(is_best | is_usual, 0.1, 0.003)[-which.max(odds)]
  # One stray value is no rarity, and percentages and correlations reach these values by right.
  is_stray <- rows == 1L && !codes %in% c(-99, -9:-7, -1) && abs(codes) < 100
  is_percent <- all(codes > 0 & codes < 100) && max(rest) > 50
  is_correlation <- all(abs(c(codes, rest)) <= 1)
  max(odds) * prod(further, c(0.1, 0.01, 1e-6)[c(is_stray, is_percent, is_correlation)])
}

# `rows` hold the `codes`. `rest` and its `counts` start with the value that is nearest to them.
stand_apart <- function(codes, rows, rest, counts) {
  nearest <- codes[[length(codes)]]
  gap <- abs(nearest - rest[[1L]])
  steps <- abs(diff(utils::head(rest, 5L)))
  if (nearest < 0 && min(rest) >= 0) {
    # The only negative values need less: a gap, ties, or a scale too coarse to hit one by chance.
    marked <- any(gap > 2 * sum(steps), rows >= 3L, nearest %in% long_codes, mean(steps) > 20)
    return(marked && !extend_scale(codes, rest, gap, steps))
  }
  needed <- code_distance[[if (rows == 1L) "lone" else "repeated"]]
  far <- gap > 1.5 * max(steps) && rows * gap > needed * sum(steps)
  far && (nearest %in% c(long_codes, -9:-7) || nearest > max(rest) && is_short_scale(rest, counts))
}

# Whether negative values go on with the others: -1, 0, 1, or -1, 0, 2, 4, or -2, -1, 1, 2.
extend_scale <- function(negative, rest, gap, steps) {
  any(abs(steps - gap) < 1e-6 * gap) || setequal(-negative, rest[rest > 0]) ||
    length(rest) <= 20L && gap >= min(steps) / 2 && gap <= max(steps)
}

# Answers such as 1 to 5, from the top down. The top of a count, unlike a scale's, is rare.
is_short_scale <- function(values, counts) {
  values[[1L]] <= 6 && min(values) %in% 0:1 && all(diff(values) == -1) &&
    counts[[1L]] >= max(3, 0.05 * sum(counts))
}
