# A mechanism as it is saved, and the way up from earlier formats.

mechanism_format <- 4L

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
    if (fields$format == 2L) fields <- add_rules_and_momentum(fields)
    if (fields$format == 3L) fields <- add_parts(fields)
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
  fields$traits <- plain_traits(length(fields$columns))
  replace(fields, "format", 2L)
}

# Format 2 knew no rules, and its errors had no momentum. Its nodes had no curves and its flows no
# chain, which are both optional.
add_rules_and_momentum <- function(fields) {
  fields$rules <- no_rules(length(fields$columns))
  add_momentum <- function(node) {
    for (k in seq_along(node$fits)) {
      law <- node$fits[[k]]$law
      node$fits[[k]]$law <- c(law, list(momentum = 0, correlation = law$persistence))
    }
    node
  }
  if (length(fields$outcomes)) fields$outcomes <- lapply(fields$outcomes, add_momentum)
  if (length(fields$chains)) fields$chains <- lapply(fields$chains, lapply, add_momentum)
  replace(fields, "format", 3L)
}

# Format 3 had its parts' fields among the others, and read periods in fewer styles. It kept no
# rows, graph or movements, which are optional.
add_parts <- function(fields) {
  if (length(fields$periods)) fields$periods$style <- saved_period_style(fields$periods$values)
  fields$fixed <- which(vapply(fields[["coding"]], `[[`, NA, "fixed"))
  owned <- list(
    regressions = c("coding", "outcomes", "chains"),
    flow = c("centre", "scale", "spread", "members", "support")
  )
  parts <- lapply(owned, function(names) Filter(length, fields[names]))
  fields[unlist(owned)] <- NULL
  replace(fields, c("format", "parts"), list(4L, Filter(length, parts)))
}

# The C routines check the lengths and values of what they are given.
mechanism_is_whole <- function(x) {
  d <- length(x$columns)
  all(
    isTRUE(x$method %in% c("likelihood", "contrastive")), isTRUE(x$flow %in% names(core$map)),
    is.integer(x$format), is.character(x$columns), identical(names(x$blueprint), x$columns),
    rlang::is_string(x$domain), is.character(x$unused), is.integer(x$domain_sizes),
    vapply(x$traits[names(plain_traits(0L))], rlang::is_double, NA, n = d), is.list(x$traits),
    is.null(x$within) || identical(dim(x$within), c(d, d)),
    vapply(x[c("layers", "hidden", "diverged")], rlang::is_integer, NA, n = 1L),
    is.integer(x$checkpoints), is.data.frame(x$history),
    identical(names(x$rules), names(no_rules(0L))), length(x$rules$skips) == d,
    is.integer(x$fixed), x$fixed %in% seq_len(d), length(names(x$parts)) > 0L,
    has_part(x, "flow") || length(x$parts$regressions$chains) > 0L, ask_parts(x, "is_whole")
  )
}

sources_are_whole <- function(sources, d, sizes, timed) {
  n <- length(sources$domains)
  all(
    is.double(sources$values), identical(dim(sources$values), c(n, d)),
    setequal(sources$domains, seq_along(sizes)), !is.unsorted(sources$domains),
    rlang::is_double(sources$weights, n, TRUE), sources$weights > 0,
    if (timed) rlang::is_double(sources$times, n, TRUE) else is.null(sources$times)
  )
}

flow_is_whole <- function(x) {
  scales <- x[c("centre", "scale", "spread")]
  all(
    blueprint_types(x$blueprint) %in% c("numeric", "count"),
    vapply(x$blueprint, function(column) rlang::is_bool(column$whole), NA),
    vapply(scales, rlang::is_double, NA, n = length(x$columns), finite = TRUE),
    x$scale > 0, x$spread > 0, length(x$members) > 0L,
    vapply(x$members, function(member) {
      is.double(member$parameters) &&
        length(member$priors) == (x$method == "likelihood") * checkpoint_count(x)
    }, NA)
  )
}

regressions_are_whole <- function(x) {
  widths <- lengths(lapply(x$coding, `[[`, "scale"))
  # The intercept, and with time the trend and a step between each pair of knots.
  others <- 1L + length(x$periods$knots)
  modelled <- modelled_columns(x)
  all(
    lengths(x[c("coding", "outcomes")]) == length(x$columns), is.null(x$time) == (others == 1L),
    others == 1L || isTRUE(x$periods$style %in% c("plain", "levels", names(period_styles))),
    vapply(c(x$outcomes[modelled], unlist(x$chains, FALSE)), function(node) {
      terms <- others + sum(widths[node$pillow]) + !is.null(node$curve)
      length(node$fits) == widths[[node$column]] * (node$column %in% modelled) &&
        all(lengths(lapply(node$fits, `[[`, "shared")) == terms)
    }, NA),
    !keeps_sources(x) ||
      sources_are_whole(x$sources, length(x$columns), x$domain_sizes, !is.null(x$time))
  )
}
