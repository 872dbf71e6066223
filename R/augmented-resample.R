#' Turn weighted rows into equally weighted ones
#'
#' For software that takes no weights. The draw is systematic: a row that is due 2.3 copies gets
#' two or three, so it adds far less noise than [sample()] would. [fit_augmented()] does this by
#' itself for learners that need it.
#'
#' The result looks like a sample of `size` observations, and is not one. Standard errors and
#' cross-validation computed from it are too optimistic.
#'
#' @param augmented A data frame with a `.weight` column.
#' @param size A whole number: how many rows to return. The default is as many as `augmented` has.
#' @return A data frame of `size` rows in random order, without `.weight`.
#' @examples
#' rows <- augment_graph(gss[1:100, ], gss_graph)
#' head(resample_augmented(rows, size = 500))
#' @export
resample_augmented <- function(augmented, size = nrow(augmented)) {
  call <- rlang::current_env()
  if (!is.data.frame(augmented) || is.null(augmented[[".weight"]])) {
    abort_argument(augmented, "a data frame with a `.weight` column", "augmented", call)
  }
  parts <- split_weights(augmented, call)
  size <- check_count(size)
  check_output_size(size, ncol(parts$data), call)
  take_rows(parts$data, systematic_sample(parts$weights, size))
}

# Rows are shuffled first, since evenly spaced points would alias with an enumerated grid of rows.
systematic_sample <- function(weights, size) {
  order <- sample.int(length(weights))
  edges <- cumsum(weights[order])
  points <- (seq_len(size) - stats::runif(1L)) * (edges[[length(edges)]] / size)
  order[findInterval(points, edges, left.open = TRUE) + 1L][sample.int(size)]
}

# `data[rows, ]` without its row names, which are slow to make unique, and with variable labels.
take_rows <- function(data, rows) {
  new_frame(lapply(data, function(column) {
    plain <- is.atomic(column) && is.null(dim(column))
    if (plain) slice_column(column, rows) else new_frame(list(x = column))[rows, "x"]
  }), length(rows))
}
