# A causal model as it is saved. src/r_nodes.c describes the fitted part of each node.

causal_model_format <- 1L

new_causal_model <- function(fields) {
  structure(c(list(format = causal_model_format), fields), class = "causal_model")
}

# Returns the bare list, whose elements are quicker to reach. The C routines check the nodes.
validate_model <- function(model, arg = "object", call = caller_env()) {
  if (!inherits(model, "causal_model") || !is.list(model)) {
    abort_argument(model, "a model from `learn_causal_model()`", arg, call)
  }
  open_saved(model, arg, causal_model_format, "learn_causal_model", call, function(x) {
    names <- names(x$blueprint)
    is_whole <- all(
      is.integer(x$format), is.character(blueprint_types(x$blueprint)),
      identical(names(x$nodes), names), setequal(x$graph$nodes, names),
      identical(colnames(x$data$values), names), length(x$data$weights) == nrow(x$data$values),
      length(x$order) == length(names), is.integer(x$n),
      is.matrix(x$restored), rlang::is_bool(x$certain),
      !anyNA(x$data$values) || is.matrix(x$completions$draws),
      vapply(x[c("derived", "constraints", "rules")], is.list, NA)
    )
    if (is_whole) x
  })
}
