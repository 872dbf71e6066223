#' Turn weighted rows into equally weighted ones
#'
#' For software that takes no weights. The draw is systematic: a row that is due 2.3 copies gets
#' two or three, so it adds far less noise than [sample()] would. [fit_augmented()] does this by
#' itself for learners that need it.
#'
#' The result looks like a sample of `size` observations, and is not one. It remembers how many real
#' rows it stands for, and [fit_augmented()] counts and calibrates those. Standard errors and
#' cross-validation that other software computes from it are too optimistic.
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
  if (!is.data.frame(augmented) || is.null(row_weights(augmented, call))) {
    abort_argument(augmented, "a data frame with a `.weight` column", "augmented", call)
  }
  parts <- split_weights(augmented, call)
  size <- check_count(size)
  check_output_size(size, ncol(parts$data), call)
  rows <- take_rows(parts$data, systematic_sample(parts$weights, size))
  info <- list(each = min(parts$n / size, 1), calibration = find_calibration(augmented))
  real <- real_part(augmented, parts$data)
  if (!is.null(real)) info$set_aside <- list(rows = real, hashes = vapply(rows, rlang::hash, ""))
  structure(rows, augmentation = info, class = c("augmented", "data.frame"))
}

# All the real rows in their order, for calibration; or NULL. `data` is `rows` without weights.
real_part <- function(rows, data) {
  info <- attr(rows, "augmentation", exact = TRUE)
  if (is.null(info$set_aside)) {
    if (!is.null(augmentation_info(rows)$calibration)) take_rows(data, which(!is_synthetic(rows)))
  } else if (identical(vapply(data, rlang::hash, ""), info$set_aside$hashes[names(data)])) {
    info$set_aside$rows
  }
}

# The rows as a plain data frame and their weights (NULL when there are none), with both counts.
split_weights <- function(augmented, call) {
  weights <- row_weights(augmented, call)
  data <- plain_frame(augmented, call)
  data[[".weight"]] <- NULL
  if (!nrow(data)) cli::cli_abort("There are no rows to fit.", call = call)
  if (is.null(weights)) {
    return(list(data = data, weights = NULL, n = nrow(data), rows = nrow(data)))
  }
  n <- if (is.numeric(weights)) sum(weights) else NA
  if (!is.finite(n) || n <= 0 || min(weights) < 0) {
    cli::cli_abort("{.field .weight} must hold finite numbers, none negative and some positive.",
      call = call
    )
  }
  if (min(weights) == 0) {
    data <- data[weights > 0, , drop = FALSE]
    weights <- weights[weights > 0]
  }
  list(data = data, weights = as.double(weights), n = snap_to_whole(n), rows = nrow(data))
}

# A sum of weights misses the number of real rows by rounding error.
snap_to_whole <- function(x) {
  if (abs(x - round(x)) < 1e-8 * abs(x)) round(x) else x
}

# Rows are shuffled first, since evenly spaced points would alias with an enumerated grid of rows.
systematic_sample <- function(weights, size) {
  order <- sample.int(length(weights))
  order[.Call(C_resample, as.double(weights[order]), as.integer(size))][sample.int(size)]
}
