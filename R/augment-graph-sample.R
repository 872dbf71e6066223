# The default method: rows drawn from fitted causal models, in equal shares.

sample_models <- function(table, models, size, lambda, threads, call) {
  size <- size %||% default_size(nrow(table$values))
  real <- complete_table(table)$values
  sizes <- diff(round(seq(0, size, length.out = length(models) + 1L)))
  columns <- stack_columns(lapply(seq_along(models), function(k) {
    draw_rows(models[[k]], sizes[[k]], if (k == 1L) real, threads, call)
  }))
  lambda <- lambda %||% default_lambda(merge_copied_rows(table), columns, nrow(real))
  notes <- lapply(models, function(x) describe_restored(x$restored, names(x$nodes)))
  rules <- lapply(models, function(x) describe_rules(x$constraints, x$rules, x$blueprint))
  list(columns = columns, lambda = lambda, info = list(
    method = "sampled from fitted conditionals", models = pool_words(lapply(models, describe_nodes)),
    rules = unique(unlist(rules)), notes = unique(unlist(notes))
  ))
}

default_size <- function(n) {
  min(max(10 * n, 4000), 1e5)
}

# For each column, the descriptions that differ between the models.
pool_words <- function(words) {
  if (length(words) == 1L) {
    return(words[[1L]])
  }
  do.call(mapply, c(function(...) paste(unique(c(...)), collapse = "; or "), unname(words)))
}
