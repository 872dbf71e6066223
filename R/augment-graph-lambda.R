# The default weight of the synthetic rows; src/core/model/blend.h says how it is lowered.

# A list of `lambda` and, if it was lowered, a `note`. The first `lead` rows are real.
choose_lambda <- function(table, synthetic, lead) {
  # The conditional models' bias stays as real rows are added, while the noise they remove falls.
  highest <- min(max(round(250 / (nrow(table$values) + 200), 2L), 0.25), 0.75)
  columns <- which(!blueprint_types(table$blueprint) %in% c("categorical", "constant"))
  columns <- columns[seq_along(columns) <= core$max_blend_columns] - 1L
  chosen <- .Call(C_choose_lambda, table, columns, synthetic, lead, highest)
  list(lambda = chosen[[1L]], note = sprintf(
    "Lambda was lowered from %g because the synthetic rows misstate how `%s` relates to the %s",
    highest, names(table$blueprint)[chosen[[2L]]],
    "other columns. The graph may lack an edge: see check_graph()."
  ))
}
