# Learns a mechanism's regressions from the sources: its `outcomes`, a node for each column given
# all that bear on it, and its `chains`, which list nodes in an order in which rows can be drawn.

# `mechanism` holds what is known so far. The table's rows have `domains`, and perhaps `times`.
learn_nodes <- function(mechanism, table, graph, with_chains, call) {
  sorted <- order(table$domains, table$times %||% table$domains)
  rows <- code_rows(table$values[sorted, , drop = FALSE], table$times[sorted], mechanism)
  rows[c("domains", "weights")] <- list(table$domains[sorted], table$weights[sorted])
  width <- sum(vapply(rows$terms, ncol, 0L))
  if (width > limits$pillow) {
    abort_limit("The mechanism has", width, limits$pillow, "columns and categories", call)
  }
  # A chain's last node is often an outcome's too.
  fitted <- new.env()
  fit <- function(column, pillow) {
    key <- paste(c(column, sort(pillow)), collapse = " ")
    rlang::env_cache(
      fitted, key, fit_node(new_node(column, sort(pillow), mechanism), rows, mechanism, call)
    )
  }
  fixed <- fixed_columns(mechanism)
  names <- mechanism$columns
  outcomes <- lapply(seq_along(names), function(j) {
    others <- if (is.null(graph)) names[-j] else admg_blanket(graph, names[[j]])
    if (!j %in% fixed) fit(j, match(others, names))
  })
  chains <- if (with_chains) {
    lapply(plan_chains(names, fixed, graph), function(pillows) {
      unname(Map(function(name, pillow) fit(match(name, names), pillow), names(pillows), pillows))
    })
  }
  list(outcomes = outcomes, chains = chains)
}

# For each chain, the pillows of its columns in order. Without a graph no order is the right one, so
# the rows come from two that are each other's reverse.
plan_chains <- function(names, fixed, graph) {
  moving <- setdiff(seq_along(names), fixed)
  if (!is.null(graph)) {
    pillows <- lapply(admg_pillows(graph, names[c(fixed, moving)]), match, names)
    return(list(pillows[!names(pillows) %in% names[fixed]]))
  }
  lapply(unique(list(moving, rev(moving))), function(order) {
    pillows <- lapply(seq_along(order), function(i) c(order[seq_len(i - 1L)], fixed))
    rlang::set_names(pillows, names[order])
  })
}

fit_node <- function(node, rows, mechanism, call) {
  terms <- node_terms(rows, node, mechanism)
  knots <- mechanism$periods$knots
  family <- mechanism$coding[[node$column]]$family
  node$fits <- lapply(seq_len(part_count(mechanism, node$column)), function(part) {
    y <- node_response(rows, node, part, mechanism)
    used <- which(!is.na(y + rowSums(terms)))
    domains <- unique(rows$domains[used])
    if (length(domains) < 2L) abort_unfitted(node, mechanism, call)
    panel <- new_panel(
      terms[used, , drop = FALSE], rows$weights[used], match(rows$domains[used], domains)
    )
    own <- panel_domains(panel)
    # Survey weights say how rows count within a domain, not how much is known about it.
    panel$weights <- panel$weights / stats::ave(panel$weights, own)
    panel$times <- rows$times[used]
    means <- domain_means(panel$values, panel)[own, , drop = FALSE]
    panel$terms <- varying_terms(panel$values, node, means)
    shared <- cbind(panel$values, if (length(knots)) period_steps(panel$times, knots))
    c(fit_regression(y[used], shared, panel, family, diff(knots)), list(domains = domains))
  })
  node
}

abort_unfitted <- function(node, mechanism, call) {
  cli::cli_abort(call = call, c(
    "Cannot model {.var {mechanism$columns[[node$column]]}}: only one domain has rows for it.",
    i = "Leave out columns that are mostly missing, and merge categories that only one domain has."
  ))
}
