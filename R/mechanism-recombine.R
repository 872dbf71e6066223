# New rows from a target's components.

# Returns `columns`, each with its values from the matrix `real` first, and the new `weights`. With
# a `blueprint` of the mechanism's columns, each stays within what its type allows.
recombine <- function(mechanism, target, real, size, smooth, checkpoint, threads,
                      draws_prior = FALSE, blueprint = NULL) {
  flows <- lapply(mechanism$members, member_flow, mechanism = mechanism, checkpoint, smooth)
  bounds <- if (smooth) plausible_bounds(target$values, mechanism$spread)
  supports <- if (!is.null(blueprint)) vapply(blueprint, type_support, numeric(3L))
  .Call(C_recombine, flows, target, real, size, bounds, supports, draws_prior, threads)
}

# The least and greatest value, and whether values are whole.
type_support <- function(column) {
  reach <- if (is.integer(column$template)) .Machine$integer.max else .Machine$double.xmax
  c(if (column$type == "count") 0 else -reach, reach, column$whole)
}

# Five standard deviations either side of the mean, and at least the real rows' range. The
# sources' spread counts as three more rows.
plausible_bounds <- function(values, spread) {
  vapply(seq_along(spread), function(j) {
    x <- values[, j]
    centre <- sum(x) / length(x)
    reach <- 5 * sqrt((sum((x - centre)^2) + 3 * spread[[j]]^2) / (length(x) + 2))
    c(min(x, centre - reach), max(x, centre + reach))
  }, numeric(2L))
}
