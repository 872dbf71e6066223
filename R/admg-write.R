#' Write a causal graph for igraph or dagitty
#'
#' Hands your graph to another package, for instance to draw it with igraph or to find instruments
#' with dagitty. [as_admg()] reads either result back as the same graph.
#'
#' @inheritParams admg_nodes
#' @return `admg_to_igraph()` gives a directed igraph with the edge attribute `type`, in which a
#'   bidirected edge is a pair of opposite arcs of type `"<->"`. `admg_to_dagitty()` gives a
#'   dagitty DAG.
#' @examplesIf rlang::is_installed(c("igraph", "dagitty"))
#' graph <- as_admg(list(educ ~ distance, wage ~ educ, educ ~~ wage))
#' admg_to_igraph(graph)
#' dagitty::instrumentalVariables(admg_to_dagitty(graph), "educ", "wage")
#' @export
admg_to_igraph <- function(graph) {
  graph <- to_admg(graph, environment())
  need_package("igraph", environment())
  mutual <- graph$kind == 2L
  arcs <- rbind(c(graph$from, graph$to[mutual]), c(graph$to, graph$from[mutual]))
  out <- igraph::add_vertices(igraph::make_empty_graph(), length(graph$nodes), name = graph$nodes)
  igraph::add_edges(out, c(arcs), type = edge_types[c(graph$kind, graph$kind[mutual])])
}

#' @rdname admg_to_igraph
#' @export
admg_to_dagitty <- function(graph) {
  graph <- to_admg(graph, environment())
  need_package("dagitty", environment())
  unwritable <- grep("[[:cntrl:]]|\\\\$", graph$nodes, value = TRUE)
  if (length(unwritable)) cli::cli_abort("dagitty has no way to write {.val {unwritable}}.")
  graph$nodes <- sprintf('"%s"', gsub('"', '\\"', graph$nodes, fixed = TRUE))
  lines <- c("dag {", graph$nodes, format_edges(graph, seq_along(graph$from)), "}")
  dagitty::dagitty(paste(lines, collapse = "\n"))
}
