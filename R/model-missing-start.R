# Where the completions of R/model-missing.R start, and how long they take to forget it.

start_settings <- list(
  # A node can start from the rows that have it and its pillow, given so many for each column.
  rows_per_column = 4L,
  # Fits are discarded until this share of the starting error is left, over the root of n.
  error = 0.3, fits = c(6L, 100L)
)

# Each node's column and pillow, counted from one.
node_columns <- function(plan) {
  Map(function(column, pillow) c(column, pillow) + 1L, plan$order, plan$pillows)
}

# NA, so that the first fit uses what is observed; or if that is too little, random real values.
starting_draws <- function(table, gaps, plan) {
  has_enough <- vapply(node_columns(plan), function(columns) {
    is_answered <- !is.na(table$values[, columns[[1L]]])
    whole <- sum(is_answered & !is.na(rowSums(gaps$filled[, columns, drop = FALSE])))
    whole >= max(start_settings$rows_per_column * length(columns), nrow(gaps$filled) / 10)
  }, NA)
  if (all(has_enough)) {
    return(matrix(NA_real_, length(gaps$cells)))
  }
  columns <- col(gaps$values)[gaps$cells]
  as.matrix(unlist(lapply(unique(columns), function(j) {
    donors <- gaps$filled[!is.na(gaps$filled[, j]), j]
    donors[sample.int(length(donors), sum(columns == j), replace = TRUE)]
  }), use.names = FALSE))
}

warm_up_fits <- function(gaps, plan) {
  fits <- log(start_settings$error / sqrt(nrow(gaps$filled))) / log(missing_share(gaps, plan))
  min(max(ceiling(fits), start_settings$fits[[1L]]), start_settings$fits[[2L]])
}

# Each fit keeps about that share of the last one's error as its information is missing. That is
# taken as the share of a node's rows that are incomplete, or more where a column is missing in
# just the rows that are unlike the rest.
missing_share <- function(gaps, plan) {
  n <- nrow(gaps$filled)
  is_drawn <- is.na(gaps$values) & !gaps$is_idle
  nodes <- node_columns(plan)
  shares <- vapply(nodes, function(x) sum(rowSums(is_drawn[, x, drop = FALSE]) > 0) / n, 0)
  centred <- scale(gaps$filled, scale = FALSE)
  centred[is.na(centred)] <- 0
  leverages <- vapply(which(colSums(is_drawn) > 0L), function(j) {
    near <- setdiff(unlist(Filter(function(columns) j %in% columns, nodes)), j)
    greatest_share(cbind(1, centred[, near, drop = FALSE]), gaps$rows[is_drawn[, j]])
  }, 0)
  min(max(shares, leverages), 0.99)
}

# The greatest share that these rows hold of the sum of squares of any combination of the columns.
greatest_share <- function(x, rows) {
  parts <- qr(x)
  svd(qr.Q(parts)[rows, seq_len(parts$rank), drop = FALSE], 0L, 0L)$d[[1L]]^2
}
