# A causal model as it is saved. src/r_nodes.c describes the fitted part of each node.

causal_model_format <- 2L

new_causal_model <- function(fields) {
  structure(c(list(format = causal_model_format), fields), class = "causal_model")
}

# Returns the bare list, whose elements are quicker to reach. The C routines check the nodes.
validate_model <- function(model, arg = "object", call = caller_env()) {
  if (!inherits(model, "causal_model") || !is.list(model)) {
    abort_argument(model, "a model from `learn_causal_model()`", arg, call)
  }
  open_saved(model, arg, causal_model_format, "learn_causal_model", call, function(x) {
    if (identical(x$format, 1L)) x <- migrate_restored(x)
    names <- names(x$blueprint)
    is_whole <- all(
      is.integer(x$format), is.character(blueprint_types(x$blueprint)),
      identical(names(x$nodes), names), setequal(x$graph$nodes, names),
      identical(colnames(x$data$values), names), length(x$data$weights) == nrow(x$data$values),
      length(x$order) == length(names), is.integer(x$n),
      c(x$omitted$from, x$omitted$to) %in% names, is.double(x$omitted$support),
      is.double(x$omitted_scale),
      rlang::is_bool(x$certain) || is.character(x$certain),
      !anyNA(x$data$values) || is.matrix(x$completions$draws),
      vapply(x[c("derived", "constraints", "rules")], is.list, NA)
    )
    if (is_whole) x
  })
}

# Format 1 put each arrow that the data demanded into its node's pillow, unshrunk, and kept no
# other.
migrate_restored <- function(model) {
  names <- names(model$nodes)
  from <- names[model$restored[1L, ] + 1L]
  to <- names[model$restored[2L, ] + 1L]
  ones <- rep(1, length(from))
  model$omitted <- new_frame(list(
    from = from, to = to, scale = ones, size = NA * ones, support = ones
  ))
  model[c("format", "restored", "omitted_scale")] <- list(causal_model_format, NULL, 0)
  model
}
