# Operations on a graph or draft that is already read, which both building and querying use.

check_node_names <- function(nodes, call) {
  if (!is.character(nodes) || anyNA(nodes) || !all(nzchar(nodes))) {
    cli::cli_abort("Node names must be text, and neither empty nor missing.", call = call)
  }
  if (anyDuplicated(nodes)) {
    cli::cli_abort("Two nodes are named {.val {nodes[anyDuplicated(nodes)]}}.", call = call)
  }
  nodes
}

check_acyclic <- function(draft, call) {
  if (draft$pag) draft$kind <- settle_circles(draft$kind)
  cycle <- .Call(C_graph_cycle, draft)
  if (!length(cycle)) {
    return(invisible())
  }
  if (length(cycle) > 20L) cycle <- c(cycle[1:20], "...")
  cli::cli_abort(c(
    "The graph has a cycle: {paste(c(cycle, cycle[[1]]), collapse = ' -> ')}.",
    i = "Remove or reverse one of these edges.",
    i = if (length(cycle) == 2L) "For a shared cause use `<->`, and for an unknown direction `--`."
  ), call = call)
}

find_nodes <- function(graph, nodes, call, arg = caller_arg(nodes)) {
  if (!is.null(nodes) && (!is.character(nodes) || anyNA(nodes))) {
    abort_argument(nodes, "names of nodes", arg, call)
  }
  found <- match(nodes, graph$nodes)
  if (anyNA(found)) {
    absent <- nodes[is.na(found)]
    cli::cli_abort(
      c("The graph has no node{?s} {.val {absent}}.", suggest_names(absent, graph$nodes)),
      call = call
    )
  }
  found
}

rank_nodes <- function(graph, order, call) {
  if (is.null(order)) {
    return(NULL)
  }
  if (!is.character(order)) abort_argument(order, "a character vector", "order", call)
  match(graph$nodes, order, nomatch = length(order) + 1L)
}

relatives_of <- function(graph, nodes, relation, call) {
  .Call(C_graph_relatives, graph, core$relation[[relation]], find_nodes(graph, nodes, call))
}

project <- function(graph, latent, call) {
  kept <- rep(TRUE, length(graph$nodes))
  kept[latent] <- FALSE
  if (!any(kept)) cli::cli_abort("Every node of the graph is latent.", call = call)
  edges <- .Call(C_graph_project, graph, latent) %||% abort_graph_size("The projection", call)
  # An edge that runs through a removed node is as doubtful as any edge at such a node.
  key <- function(x) (x$from * as.double(length(kept)) + x$to) * 2 + x$kind
  old <- match(key(edges), key(graph))
  is_removed <- !kept[graph$from] | !kept[graph$to]
  for (flag in c("unknown", "chosen")) {
    edges[[flag]] <- ifelse(is.na(old), any(graph[[flag]] & is_removed), graph[[flag]][old])
  }
  # In a MAG or a PAG, a hidden cause may run beside any arrow that stands for a longer path.
  if (!is.null(graph$ancestral)) {
    joined <- rbind(graph$nodes[edges$from], graph$nodes[edges$to])[, is.na(old), drop = FALSE]
    graph$ancestral <- cbind(graph$ancestral, joined)
  }
  moved <- cumsum(kept)
  graph[c("from", "to", "kind")] <- list(moved[edges$from], moved[edges$to], edges$kind)
  graph[c("unknown", "chosen")] <- edges[c("unknown", "chosen")]
  graph$nodes <- graph$nodes[kept]
  if (length(graph$tiers)) {
    graph$tiers <- Filter(length, lapply(graph$tiers, intersect, graph$nodes))
  }
  new_admg(graph)
}
