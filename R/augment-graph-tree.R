# The published algorithm: every combination of observed values, weighted by kernels.

# Returns what sample_models() does, and each path's `weight`.
grow_trees <- function(table, graphs, settings, call) {
  threshold <- settings$threshold %||% (1e-3 / nrow(table$values))
  bandwidths <- settings$bandwidth_scale * silverman_bandwidths(table)
  lambda <- settings$lambda %||% 0.5
  rules <- settings$rules
  plans <- lapply(graphs, plan_tree, merge_copied_rows(table), rules, settings$certain)
  limit <- max_rows(ncol(table$values)) %/% length(plans)
  real <- real_rows_under(lapply(plans, complete_under, table, settings$threads, call), table)
  donors <- one_completion(real)
  trees <- lapply(seq_along(plans), function(k) {
    first <- if (k == 1L) real$values
    tree <- grow_tree(plans[[k]], donors, bandwidths, threshold, limit, first, call)
    drop_broken_rows(tree, plans[[k]]$constraints, rules, table$blueprint, call)
  })
  weight <- unlist(lapply(trees, `[[`, "weight"), use.names = FALSE)
  mass <- sum(weight) / length(plans)
  report_pruning(mass, lambda, call)
  list(
    columns = stack_columns(lapply(trees, `[[`, "columns")), weight = weight, lambda = lambda,
    real = real,
    info = list(
      method = "the published probability tree", mass = mass,
      models = ifelse(
        bandwidths > 0, sprintf("Gaussian kernel, bandwidth %.3g", bandwidths), "identity kernel"
      ),
      rules = describe_rules(plans[[1L]]$constraints, rules, table$blueprint),
      notes = sprintf("%.1f%% of the tree's mass survived pruning.", 100 * mass)
    )
  )
}

plan_tree <- function(graph, table, rules, certain) {
  names <- colnames(table$values)
  plan <- plan_graph(graph, names, gates_first(table$blueprint))
  plan$is_certain <- is_certain(certain, names)
  plan$derived <- find_derived(table, plan$order)
  add_gates(plan_rules(plan, table, rules), table$blueprint)
}

# The columns start with the rows of the matrix `real`.
grow_tree <- function(plan, table, bandwidths, threshold, limit, real, call) {
  report <- progress_reporter("Growing the tree")
  tree <- .Call(C_grow_tree, table, plan, bandwidths, threshold, as.integer(limit), real, report)
  if (is.null(tree)) {
    cli::cli_abort(c(
      "The tree has more rows than the limit of {format_count(limit)} rows.",
      i = "Raise {.arg threshold}, lower {.arg bandwidth_scale}, or use the default method."
    ), call = call)
  }
  check_derived_kept(table, plan, tree$columns, call)
  tree
}

# Real rows obey the rules, so only paths are dropped.
drop_broken_rows <- function(tree, constraints, rules, blueprint, call) {
  broken <- breaks_any_rule(rules, blueprint, tree$columns, call)
  for (x in constraints) broken <- broken | .Call(C_breaks_constraint, x, tree$columns)
  if (!any(broken)) {
    return(tree)
  }
  list(
    columns = lapply(tree$columns, `[`, !broken),
    weight = tree$weight[!utils::tail(broken, length(tree$weight))]
  )
}

# Zero stands for the identity kernel.
silverman_bandwidths <- function(table) {
  vapply(seq_along(table$blueprint), function(j) {
    column <- table$blueprint[[j]]
    is_dummy <- column$type == "binary" && is.numeric(column$template)
    x <- table$values[!is.na(table$values[, j]), j]
    if (!is_dummy && !column$type %in% c("numeric", "count") || length(x) < 2L) {
      return(0)
    }
    spreads <- c(stats::sd(x), stats::IQR(x) / 1.349)
    (4 / 3 / length(x))^0.2 * if (spreads[[2L]] > 0) min(spreads) else spreads[[1L]]
  }, 0)
}

report_pruning <- function(mass, lambda, call) {
  advice <- c(i = "Lower {.arg threshold}, or use {.code method = \"sample\"}.")
  if (mass == 0 && lambda == 1) {
    cli::cli_abort(c("No path survived pruning, so no rows are left.", advice), call = call)
  }
  if (mass < 0.5) {
    cli::cli_warn(
      c("Only {signif(100 * mass, 2)}% of the tree's mass survived pruning.", advice),
      class = "causalaug_pruned"
    )
  }
}
