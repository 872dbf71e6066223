#' Ask questions of a causal graph
#'
#' @description
#' What causes a variable? Does the graph say that two are unrelated, once others are held fixed?
#' These functions answer from the graph alone, with no data. A *node* is one of its variables.
#'
#' * `admg_nodes()` lists the nodes, and `admg_order()` lists them with causes before effects.
#' * `admg_parents()` gives the direct causes of any of `nodes`, and `admg_ancestors()` all their
#'   causes. A node counts among its own ancestors.
#' * `admg_separated()` says whether the graph makes `x` and `y` independent when `given` is held
#'   fixed (m-separation).
#' * `admg_blanket()` gives the fewest nodes that say all there is to say about `nodes` (their
#'   Markov blanket).
#' * `admg_districts()` groups the nodes that hidden common causes join, directly or in a chain.
#' * `admg_pillows()` gives the earlier nodes on which each node must be modelled. Without hidden
#'   causes these are its direct causes.
#' * `admg_project()` removes unmeasured nodes, and keeps the causal paths and the independences
#'   among the others (the latent projection).
#'
#' @details
#' A node's Markov pillow is its district among the nodes up to it in the order, with that
#' district's parents. The joint distribution is the product of each node's distribution given its
#' pillow.
#'
#' @param graph An `admg`, or anything that [as_admg()] takes.
#' @param order A character vector of names. Where the edges leave a choice, earlier names come
#'   first; the default is the graph's own order of nodes.
#' @param nodes,latent Character vectors of nodes.
#' @param x,y,given Character vectors of nodes, with none in common.
#' @return A character vector of nodes, except that `admg_districts()` gives a list of them,
#'   `admg_pillows()` a named list in topological order, `admg_separated()` `TRUE` or `FALSE`, and
#'   `admg_project()` an `admg`.
#' @references Richardson, T. (2003). Markov properties for acyclic directed mixed graphs.
#'   *Scandinavian Journal of Statistics*, 30, 145-157.
#' @examples
#' graph <- as_admg(list(educ ~ ability + distance, wage ~ ability + educ))
#' admg_order(graph)
#' admg_parents(graph, "wage")
#' admg_ancestors(graph, "wage")
#' admg_blanket(graph, "distance")
#' admg_separated(graph, "distance", "wage", given = c("educ", "ability"))
#'
#' measured <- admg_project(graph, "ability")
#' admg_nodes(measured)
#' admg_districts(measured)
#' admg_pillows(measured)
#' @export
admg_nodes <- function(graph) {
  to_admg(graph, environment())$nodes
}

#' @rdname admg_nodes
#' @export
admg_order <- function(graph, order = NULL) {
  graph <- to_admg(graph, environment())
  .Call(C_graph_order, graph, rank_nodes(graph, order, environment()))
}

#' @rdname admg_nodes
#' @export
admg_parents <- function(graph, nodes) {
  relatives_of(to_admg(graph, environment()), nodes, "parents", environment())
}

#' @rdname admg_nodes
#' @export
admg_ancestors <- function(graph, nodes) {
  relatives_of(to_admg(graph, environment()), nodes, "ancestors", environment())
}

#' @rdname admg_nodes
#' @export
admg_blanket <- function(graph, nodes) {
  relatives_of(to_admg(graph, environment()), nodes, "blanket", environment())
}

#' @rdname admg_nodes
#' @export
admg_districts <- function(graph) {
  .Call(C_graph_districts, to_admg(graph, environment()))
}

#' @rdname admg_nodes
#' @export
admg_pillows <- function(graph, order = NULL) {
  call <- environment()
  graph <- to_admg(graph, call)
  .Call(C_graph_pillows, graph, rank_nodes(graph, order, call)) %||%
    abort_graph_size("The graph that joins each node to its pillow", call)
}

#' @rdname admg_nodes
#' @export
admg_separated <- function(graph, x, y, given = NULL) {
  call <- environment()
  graph <- to_admg(graph, call)
  x <- find_nodes(graph, x, call)
  y <- find_nodes(graph, y, call)
  given <- find_nodes(graph, given, call)
  shared <- c(x[x %in% c(y, given)], y[y %in% given])
  if (length(shared)) {
    cli::cli_abort("{.val {graph$nodes[shared]}} must be in only one of `x`, `y` and `given`.")
  }
  .Call(C_graph_separated, graph, x, y, given)
}

#' @rdname admg_nodes
#' @export
admg_project <- function(graph, latent) {
  call <- environment()
  graph <- to_admg(graph, call)
  project(graph, find_nodes(graph, latent, call), call)
}
