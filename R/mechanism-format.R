# A mechanism as it is saved, and the way up from earlier formats.

mechanism_format <- 2L

new_mechanism <- function(fields) {
  structure(c(list(format = mechanism_format), fields), class = "mechanism")
}

# Returns the bare list in today's format, whose elements are quicker to reach.
validate_mechanism <- function(mechanism, call = caller_env()) {
  if (!inherits(mechanism, "mechanism") || !is.list(mechanism)) {
    abort_argument(mechanism, "a mechanism from `learn_mechanism()`", "mechanism", call)
  }
  open_saved(mechanism, "mechanism", mechanism_format, "learn_mechanism", call, function(fields) {
    if (fields$format == 1L) fields <- add_blueprint(fields)
    if (mechanism_is_whole(fields)) fields
  })
}

# Format 1 kept each column's unit as text, and flags for whole numbers and counts.
add_blueprint <- function(fields) {
  fields$blueprint <- Map(function(name, unit, whole, count) {
    template <- switch(unit,
      numbers = numeric(),
      dates = .Date(numeric()),
      times = .POSIXct(numeric()),
      as.difftime(numeric(), units = sub("durations in ", "", unit))
    )
    list(type = if (count) "count" else "numeric", whole = whole, template = template)
  }, fields$columns, fields$units, fields$whole, fields$counts)
  fields[c("units", "whole", "counts", "checksum")] <- NULL
  replace(fields, "format", 2L)
}

# The C routines check the lengths and values of what they are given.
mechanism_is_whole <- function(x) {
  d <- length(x$columns)
  scales <- x[c("centre", "scale", "spread")]
  all(
    isTRUE(x$method %in% c("likelihood", "contrastive")), isTRUE(x$flow %in% names(core$map)),
    is.integer(x$format), is.character(x$columns), identical(names(x$blueprint), x$columns),
    blueprint_types(x$blueprint) %in% c("numeric", "count"),
    vapply(x$blueprint, function(column) rlang::is_bool(column$whole), NA),
    rlang::is_string(x$domain), is.character(x$unused), is.integer(x$domain_sizes),
    vapply(scales, rlang::is_double, NA, n = d, finite = TRUE), x$scale > 0, x$spread > 0,
    vapply(x[c("layers", "hidden", "diverged")], rlang::is_integer, NA, n = 1L),
    is.integer(x$checkpoints), is.data.frame(x$history), length(x$members) > 0L,
    vapply(x$members, function(member) {
      is.double(member$parameters) &&
        length(member$priors) == (x$method == "likelihood") * max(1L, length(x$checkpoints))
    }, NA)
  )
}
