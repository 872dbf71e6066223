# Columns that are exact functions of others, such as age squared.

# Rules for the columns that are exact functions of those before them in `order`. Each has a
# `column` and `sources`, all counted from zero.
find_derived <- function(table, order = seq_len(ncol(table$values)) - 1L) {
  coded <- as.integer(blueprint_types(table$blueprint) %in% c("ordered", "categorical"))
  rules <- search_observed(
    table$values, function(values) .Call(C_find_rules, values, order, coded),
    function(rule) c(rule$column, rule$sources),
    function(rule, x) !keeps_derived(rule, x, table) || has_filler(rule, table$blueprint)
  )
  rules[!duplicated(rule_columns(rules))]
}

keeps_derived <- function(rule, columns, table) {
  j <- rule$column + 1L
  error <- abs(.Call(C_apply_rule, rule, columns) - columns[[j]])
  isTRUE(all(error <= core$rule_tolerance * diff(range(table$values[, j], na.rm = TRUE))))
}

# Whether a source is missing by design in rows where the derived column is not.
has_filler <- function(rule, blueprint) {
  gates <- lapply(blueprint[c(rule$column, rule$sources) + 1L], function(column) {
    paste(column$skip$gates, column$skip$levels)
  })
  !all(unlist(gates) %in% gates[[1L]])
}

rule_columns <- function(rules) {
  vapply(rules, `[[`, 0L, "column")
}

# Rules that show only when the order is reversed, such as an age group that precedes age.
backward_rules <- function(table, order, forward) {
  # Columns that the forward rules already tie together share a family.
  family <- seq_along(order)
  members <- function(rule) c(rule$column, rule$sources) + 1L
  for (rule in forward) family[family %in% family[members(rule)]] <- family[[rule$column + 1L]]
  rules <- find_derived(table, rev(order))
  rules[vapply(rules, function(rule) length(unique(family[members(rule)])) > 1L, NA)]
}

# Whether rows that break the rule are grounds for refusing. A discrete column can follow a rule
# exactly in a sample that the population only nearly follows, unless it often leaves its commonest
# value. And a class that causes a measurement may well separate its values.
is_binding <- function(rule, table, plan) {
  j <- rule$column + 1L
  # These rules can be solved for a later column, where ties or a few values hid them.
  solvable <- core$form[c("linear", "sqrt", "log", "exp", "inverse")]
  is_early <- match(rule$column, plan$order) < max(match(rule$sources, plan$order))
  if (is_early && rule$form %in% solvable) {
    return(FALSE)
  }
  if (rule$form != core$form[["step"]] && is.null(table$blueprint[[j]]$levels)) {
    return(TRUE)
  }
  x <- table$values[!is.na(table$values[, j]), j]
  !rule$column %in% with_causes(rule$sources, plan) &&
    length(x) >= 100L && length(x) - max(tabulate(match(x, x))) >= 30L
}

# From the plan's last column back, so that causes of causes are found.
with_causes <- function(columns, plan) {
  for (k in rev(seq_along(plan$order))) {
    if (plan$order[[k]] %in% columns) columns <- union(columns, plan$pillows[[k]])
  }
  columns
}

check_derived_kept <- function(table, plan, columns, call) {
  table <- merge_copied_rows(table)
  rules <- c(plan$derived, backward_rules(table, plan$order, plan$derived))
  for (rule in Filter(function(rule) is_binding(rule, table, plan), rules)) {
    if (!keeps_derived(rule, columns, table)) {
      abort_derived(rule, colnames(table$values), "the tree's rows would break that", call)
    }
  }
}

# No class of the model's column `j` is impossible. A grouping that n rows obey fails about one new
# row in n, if only because its breaks lie somewhere between two rows. Elsewhere only rounding
# gives zero.
leave_room <- function(probabilities, model, j) {
  is_step <- vapply(model$derived, function(rule) {
    rule$form == core$form[["step"]] && (j - 1L) %in% c(rule$column, rule$sources)
  }, NA)
  room <- if (any(is_step)) 1 / (model$n + 1) else 1e-12
  (1 - room) * probabilities + room / ncol(probabilities)
}

abort_derived <- function(rule, names, reason, call) {
  cli::cli_abort(c(
    "Column {.var {names[rule$column + 1L]}} is derived from {.var {names[rule$sources + 1L]}},
     and {reason}.",
    i = "Leave it out of the graph, and compute it afterwards or in the model's formula."
  ), call = call)
}
