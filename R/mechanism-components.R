#' Map rows to independent components and back
#'
#' The two directions of a mechanism's invertible map. Components are identified only up to their
#' order and a monotone change of each, so those of different members need not line up.
#'
#' @param mechanism A [mechanism] from [learn_mechanism()].
#' @param data A data frame with the mechanism's columns, in any order. Others are ignored.
#' @param components A numeric matrix or data frame with a column for each component, in order.
#' @param member A whole number: which member of the ensemble to use. With the likelihood method
#'   the first is the one that fits the sources best.
#' @param epoch A whole number: which of the mechanism's checkpoints to use. By default, the last.
#' @param log_det `TRUE` or `FALSE`: whether to attach the log absolute determinant of each row's
#'   Jacobian, as the attribute `"log_det"`.
#' @param threads A whole number of threads; see [causalaug_limits].
#' @return `to_components()` returns a numeric matrix with a row for each row of `data`.
#'   `from_components()` returns a data frame of plain numbers, with the mechanism's columns.
#' @export
#' @examples
#' measures <- c("lgaspcar", "lincomep", "lrpmg", "lcarpcap")
#' mechanism <- learn_mechanism(gasoline, "country", columns = measures, ensemble = 1)
#' components <- to_components(mechanism, gasoline[1:3, ])
#' components
#' from_components(mechanism, components)
to_components <- function(mechanism, data, member = 1L, epoch = NULL, log_det = FALSE,
                          threads = NULL) {
  call <- rlang::current_env()
  mechanism <- validate_mechanism(mechanism)
  flow <- choose_flow(mechanism, member, epoch)
  data <- plain_frame(data)
  map <- function(x) .Call(C_to_components, flow, x, log_det, threads)
  log_det <- check_flag(log_det)
  threads <- check_threads(threads)
  # Finite plain numbers need no encoding. Anything else is the encoder's to read or refuse.
  plain <- plain_columns(data, mechanism)
  components <- if (!is.null(plain)) map(plain)
  if (is.null(components)) {
    check_complete(data, mechanism, call)
    values <- read_rows(data, mechanism, call = call)$values
    components <- map(to_model_scale(values, mechanism$traits))
    if (log_det) {
      attr(components, "log_det") <- attr(components, "log_det") +
        unname(model_scale_log_det(values, mechanism$traits))
    }
  }
  dimnames(components) <- list(NULL, component_names(ncol(components)))
  components
}

#' @rdname to_components
#' @export
from_components <- function(mechanism, components, member = 1L, epoch = NULL, threads = NULL) {
  mechanism <- validate_mechanism(mechanism)
  flow <- choose_flow(mechanism, member, epoch)
  components <- check_components(components, length(mechanism$columns))
  columns <- .Call(C_from_components, flow, components, check_threads(threads))
  if (is.null(columns)) cli::cli_abort("{.arg components} has missing (NA) or infinite values.")
  columns <- Map(from_model_scale, columns, list(mechanism$traits), seq_along(columns))
  new_frame(rlang::set_names(columns, mechanism$columns))
}

check_complete <- function(data, mechanism, call) {
  columns <- .subset(data, intersect(mechanism$columns, names(data)))
  absent <- Map(
    function(x, name) anyNA(unclass(accept_column(x, name, call))), columns, names(columns)
  )
  if (any(unlist(absent))) {
    cli::cli_abort(call = call, c(
      "{.arg data} has missing values (NA) in {.var {names(which(unlist(absent)))}}.",
      i = "Only complete rows have components. Leave the others out first."
    ))
  }
}

component_names <- function(d) {
  paste0("component_", seq_len(d))
}

check_components <- function(components, d, call = caller_env()) {
  if (is.data.frame(components)) components <- as.matrix(components)
  if (!is.matrix(components) || !is.numeric(components)) {
    abort_argument(components, "a numeric matrix", "components", call)
  }
  if (ncol(components) != d) {
    cli::cli_abort("{.arg components} must have {d} columns, not {ncol(components)}.", call = call)
  }
  if (is.integer(components)) storage.mode(components) <- "double"
  components
}

is_plain_double <- function(x) {
  is.double(x) && is.null(attributes(x))
}

plain_columns <- function(data, mechanism) {
  columns <- .subset(data, mechanism$columns)
  plain <- !length(logged_columns(mechanism$traits)) &&
    all(vapply(columns, is_plain_double, NA)) &&
    all(vapply(mechanism$blueprint, function(x) describe_unit(x$template), "") == "numbers")
  if (plain && !anyDuplicated(names(data))) columns
}

member_components <- function(member, model, panel, checkpoint = 1L) {
  .Call(C_to_components, member_flow(model, member, checkpoint), panel$values, TRUE, model$threads)
}
