# dplyr's verbs on augmented rows. Each runs on unmarked rows, and the weights and marks are put
# back afterwards. A summary of the rows is an ordinary table.

# nolint start: object_name_linter.

#' @rawNamespace S3method(dplyr::select, augmented, keep_rows)
#' @rawNamespace S3method(dplyr::relocate, augmented, keep_rows)
#' @rawNamespace S3method(dplyr::group_by, augmented, keep_rows)
#' @rawNamespace S3method(dplyr::ungroup, augmented, keep_rows)
#' @rawNamespace S3method(dplyr::rowwise, augmented, keep_rows)
keep_rows <- function(...) {
  verb <- getExportedValue("dplyr", .Generic)
  run <- function(.data, ...) stick_weights(verb(unmark_rows(.data), ...), .data)
  run(...)
}

# across() and pick() see the weights only in a call that names them.
#' @rawNamespace S3method(dplyr::mutate, augmented, compute_columns)
#' @rawNamespace S3method(dplyr::transmute, augmented, compute_columns)
compute_columns <- function(.data, ...) {
  code <- lapply(rlang::enquos(..., .ignore_empty = "all"), rlang::quo_squash)
  data <- unmark_rows(.data)
  is_hidden <- carries_weight(data) && !any(grepl(".weight", deparse(code), fixed = TRUE))
  if (is_hidden) data[[".weight"]] <- NULL
  result <- stick_weights(getExportedValue("dplyr", .Generic)(data, ...), .data)
  # The weights go back to their place.
  if (is_hidden && identical(names(result)[seq_along(data)], names(data))) {
    result <- result[union(names(.data), names(result))]
  }
  result
}

#' @rawNamespace S3method(dplyr::dplyr_col_modify, augmented)
dplyr_col_modify.augmented <- function(data, cols) {
  remark_rows(dplyr::dplyr_col_modify(unmark_rows(data), cols), data)
}

#' @rawNamespace S3method(dplyr::dplyr_row_slice, augmented)
dplyr_row_slice.augmented <- function(data, i, ...) {
  remark_rows(dplyr::dplyr_row_slice(unmark_rows(data), i, ...), data, seq_len(nrow(data))[i])
}

# Joins and bindings do not say where their rows came from.
#' @rawNamespace S3method(dplyr::dplyr_reconstruct, augmented)
dplyr_reconstruct.augmented <- function(data, template) {
  restore_marks(dplyr::dplyr_reconstruct(data, unmark_rows(template)), template)
}

#' @rawNamespace S3method(vctrs::vec_restore, augmented)
vec_restore.augmented <- function(x, to, ...) {
  restore_marks(vctrs::vec_restore(x, unmark_rows(to)), to)
}

# nolint end

restore_marks <- function(x, source) {
  if (".weight" %in% setdiff(names(source), names(x))) x else remark_rows(x, source, NULL)
}
