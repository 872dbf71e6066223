# Effects in a MAG or a PAG, which stands for many causal graphs. Its arrow `a -> b` says only that
# a is an ancestor of b, and a hidden cause may join them too unless the arrow is visible.
#
# Such a graph is kept as one member of its class. Its `ancestral` is a matrix with a column for
# each pair of nodes whose arrow was marked as perhaps confounded; in other graphs it is NULL.

# Flags the arrows among `edges` that a hidden cause may run beside. An arrow is visible if a node
# that is not joined to its head points into its tail, or into a chain of the head's parents that
# bidirected edges join to the tail (Zhang 2008, definition 8).
invisible_arrows <- function(graph, edges) {
  edges <- edges & graph$kind == 1L & !graph$unknown & !is.null(graph$ancestral)
  if (!any(edges)) {
    return(edges)
  }
  key <- function(a, b) pmin(a, b) * length(graph$nodes) + pmax(a, b)
  marked <- matrix(match(graph$ancestral, graph$nodes), 2L)
  is_marked <- key(graph$from, graph$to) %in% key(marked[1L, ], marked[2L, ]) | graph$chosen
  nodes <- seq_along(graph$nodes)
  for (edge in which(edges & !is_marked)) {
    tail <- nodes == graph$from[[edge]]
    head <- nodes == graph$to[[edge]]
    parents <- nodes %in% graph$from[graph$kind == 1L & !is_marked & head[graph$to]]
    chain <- shared_district(graph, tail, parents)
    pointing <- c(
      graph$from[chain[graph$to] & !graph$chosen], graph$to[chain[graph$from] & graph$kind == 2L]
    )
    joined <- touches(graph, head)
    edges[[edge]] <- all(pointing %in% c(graph$from[joined], graph$to[joined]))
  }
  edges
}

refuse_invisible <- function(graph, edges, what, call) {
  edges <- invisible_arrows(graph, edges)
  if (any(edges)) {
    cli::cli_abort(c(
      "The graph does not identify {what}: no number of rows would give it.",
      x = "It is a MAG or a PAG, in which a hidden cause may also join
           {format_some(format_edges(graph, edges), 4L)}.",
      i = "If you know that none does, write the graph with plain arrows."
    ), class = "causalaug_not_identified", call = call)
  }
}

# The generalised adjustment criterion (Perkovic, Textor, Kalisch and Maathuis 2018). Where it holds
# every member of the class has the same effect, so this returns ours with no direction left open.
settle_ancestral <- function(graph, set, outcome, by, what, call) {
  if (is.null(graph$ancestral)) {
    return(graph)
  }
  open <- open_arrows(graph)
  beside <- !touches(graph, set)
  onward <- some_arrows(graph, beside, open & beside)
  starts_path <- function(ends) {
    feeds <- upstream(graph, onward, ends)
    graph$kind == 1L & set[graph$from] & feeds[graph$to] | open & set[graph$to] & feeds[graph$from]
  }
  refuse_open(graph, open & starts_path(outcome | by), what, call)
  refuse_invisible(graph, starts_path(outcome | by), what, call)
  first <- starts_path(outcome)
  graph$chosen <- graph$chosen & graph$added
  if (!any(first)) {
    return(graph)
  }
  possible <- some_arrows(graph, TRUE, open)
  between <- downstream(graph, onward, seq_along(set) %in% graph$to[first]) &
    upstream(graph, onward, outcome)
  adjusted <- upstream(graph, possible, set | outcome | by) & !set &
    !downstream(graph, possible, between)
  named <- function(flags) graph$nodes[flags]
  if (!admg_separated(keep_edges(graph, !first), named(set), named(outcome), named(adjusted))) {
    # Our own member often shows why.
    identify_effect(graph, set, outcome | by, what, call)
    cli::cli_abort(
      "Cannot give {what}: no one adjustment is right for all the graphs that a MAG or a PAG stands
       for.",
      class = "causalaug_beyond_method", call = call
    )
  }
  graph
}
