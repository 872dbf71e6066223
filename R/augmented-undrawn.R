# Augmented rows whose synthetic part is never drawn. A calibrated fit reads only the real rows, so
# a bootstrap of one asks for these, and spares itself the nodes and the draws.

# Marks `sample`, which holds these `rows` of the real data. `memo` is an environment that the
# samples of one bootstrap share. The real data come first, with `rows` NULL, and fill it.
request_undrawn <- function(sample, rows, memo) {
  attr(sample, "undrawn") <- list(columns = c(sample), rows = rows, memo = memo)
  sample
}

# NULL if there is none, or if the user has changed the rows since.
undrawn_request <- function(data) {
  request <- attr(data, "undrawn", exact = TRUE)
  if (!is.null(request) && identical(request$columns, c(data))) request
}

# A function, so that whatever takes it for a data frame fails, and is run again on drawn rows. It
# gives the real `data`, their `calibration`, and the `request`.
new_undrawn <- function(parts) {
  undrawn <- function() parts
  class(undrawn) <- "causalaug_undrawn"
  undrawn
}

is_undrawn <- function(x) inherits(x, "causalaug_undrawn")

# Formulas that are written inside a function get a new environment at each call.
without_environments <- function(x) {
  if (is.call(x)) bare_values(x) else if (rlang::is_bare_list(x)) lapply(x, bare_values) else x
}
