# The column `.weight` is no variable. Arithmetic on augmented rows passes it by, and where R gives
# no way to leave it out of a matrix of predictors, the matrix is refused.

# A plain data frame of the variables, unless the weights are all that was asked for.
without_weight <- function(x) {
  if (!inherits(x, "augmented")) {
    return(x)
  }
  x <- unmark_rows(x)
  if (length(x) > 1L) x[[".weight"]] <- NULL
  x
}

carries_weight <- function(x) {
  length(x) > 1L && ".weight" %in% names(x)
}

# The package whose code is running in `frame`, or "" for the user's own and for ours.
frame_package <- function(frame) {
  top <- topenv(frame)
  if (isNamespace(top) && environmentName(top) != "causalaug") environmentName(top) else ""
}

is_called_by <- function(fun) {
  identical(sys.function(sys.parent(2L)), fun)
}

refuse_weight <- function(what) {
  cli::cli_abort(c(
    "{what} would take the {.field .weight} of augmented rows for a variable.",
    i = "Fit models with {.fn fit_augmented}.",
    i = "{.code as.data.frame(rows)[columns]} gives only the columns that you name."
  ), class = "causalaug_weight_as_variable", call = NULL)
}

# Serves rowMeans(), scale(), cor(), prcomp() and apply(). Another package may have counted the
# columns already, and must not be handed fewer.
#' @export
as.matrix.augmented <- function(x, ...) {
  if (is_called_by(utils::write.table)) {
    return(NextMethod())
  }
  package <- frame_package(parent.frame())
  if (carries_weight(x) && !package %in% c("", "base", "stats")) {
    refuse_weight(sprintf("The package %s", package))
  }
  as.matrix(without_weight(x), ...)
}

#' @export
Ops.augmented <- function(e1, e2) {
  source <- if (inherits(e1, "augmented")) e1 else e2
  operands <- c(list(e1), if (!missing(e2)) list(e2))
  result <- do.call(.Generic, lapply(operands, without_weight))
  if (is.data.frame(result)) stick_weights(result, source) else result
}

#' @export
Math.augmented <- function(x, ...) {
  stick_weights(do.call(.Generic, list(without_weight(x), ...)), x)
}

#' @export
Summary.augmented <- function(..., na.rm = FALSE) { # nolint: object_name_linter.
  do.call(.Generic, c(lapply(list(...), without_weight), na.rm = na.rm))
}

#' @export
is.na.augmented <- function(x) {
  is.na(if (nzchar(frame_package(parent.frame()))) unmark_rows(x) else without_weight(x))
}

#' @exportS3Method base::unlist
unlist.augmented <- function(x, recursive = TRUE, use.names = TRUE) { # nolint: object_name_linter.
  unlist(without_weight(x), recursive, use.names)
}

# lapply() and its kin name each result, but Reduce() does not.
#' @export
as.list.augmented <- function(x, ...) {
  if (is_called_by(Reduce) && carries_weight(x)) refuse_weight("`Reduce()`")
  as.list(unmark_rows(x), ...)
}

# data.matrix() is not generic, but starts by asking for the dimensions.
#' @export
dim.augmented <- function(x) {
  if (is_called_by(data.matrix) && carries_weight(x)) refuse_weight("`data.matrix()`")
  NextMethod()
}

# Nor does model.frame() dispatch on its data, but for this question. A dot may have been expanded
# already, and then shows as a formula that uses every column.
#' @export
is.array.augmented <- function(x) {
  if (is_called_by(stats::model.frame.default) && carries_weight(x)) {
    terms <- stats::terms(parent.frame()$formula, data = unmark_rows(x))
    used <- all.vars(attr(terms, "variables"))
    if (".weight" %in% attr(terms, "term.labels") && all(names(x) %in% used)) {
      refuse_weight("The `.` in this formula")
    }
  }
  FALSE
}

# A comparison of the rows has no column for the weights, and may come back as an index.
with_weight_index <- function(index, x) {
  at <- match(".weight", names(x))
  if (!is.logical(index) || is.na(at) || !identical(dim(index), dim(x) - 0:1)) {
    return(index)
  }
  cbind(index, FALSE)[, append(seq_len(ncol(index)), length(x), at - 1L), drop = FALSE]
}
