# The default method: ancestral sampling from fitted conditionals.

sample_graphs <- function(table, graphs, size, lambda, threads, call) {
  size <- size %||% min(max(10 * nrow(table$values), 4000), 1e5)
  real <- complete_table(table)$values
  table <- merge_copied_rows(table)
  sizes <- diff(round(seq(0, size, length.out = length(graphs) + 1L)))
  samples <- lapply(seq_along(graphs), function(k) {
    lead <- if (k == 1L) real else real[0L, , drop = FALSE]
    sample_graph(table, graphs[[k]], sizes[[k]], lead, threads, call)
  })
  columns <- pool_columns(samples)
  choice <- list(lambda = lambda)
  if (is.null(lambda)) choice <- choose_lambda(table, columns, nrow(real))
  list(columns = columns, lambda = choice$lambda, info = list(
    method = "sampled from fitted conditionals", models = samples[[1L]]$models, notes = choice$note
  ))
}

sample_graph <- function(table, graph, size, lead, threads, call) {
  names <- colnames(table$values)
  plan <- plan_with_rules(graph, table, call)
  given <- vapply(table$blueprint, given_code, 0L, USE.NAMES = FALSE)
  drawn <- .Call(C_sample_graph, table, plan, given, plan$rules, as.integer(size), lead, threads)
  if (!is.null(drawn$unfitted)) {
    cli::cli_abort(
      "Cannot model {.var {names[drawn$unfitted]}}: its Markov pillow is past the limit of
       {limits$pillow} columns and categories.",
      call = call
    )
  }
  if (!is.null(drawn$impossible)) {
    rule <- Find(function(rule) rule$column + 1L == drawn$impossible, plan$rules)
    abort_derived(rule, names, "few synthetic rows give it a possible value", call)
  }
  drawn$models <- name_models(drawn$models, table, plan)
  drawn
}

# The values of ca_given in the C code.
given_code <- function(column) {
  switch(column$type,
    categorical = 4L,
    numeric = ,
    count = if (column$whole) 1L else if (column$free) 2L else 0L,
    3L
  )
}

# `codes` has a column for each node: family, gates, kinds of term, warp and tail.
name_models <- function(codes, table, plan) {
  families <- c("observed values", "ordered logit", "sequential logit", "mean + residual", "")
  models <- families[codes[1L, ] + 1L]
  models[codes[1L, ] == 1L & blueprint_types(table$blueprint) == "binary"] <- "logit"
  has <- function(bits) bitwAnd(codes[3L, ], bits) > 0L
  mark <- function(where, text) c("", paste0(", ", text))[where + 1L]
  models <- paste0(
    models, mark(has(6L), "curved"), mark(has(8L), "interactions"),
    mark(has(16L), "varying spread"), mark(codes[4L, ] > 0L, "log scale"),
    mark(codes[5L, ] > 0L, "robust"), mark(codes[1L, ] == 3L & codes[2L, ] > 0L, "spike")
  )
  for (rule in plan$rules) {
    sources <- colnames(table$values)[rule$sources + 1L]
    models[[rule$column + 1L]] <- paste("derived from", toString(sources))
  }
  models
}
