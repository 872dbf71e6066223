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
      plan <- add_arrow(plan, plan$order[positions[seq_len(k - 1L)]], plan$order[[positions[[k]]]])
    }
  }
  plan
}

# Adds to the pillows the omitted arrows that the data demand, and lists them as `restored`: a
# matrix with a column for each, of its two ends. A derived column already has its sources.
restore_arrows <- function(plan, table, certain, threads) {
  is_tested <- !certain & !(seq_along(plan$order) - 1L) %in% rule_columns(plan$derived)
  found <- .Call(C_restore_arrows, as_evidence(table), plan, as.integer(is_tested), threads)
  arrows <- rbind(found[found >= 0L], col(found)[found >= 0L] - 1L)
  for (k in seq_len(ncol(arrows))) plan <- add_arrow(plan, arrows[1L, k], arrows[2L, k])
  plan$restored <- arrows
  plan
}

add_arrow <- function(plan, from, to) {
  position <- match(to, plan$order)
  plan$pillows[[position]] <- union(plan$pillows[[position]], from)
  plan
}

# The complete rows, as the routines that weigh a graph against them take them.
as_evidence <- function(table) {
  table <- complete_table(table)
  levels <- lengths(lapply(table$blueprint, `[[`, "levels"), use.names = FALSE)
  list(
    values = table$values, weights = table$weights, effective_rows = kish_size(table$weights),
    levels = levels * unname(blueprint_types(table$blueprint) == "categorical")
  )
}

describe_restored <- function(restored, names) {
  if (length(restored)) {
    arrows <- paste(names[restored[1L, ] + 1L], "->", names[restored[2L, ] + 1L])
    sprintf(
      "Restored %s, which the graph omits and the data plainly demand. The data do not give the %s",
      format_some(arrows), "direction."
    )
  }
}

model_plan <- function(model) {
  pillows <- lapply(model$nodes, function(node) match(node$pillow, names(model$nodes)) - 1L)
  list(order = model$order, pillows = pillows[model$order + 1L], derived = model$derived)
}

# Moves to the end of each pillow the members that only unknown arrows put there, and gives their
# number by column as `doubtful`.
mark_unknown <- function(plan, graph, names) {
  plan$doubtful <- integer(length(names))
  if (!any(graph$unknown)) {
    return(plan)
  }
  order <- names[plan$order + 1L]
  known <- plan_graph(keep_edges(graph, !graph$unknown), names, order)$pillows
  doubtful <- Map(setdiff, plan_graph(graph, names, order)$pillows, known)
  plan$pillows <- Map(function(all, last) c(setdiff(all, last), last), plan$pillows, doubtful)
  plan$doubtful[plan$order + 1L] <- lengths(doubtful)
  plan
}
