# The admg class. Readers (R/admg-read*.R) return a draft, and build_admg() checks and finishes it.

#' Say what causes what: make a causal graph
#'
#' A causal graph holds what you know about your variables. `a -> b` says that `a` causes `b`, and
#' `a <-> b` that something unmeasured causes both. The simplest way to write one is a list of
#' formulas, each with an effect on the left and its causes on the right; `a ~~ b` gives `a <-> b`.
#' If you know only which variables come first, give `tiers`.
#'
#' `as_admg()` also reads the graphs of most other software, and every function with a `graph`
#' argument calls it for you. The name stands for acyclic directed mixed graph. Its variables are
#' called *nodes*, its arrows *edges*, and a two-headed arrow is *bidirected*.
#'
#' @section Inputs:
#' * **Edge list**: a data frame with columns `from`, `to` and optionally `type` (or `v`, `w`, `e`,
#'   or `name`, `to`, `direction`), in any letter case, or a two-column matrix. A type is `->`
#'   (also when blank), `<-`, `<->`, or one of the partly known edges below. A logical column
#'   `bidirected` may stand in for it. Stray spaces, blank rows and repeated edges are ignored.
#' * **Formulas**, one or a list: `y ~ x + z` lists the parents of `y`, `a ~~ b` is `a <-> b`, and
#'   `y ~ 1` is a node without parents. Only a formula's variables count: `y ~ log(x)` is
#'   `x -> y`, and a message says so.
#' * **igraph**: an edge attribute `type`, a logical `bidirected`, or `description = "U"` marks
#'   bidirected edges. Without one, a pair of opposite arcs is a bidirected edge.
#' * **dagitty** and **ggdag** objects. Nodes marked latent or unobserved are projected out. One
#'   marked selected is refused, since these graphs cannot express selection bias.
#' * **lavaan**: a fitted model or its table of parameters, with the covariances that `sem()`
#'   added. Paths fixed at zero are no edges; factors are projected out.
#' * **bnlearn**: networks, fitted or not. Arcs both ways are undirected.
#' * **pcalg**: the results of `pc()`, `fci()`, `rfci()`, `ges()` and `lingam()`, their `amat`
#'   matrices, and directed `graphNEL` objects.
#' * **Matrix**, with `orientation`. In an adjacency matrix, ones both ways are an undirected edge.
#'
#' A skeleton, such as the result of `bnlearn::mmpc()`, says nothing about causes and is refused.
#'
#' @section Text and files:
#' Give a string, a vector of lines, or the path of a file in UTF-8. Text is never run as code.
#' If any of it is not understood, the error shows the line.
#' * **Arrows**: `"a -> b -> c; {a b} -> d; c <-> d"`, with a semicolon or a new line between
#'   paths. Put a name with spaces or punctuation in double quotes.
#' * **dagitty**'s `dag { }`, `pdag { }`, `mag { }` and `pag { }`.
#' * **DOT** (Graphviz, DoWhy, Tetrad, causal-learn). An edge is what `dir`, `arrowhead` and
#'   `arrowtail` draw: `dir=both` is `<->`, `dir=none` is `--`, and `odot` is a circle. An edge
#'   with `style=invis` is none. A numbered node is named by its `label`.
#' * **GML** (DoWhy, NetworkX, igraph). A node is named by its `label`, or else its `name` or `id`;
#'   in a file that igraph wrote, `name` comes first. Here and in DOT, nodes whose `observed` is
#'   `"no"` are projected out.
#' * **Tetrad**'s and causal-learn's lists of `Graph Nodes:` and `Graph Edges:`. Nodes in
#'   parentheses are projected out. An edge marked `pl` makes the graph a PAG.
#' * **Tetrad's knowledge** files (`/knowledge`) give tiers, with their marks `*` and `-`, and
#'   forbidden and required arrows. Every other pair is unknown. Wildcards are refused.
#' * **lavaan** model syntax gives only the paths and covariances that you typed. Put a name with
#'   spaces or punctuation in backticks. In `y ~ x*z`, `x` is a label; one that is also a variable
#'   is refused. Instruments (`|~`) add nothing.
#' * **bnlearn** model strings, such as `"[a][b|a]"`.
#' * **Rows of numbers** are a matrix, and need `orientation`.
#'
#' @section Tiers and unknown arrows:
#' A pair of variables is joined, known to be unjoined, or unknown. In an ordinary graph every pair
#' that you omit is unjoined, which is a strong claim. With `tiers` you claim only an order: nothing
#' affects an earlier tier. Arrows in `x` are then known to be there, arrows in `forbidden` are
#' known to be absent, and every other pair is unknown. Within a tier the direction is unknown too,
#' so forbid both directions, as `a ~~ b` does, to part two of its members.
#'
#' The formula `y ~ .` says that anything else may be a cause of `y`, including columns of the data
#' that the graph does not name.
#'
#' An unknown arrow counts in predictions as far as the data support it. For coefficients, effects
#' and the queries of [admg_nodes()] it counts as present, so only an absence that you assert can
#' move an estimate. A graph with unknown arrows may have 1,000 nodes.
#'
#' @section Partly known graphs:
#' Programs that search for a graph often leave some directions open. Undirected edges (`--`), as in
#' a CPDAG, get directions that add no cycle and no new common effect of two unjoined causes. In a
#' PAG, `o->` becomes `->`, and `o-o` is treated like `--`. All such choices imply the same
#' independences. A message, also kept in `$note`, says which was made; where none exists you get an
#' error. To use several candidate graphs, give `augment_graph()` a list.
#'
#' [estimate_effect()] answers only where all the graphs of the class agree. It knows that the
#' arrows of a MAG or a PAG may be confounded, if the graph was read as one.
#'
#' A graph may have a million nodes and 20 million edges.
#'
#' @param x A graph in one of the forms below; for the methods, an `admg`.
#' @param nodes A character vector. For a matrix or igraph without names, the names of its nodes.
#'   Otherwise nodes to list first, which may be ones without edges.
#' @param latent A character vector of unmeasured nodes, to remove as [admg_project()] does.
#' @param orientation A string, for a bare matrix: `"row_to_column"` if `x[a, b]` marks
#'   `a -> b` (igraph, bnlearn), `"column_to_row"` if it marks `b -> a` (pcalg's CPDAGs, LiNGAM),
#'   `"pag"` for pcalg's codes of edge marks (1, 2, 3), or `"causal-learn"` for that library's
#'   (-1, 1, 2).
#' @param tiers A list of character vectors of nodes, earliest first. `x` may then be left out.
#' @param forbidden With `tiers`, the arrows known to be absent, in any form that `x` takes.
#' @param ... Not used.
#' @return An `admg`: a plain list that can be saved. `as.data.frame()` gives its edges as `from`,
#'   `to` and `type`, and so leaves out nodes without edges. If some are `unknown`, a column says
#'   which.
#' @seealso [admg_nodes()] to query a graph.
#' @examples
#' graph <- as_admg(list(educ ~ father_educ + siblings, occ ~ educ, father_educ ~~ siblings))
#' graph
#' as.data.frame(graph)
#'
#' as_admg(tiers = list(c("age", "sex"), "educ", c("occ", "income")), forbidden = occ ~ age)
#'
#' as_admg(data.frame(from = c("ability", "ability"), to = c("educ", "wage")), latent = "ability")
#' as_admg(data.frame(from = c("a", "b"), to = c("b", "c"), type = "--"))
#' as_admg("digraph { educ -> {occ, wage}; occ -> wage [dir=both] }")
#' @export
as_admg <- function(x, nodes = NULL, latent = NULL, orientation = NULL, tiers = NULL,
                    forbidden = NULL) {
  call <- environment()
  if (is.null(tiers)) rlang::check_required(x) else tiers <- check_tiers(tiers, call)
  if (!length(c(nodes, latent, orientation, tiers)) && is.null(forbidden)) {
    return(to_admg(x, call))
  }
  draft <- if (missing(x)) new_draft(NULL, NULL, NULL, 1L) else read_graph(x, call, orientation)
  if (!is.null(nodes)) draft <- set_nodes(draft, check_node_names(nodes, call), call)
  if (!is.null(tiers)) {
    draft$unnamed <- FALSE
    draft <- set_nodes(draft, union(nodes, unlist(tiers, use.names = FALSE)), call)
  } else if (!is.null(forbidden)) {
    cli::cli_abort(
      "{.arg forbidden} needs {.arg tiers}: without them, every omitted arrow is absent."
    )
  }
  find_nodes(draft, latent, call)
  draft$latent <- union(draft$latent, latent)
  build_admg(draft, call, tiers, if (!is.null(forbidden)) read_graph(forbidden, call))
}

to_admg <- function(x, call) {
  if (inherits(x, "admg")) check_admg(x, call) else build_admg(read_graph(x, call), call)
}

set_nodes <- function(draft, nodes, call) {
  if (isTRUE(draft$unnamed)) {
    if (length(nodes) != length(draft$nodes)) {
      cli::cli_abort("{.arg nodes} must name all {length(draft$nodes)} nodes.", call = call)
    }
  } else {
    nodes <- union(nodes, draft$nodes)
    moved <- match(draft$nodes, nodes)
    draft$from <- moved[draft$from]
    draft$to <- moved[draft$to]
  }
  draft$nodes <- nodes
  draft
}

build_admg <- function(draft, call, tiers = NULL, forbidden = NULL) {
  check_graph_size(length(draft$nodes), length(draft$from), call)
  check_node_names(draft$nodes, call)
  check_acyclic(draft, call)
  if (draft$pag || max(draft$kind, 0L) > 2L) draft <- choose_member(draft, call)
  redundant <- .Call(C_graph_redundant, draft)
  if (length(redundant)) draft <- keep_edges(draft, -redundant)
  graph <- new_admg(draft)
  if (!is.null(tiers)) graph <- apply_tiers(graph, tiers, forbidden, call)
  if (length(draft$dots)) graph <- apply_dots(graph, draft$dots, call)
  if (length(draft$latent)) graph <- project(graph, match(draft$latent, draft$nodes), call)
  graph
}

#' @rdname as_admg
#' @export
as.data.frame.admg <- function(x, ...) {
  edges <- list(from = x$nodes[x$from], to = x$nodes[x$to], type = edge_types[x$kind])
  list2DF(c(edges, if (any(x[["unknown"]])) list(unknown = x$unknown)))
}

#' @rdname as_admg
#' @export
print.admg <- function(x, ...) {
  graph <- check_admg(x, environment())
  known <- keep_edges(graph, !graph$unknown)
  count <- length(known$from)
  shown <- seq_len(min(count, 30L))
  alone <- x$nodes[!seq_along(x$nodes) %in% c(x$from, x$to)]
  twins <- find_twins(text_labels(x$nodes))
  writeLines(c(
    cli::format_inline(
      "A causal graph with {length(x$nodes)} node{?s}, ",
      "{sum(known$kind == 1L)} directed and {sum(known$kind == 2L)} bidirected edge{?s}"
    ),
    sprintf("  %s", format_edges(known, shown)),
    if (count > 30L) sprintf("  ... and %s more; see as.data.frame()", format_count(count - 30L)),
    if (length(alone)) paste("Without edges:", format_some(alone)),
    if (length(twins)) paste("Spelt nearly alike, but two nodes:", toString(twins)),
    strwrap(c(describe_unknown(graph), x$note), exdent = 2L)
  ))
  invisible(x)
}

# A list of graphs over the same columns of the data, from one graph or a list of them.
resolve_graphs <- function(graph, data_names, call = caller_env(), controls = NULL,
                           weights = NULL) {
  if (!is.null(controls) && !is.character(controls)) {
    abort_argument(controls, "a character vector of column names", "controls", call)
  }
  check_present(controls, data_names, call)
  graphs <- lapply(if (is_graph_list(graph)) graph else list(graph), function(x) {
    graph <- match_columns(to_admg(x, call), data_names, call)
    if (graph$takes_all) controls <- setdiff(data_names, weights)
    graph$takes_all <- FALSE
    add_controls(graph, controls, call)
  })
  if (length(graphs) > 1L) check_same_nodes(graphs, call)
  graphs
}

is_graph_list <- function(x) {
  is.list(x) && !is.object(x) && length(x) > 0L && is.null(list_reader(x))
}

match_columns <- function(graph, data_names, call) {
  absent <- which(!graph$nodes %in% data_names)
  if (!length(absent)) {
    return(graph)
  }
  # Edge lists lose their outer spaces, which a column's name may have kept.
  found <- match(graph$nodes[absent], trim_spaces(data_names))
  marked <- match(graph$ancestral, graph$nodes)
  graph$nodes[absent[!is.na(found)]] <- data_names[found[!is.na(found)]]
  if (length(marked)) graph$ancestral[] <- graph$nodes[marked]
  absent <- graph$nodes[absent[is.na(found)]]
  if (length(absent)) {
    cli::cli_abort(c(
      "The graph's node{?s} {.val {absent}} {?is/are} not in the data.",
      suggest_names(absent, data_names),
      i = if (length(data_names) == 1L) {
        "The data have one column. Does the file need {.fn read.csv2} or {.fn read.delim}?"
      } else {
        "Give {.fn as_admg} unmeasured nodes as {.arg latent}, or missing names as {.arg nodes}."
      }
    ), call = call)
  }
  graph
}

check_same_nodes <- function(graphs, call) {
  all_nodes <- unique(unlist(lapply(graphs, `[[`, "nodes")))
  for (i in seq_along(graphs)) {
    lacking <- setdiff(all_nodes, graphs[[i]]$nodes)
    if (length(lacking)) {
      cli::cli_abort(c(
        "Graphs in a list must have the same nodes, but graph {i} lacks {.val {lacking}}.",
        i = "Add a node without edges through {.code as_admg(x, nodes = )}."
      ), call = call)
    }
  }
}
