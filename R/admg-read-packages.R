# Graph objects from other packages.

need_package <- function(package, call) {
  if (!isNamespaceLoaded(package)) {
    rlang::check_installed(package, "to convert this graph.", call = call)
  }
}

read_igraph <- function(x, call) {
  need_package("igraph", call)
  ends <- igraph::as_edgelist(x, names = FALSE)
  if (nrow(ends) && !igraph::is_directed(x)) {
    abort_skeleton("This igraph", call)
  }
  kind <- marked_kinds(igraph::edge_attr(x), call)
  nodes <- igraph::vertex_attr(x, "name")
  draft <- draft_from_indices(nodes, igraph::vcount(x), ends[, 1], ends[, 2], kind %||% 1L)
  if (is.null(kind)) pair_opposite_arcs(draft) else with_arrows(draft)
}

# `a +-+ b` is two arcs. Where one direction has more arcs than the other, it is also a cause.
pair_opposite_arcs <- function(draft) {
  size <- length(draft$nodes) + 1
  arcs <- draft$from * size + draft$to
  opposite <- match(draft$to * size + draft$from, arcs)
  mutual <- which(!is.na(opposite) & draft$from != draft$to)
  if (length(mutual)) {
    first <- match(arcs, arcs)
    count <- tabulate(first, length(arcs))
    draft$kind[mutual[count[first[mutual]] <= count[opposite[mutual]]]] <- 2L
    draft$note <- "Pairs of opposite arcs were read as bidirected edges."
  }
  draft
}

read_dagitty <- function(x, call) {
  read_dot(join_lines(unclass(x), call), call)
}

# ggdag draws the table. Its `dag` is backwards when the object was made from a data frame.
read_ggdag <- function(x, call) {
  draft <- read_edge_list(x$data, call)
  draft$latent <- intersect(read_dagitty(x$dag, call)$latent, draft$nodes)
  draft
}

read_bnlearn <- function(x, call) {
  need_package("bnlearn", call)
  draft <- read_adjacency(bnlearn::amat(x), "row_to_column", call)
  if (inherits(x, "bn") && isTRUE(x$learning$undirected) && any(draft$kind == 3L)) {
    abort_skeleton("This network", call, "Use {.fn bnlearn::pc.stable} or {.fn bnlearn::mmhc}.")
  }
  draft
}

read_pcalg <- function(x, call) {
  need_package("pcalg", call)
  if (inherits(x, "LINGAM")) {
    return(read_adjacency(x$Bpruned != 0, "column_to_row", call))
  }
  draft <- read_matrix(methods::as(x, "amat"), NULL, call)
  if (inherits(x, "pcAlgo") && all(draft$kind == 3L) && hides_collider(draft, x@sepset)) {
    abort_skeleton("This result", call, "Use {.fn pcalg::pc}, which also finds the colliders.")
  }
  draft
}

# skeleton() and pc() return one class. In a CPDAG without arrows, the set that separates two
# nodes holds all their common neighbours.
hides_collider <- function(draft, sepsets) {
  ends <- factor(c(draft$from, draft$to), seq_along(draft$nodes))
  neighbours <- split(c(draft$to, draft$from), ends)
  any(vapply(seq_along(sepsets), function(a) {
    apart <- setdiff(unlist(neighbours[neighbours[[a]]]), c(a, neighbours[[a]]))
    any(vapply(apart, function(b) {
      separating <- c(sepsets[[a]][[b]], sepsets[[b]][[a]])
      !all(intersect(neighbours[[a]], neighbours[[b]]) %in% separating)
    }, NA))
  }, NA))
}

read_pcalg_score <- function(x, call) {
  adjacency <- methods::as(x, "matrix")
  dimnames(adjacency) <- list(x$.nodes, x$.nodes)
  read_adjacency(adjacency, "row_to_column", call)
}

read_bioconductor <- function(x, call) {
  draft <- read_adjacency(methods::as(x, "matrix") != 0, "row_to_column", call)
  if (length(draft$from) && identical(x@graphData$edgemode, "undirected")) {
    abort_skeleton("This graph", call, "If it is part of a result of {.fn pcalg::pc}, give that.")
  }
  draft
}
