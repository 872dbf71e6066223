# Tests of a graph's claims of independence. src/core/model/independence.h has the method.

# Returns a function of a list of claims, each of `to`, `from` and `given`, and of a progress
# reporter. For each name in each `from` it gives the `log_p`, and as `freedom` how many rows the
# regression leaves. Both are NA where the rows are too few.
new_independence_tester <- function(table, call) {
  rows <- nrow(table$values)
  names <- colnames(table$values)
  levels <- integer(length(names))
  for (j in which(blueprint_types(table$blueprint) %in% c("binary", "categorical", "constant"))) {
    levels[[j]] <- as.integer(max(table$values[, j])) + 1L
  }
  widths <- abs(levels - 1L)
  most <- min(limits$pillow, floor(limits$cells / rows))
  effective_rows <- kish_size(table$weights)
  table <- list(values = table$values, weights = table$weights, levels = levels)

  function(claims, report) {
    claims <- lapply(claims, lapply, function(nodes) match(nodes, names) - 1L)
    width <- vapply(claims, function(claim) sum(widths[claim$given + 1L]), 0L)
    has_rows <- rows - width >= 6
    widest <- max(width[has_rows], 0L)
    if (widest > most) abort_limit("A test is given", widest, most, "columns", call)
    tested <- .Call(C_test_independence, table, claims[has_rows], report)
    sizes <- lengths(lapply(claims, `[[`, "from"))
    log_p <- freedom <- rep(NA_real_, sum(sizes))
    log_p[rep(has_rows, sizes)] <- tested$log_p
    freedom[rep(has_rows, sizes)] <- effective_rows * (1 - rep(tested$rank, sizes[has_rows]) / rows)
    list(log_p = log_p, freedom = freedom)
  }
}
