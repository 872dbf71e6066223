# How likely honest data are to show what a check suspects, and what follows from that.

# A pattern is refused, or only mentioned, if chance explains it less often than this. A table has
# several columns, and a simulation study many tables.
suspicion_chances <- c(refuse = 3e-6, mention = 0.01)

# `lines` are as for cli, and `chance` is a log.
report_suspicion <- function(lines, chance, call, env = caller_env()) {
  if (chance < log(suspicion_chances[["refuse"]])) cli::cli_abort(lines, call = call, .envir = env)
  if (chance < log(suspicion_chances[["mention"]])) {
    cli::cli_inform(
      c(lines[1L], i = "Chance could explain that, so the data were used as they are."),
      class = "causalaug_suspect_data", .envir = env
    )
  }
}

# The unit to which the values were rounded, down to single precision.
recorded_unit <- function(values) {
  finest <- 1e-7 * max(abs(values))
  unit <- 1
  while (unit > finest && any(abs(values - unit * round(values / unit)) > finest / 10)) {
    unit <- unit / 10
  }
  max(unit, finest)
}

# The log of the chance that rows fall on the values `far`, `times` each, and nowhere else beyond
# the `rest`. That is a column's other distinct values, nearest first, with their `counts`.
#
# The nearest rows are taken for an exponential tail whose scale is unknown, which makes the tail
# heavy where they are few. Amounts go on a log scale.
outlier_chance <- function(far, times, rest, counts,
                           unit = recorded_unit(c(far, utils::head(rest, 20L)))) {
  side <- sign(far[[1L]] - rest[[1L]])
  outward <- if (side > 0 && min(rest) >= 0) function(x) log(x + unit) else function(x) side * x
  near <- seq_len(match(TRUE, cumsum(counts) >= 10, length(counts)))
  edge <- outward(rest[[length(near)]] - side * unit / 2)
  rows <- min(sum(counts[near]), 20)
  reach <- rows * stats::weighted.mean(outward(rest[near]) - edge, counts[near])
  # Where the others are tied, a second row on the same value is less of a coincidence.
  tied <- 1 - length(near) / (sum(counts[near]) + 1)
  step <- max(unit, tied * abs(diff(utils::head(rest, 5L))))
  cell <- function(size) log(outward(far + side * size / 2) - outward(far - side * size / 2))
  # Rows heap on a value for many reasons, so only so many count.
  times <- pmin(times, 12)
  all <- rows + sum(times)
  lgamma(all + 1) - lgamma(rows + 1) - sum(lgamma(times + 1)) + lgamma(all) - lgamma(rows) +
    sum(cell(unit) + (times - 1) * cell(min(step, min(abs(far - rest[[1L]]))))) +
    rows * log(reach) - all * log(reach + sum(times * (outward(far) - edge)))
}

# The log of the chance that a scale, whose answers are about equally common, ends at the first of
# the `distinct` values and shows a hole after the one `at`. Few rows leave holes easily.
hole_chance <- function(distinct, counts, at) {
  others <- counts[-seq_len(at)]
  if (mean(others) < 2 || max(counts) > 3 * max(others)) {
    return(-Inf)
  }
  steps <- abs(diff(distinct))
  step <- stats::median(steps[-seq_len(at)])
  log(0.03) + sum(counts) * log1p(-max(steps[[at]] - step, 0) / (sum(steps) + step))
}

# The log of the chance of at least `count` distinct values in `rows` draws from equally common
# `kinds`. Unequal ones give fewer.
distinct_chance <- function(count, rows, kinds) {
  if (count > kinds) {
    return(-Inf)
  }
  seen <- (0:kinds) / kinds
  chances <- c(1, numeric(kinds))
  for (row in seq_len(rows)) chances <- chances * seen + c(0, (chances * (1 - seen))[-(kinds + 1L)])
  log(sum(chances[-seq_len(count)]))
}
