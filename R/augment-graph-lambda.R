# The default weight of the synthetic rows; src/core/model/blend.h says how it is lowered.

# A list of `lambda` and, if it was lowered, a `note`. The first `real_rows` rows are real.
choose_lambda <- function(table, synthetic, real_rows) {
  highest <- starting_lambda(nrow(table$values))
  columns <- which(!blueprint_types(table$blueprint) %in% c("categorical", "constant"))
  columns <- columns[seq_along(columns) <= core$max_blend_columns] - 1L
  chosen <- .Call(C_choose_lambda, table, columns, synthetic, real_rows, highest)
  list(lambda = chosen[[1L]], note = sprintf(
    "Lambda was lowered from %g because the synthetic rows misstate how `%s` relates to the %s",
    highest, names(table$blueprint)[chosen[[2L]]],
    "other columns. The graph may lack an edge: see check_graph()."
  ))
}

# The conditionals' bias stays as real rows are added, while the noise that they remove falls. A
# share that falls as 1 / n leaves a bias that is ever smaller beside the standard error.
starting_lambda <- function(n) {
  min(signif(250 / (n + 200), 2L), 0.75)
}
