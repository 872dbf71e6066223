# From a user's data frame to the table that every method works on.

# Returns the `blueprint`, the rows' encoded `values`, their `weights` (mean one), their positions
# in `data` as `rows`, and for a bootstrap sample their `origins`. Columns that the blueprint
# `known` has must agree with it, and take their type from it; nothing is then guessed about them.
prepare_table <- function(data, columns = NULL, weights = NULL, types = NULL,
                          na_action = "fail", call = caller_env(), known = NULL) {
  data <- plain_frame(data, call)
  row_weights <- survey_weights(data, weights, call)
  columns <- columns %||% without_empty(setdiff(names(data), weights), data, call)
  columns <- choose_columns(names(data), columns, weights, call)
  check_input_size(nrow(data), length(columns), call)
  types <- check_types(types, names(data), call)

  frame <- .subset(data, columns)
  for (j in seq_along(frame)) frame[[j]] <- accept_column(frame[[j]], columns[[j]], call)
  unchecked <- if (is.null(known) && !is_resample(data)) columns[!columns %in% names(types)]
  # A row of totals often has blanks, which are not the cause to name.
  check_no_totals(frame[unchecked], data, names(types), call)
  rows <- usable_rows(frame, row_weights, na_action, data, call)
  if (length(rows) < nrow(data)) frame <- lapply(frame, slice_column, rows)
  for (name in unchecked) check_column(frame[[name]], name, call)

  blueprint <- Map(function(x, name) {
    if (is.null(known[[name]])) {
      classify_column(x, name, types[name], call)
    } else {
      inherit_column(x, known[[name]], name, call)
    }
  }, frame, columns)
  list(
    blueprint = blueprint, values = encode_rows(blueprint, frame),
    weights = row_weights[rows] / mean(row_weights[rows]), rows = rows,
    origins = copy_origins(data)[rows]
  )
}

# `data[rows, ]` without its row names, which are slow to make unique, and with variable labels.
take_rows <- function(data, rows) {
  new_frame(lapply(unclass(data), function(column) {
    plain <- is.atomic(column) && is.null(dim(column))
    if (plain) slice_column(column, rows) else new_frame(list(x = column))[rows, "x"]
  }), length(rows))
}

plain_frame <- function(data, call = caller_env(), arg = "data") {
  if (is.matrix(data) && !is.null(colnames(data))) data <- as.data.frame(data)
  if (!is.data.frame(data)) abort_argument(data, "a data frame", arg, call)
  columns <- lapply(unclass(data), function(x) as_utf8(drop_panel_class(x)))
  keep_copy_marks(new_frame(columns, .row_names_info(data, 2L)), data)
}

drop_panel_class <- function(x) {
  if (inherits(x, "pseries")) {
    attr(x, "index") <- NULL
    oldClass(x) <- setdiff(oldClass(x), c("pseries", "numeric", "integer", "logical", "character"))
  }
  x
}

panel_index <- function(data) {
  if (inherits(data, "pdata.frame")) plain_frame(attr(data, "index"))
}

# For columns that nobody named. A comma at the end of each line of a file leaves an empty one.
without_empty <- function(columns, data, call = NULL) {
  # The first value settles it for nearly every column.
  is_empty <- function(x) {
    is.atomic(x) && !is_wide(x) && is_absent(slice_column(x, 1L)) && all(is_absent(x))
  }
  empty <- columns[columns %in% names(data)[vapply(data, is_empty, NA)]]
  if (length(empty) %in% c(0L, length(columns))) {
    return(columns)
  }
  cli::cli_inform("Left out the empty column{?s} {.var {empty}}.")
  setdiff(columns, empty)
}

choose_columns <- function(available, columns, weights, call) {
  check_present(columns, available, call)
  if (!length(columns)) cli::cli_abort("{.arg data} has no columns to use.", call = call)
  if (anyNA(columns) || !all(nzchar(columns))) {
    cli::cli_abort("Every column of {.arg data} needs a name.", call = call)
  }
  repeated <- intersect(columns, available[duplicated(available)])
  if (length(repeated)) {
    cli::cli_abort("{.arg data} has more than one column named {.var {repeated}}.", call = call)
  }
  if (any(columns %in% weights)) {
    cli::cli_abort("{.var {weights}} cannot be both the weights and a variable.", call = call)
  }
  available[available %in% columns]
}

survey_weights <- function(data, weights, call) {
  if (".weight" %in% names(data) && !identical(weights, ".weight")) {
    cli::cli_abort(c(
      "{.arg data} already has a column {.var .weight}.",
      i = "If it holds survey weights, say so with {.code weights = \".weight\"}.",
      i = "If the rows are already augmented, pass the real rows instead."
    ), call = call)
  }
  if (is.null(weights)) {
    return(rep(1, nrow(data)))
  }
  check_present(check_string(weights, call = call), names(data), call)
  column <- accept_column(.subset2(data, weights), weights, call)
  values <- if (is.numeric(column)) as.double(bare_values(column)) else NA_real_
  if (!all(is.finite(values)) || any(values < 0) || !any(values > 0)) {
    cli::cli_abort(
      "The weights in {.var {weights}} must be finite numbers, none negative and some positive.",
      call = call
    )
  }
  values / max(values)
}

usable_rows <- function(frame, weights, na_action, data, call) {
  keep <- weights > 0
  if (!all(keep)) cli::cli_inform("Left out {sum(!keep)} row{?s} of weight zero.")
  incomplete <- frame[vapply(frame, function(x) anyNA(unclass(x)), NA)]
  if (length(incomplete)) {
    if (length(incomplete) == length(frame)) keep <- keep & !is_empty_row(data)
    absent <- lapply(incomplete, function(x) is.na(bare_values(x)) & keep)
    keep <- keep & !rows_to_drop(absent, sum(keep), na_action, call)
  }
  if (!any(keep)) cli::cli_abort("{.arg data} has no usable rows.", call = call)
  which(keep)
}

# Spreadsheets leave rows with nothing in them, which are no observations.
is_empty_row <- function(data) {
  if (length(data) < 2L) {
    return(FALSE)
  }
  Reduce(`&`, lapply(data, function(x) if (is.list(x) || is_wide(x)) FALSE else is_absent(x)))
}

is_absent <- function(x) {
  is.na(bare_values(x)) | if (is_categorical(x)) is_coded_missing(x) else FALSE
}

rows_to_drop <- function(absent, rows, na_action, call) {
  counts <- vapply(absent, sum, 0L)
  counts <- counts[counts > 0L]
  empty <- names(counts)[counts == rows]
  if (length(empty)) {
    cli::cli_abort(c(
      "Column{?s} {.var {empty}} {?is/are} empty: {.arg data} has only missing values (NA) there.",
      i = "Leave an empty column out. If it stands for an unmeasured cause, name it as latent:
           {.code as_admg(graph, latent = {deparse1(empty)})}."
    ), call = call)
  }
  if (length(counts) && na_action == "fail") {
    cli::cli_abort(c(
      "{.arg data} has missing values (NA) in {sprintf('`%s` (%d)', names(counts), counts)}.",
      i = "Set {.arg na_action} to say what to do with those rows."
    ), call = call)
  }
  if (na_action != "drop" || !length(counts)) {
    return(FALSE)
  }
  dropped <- Reduce(`|`, absent)
  cli::cli_inform("Left out {sum(dropped)} row{?s} with missing values.")
  dropped
}
