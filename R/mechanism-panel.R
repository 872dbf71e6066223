# A panel: a matrix of rows sorted by domain, their weights, and where each domain starts.

# A bootstrap sample's copies of a row become one heavier row.
merged_panel <- function(table, domains = 1L) {
  table$values <- cbind(domains, table$values)
  merged <- merge_copied_rows(table)
  weights <- merged$weights / (sum(merged$weights) / length(merged$weights))
  new_panel(merged$values[, -1L, drop = FALSE], weights, as.integer(merged$values[, 1L]))
}

new_panel <- function(values, weights, domains) {
  sorted <- order(domains, method = "radix")
  list(
    values = values[sorted, , drop = FALSE], weights = weights[sorted],
    starts = c(0L, cumsum(tabulate(domains)))
  )
}

panel_rows <- function(panel, domain) {
  (panel$starts[[domain]] + 1L):panel$starts[[domain + 1L]]
}

panel_domains <- function(panel) {
  rep.int(seq_along(panel$starts[-1L]), diff(panel$starts))
}

# The weighted mean of each column of `x` in each of the panel's domains.
domain_means <- function(x, panel) {
  domains <- panel_domains(panel)
  rowsum(x * panel$weights, domains, reorder = FALSE) /
    drop(rowsum(panel$weights, domains, reorder = FALSE))
}

# The effective number of rows in each domain.
effective_sizes <- function(panel) {
  vapply(split(panel$weights, panel_domains(panel)), kish_size, 0, USE.NAMES = FALSE)
}

centre_within <- function(x, panel) {
  x - domain_means(x, panel)[panel_domains(panel), , drop = FALSE]
}
