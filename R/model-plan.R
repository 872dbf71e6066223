# What each column is drawn from, and in what order. C counts columns from zero.

# Returns the `order`, and the `pillows` in that order.
plan_graph <- function(graph, columns, order = columns) {
  pillows <- admg_pillows(graph, order)
  list(
    order = match(names(pillows), columns) - 1L,
    pillows = lapply(pillows, function(members) match(members, columns) - 1L)
  )
}

# Adds the `derived` columns, moved after their sources where the graph allows.
plan_derived <- function(graph, table, call) {
  names <- colnames(table$values)
  plan <- plan_graph(graph, names)
  plan$derived <- find_derived(table, plan$order)
  early <- backward_rules(table, plan$order, plan$derived)
  if (length(early)) {
    late <- names[rule_columns(early) + 1L]
    plan <- plan_graph(graph, names, c(setdiff(names, late), late))
    plan$derived <- find_derived(table, plan$order)
    stuck <- Find(
      function(rule) is_binding(rule, table, plan), backward_rules(table, plan$order, plan$derived)
    )
    if (!is.null(stuck)) abort_derived(stuck, names, "the graph puts it before them", call)
  }
  plan
}

# Adds the `constraints`. Columns that a rule ties together are not independent, whatever the graph
# says, so each joins the pillows of the later ones.
plan_rules <- function(plan, table, rules) {
  plan$constraints <- find_constraints(table, rule_columns(plan$derived))
  is_binary <- blueprint_types(table$blueprint) == "binary"
  dummies <- Filter(function(rule) all(is_binary[c(rule$column, rule$sources) + 1L]), plan$derived)
  declared <- lapply(rules, function(rule) match(all.vars(rule), names(table$blueprint)) - 1L)
  tied <- c(lapply(plan$constraints, `[[`, "columns"), lapply(dummies, `[[`, "sources"), declared)
  for (columns in tied) {
    positions <- sort(match(columns, plan$order))
    for (k in seq_along(positions)[-1L]) {
      earlier <- plan$order[positions[seq_len(k - 1L)]]
      plan$pillows[[positions[[k]]]] <- union(plan$pillows[[positions[[k]]]], earlier)
    }
  }
  plan
}
