# Searches that need complete rows, on a table that may have few or none.

observed_settings <- list(
  # With fewer complete rows, groups of columns that were answered together are searched too.
  enough_rows = 30L, most_groups = 20L
)

# `search(values)` gives a list of rules for a complete matrix, and `columns_of(rule)` the columns
# in one, from zero. `is_broken(rule, columns)` tests it on the rows that have those.
search_observed <- function(values, search, columns_of, is_broken) {
  if (!anyNA(values)) {
    return(search(values))
  }
  seen <- !is.na(values)
  has_all <- function(columns) rowSums(seen[, columns, drop = FALSE]) == length(columns)
  found <- lapply(observed_groups(seen), function(group) {
    part <- values[has_all(group), , drop = FALSE]
    part[, -group] <- 0
    Filter(function(rule) all((columns_of(rule) + 1L) %in% group), if (nrow(part)) search(part))
  })
  Filter(function(rule) {
    part <- values[has_all(columns_of(rule) + 1L), , drop = FALSE]
    !any(is_broken(rule, matrix_columns(part)))
  }, as.list(do.call(c, found)))
}

# All the columns; and for each column, those that are observed whenever it is.
observed_groups <- function(seen) {
  groups <- list(seq_len(ncol(seen)))
  if (sum(rowSums(seen) == ncol(seen)) < min(observed_settings$enough_rows, nrow(seen))) {
    together <- crossprod(seen)
    nested <- lapply(order(diag(together)), function(j) which(together[, j] == together[j, j]))
    groups <- unique(c(groups, lapply(nested[lengths(nested) > 1L], unname)))
  }
  utils::head(groups, observed_settings$most_groups)
}
