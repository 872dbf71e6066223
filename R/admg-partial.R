# One graph from the class that a CPDAG or a PAG stands for.

# Zhang (2008, theorem 2): `o->` may become `->`, and `o-o` is left for a consistent extension.
settle_circles <- function(kind) {
  c(1L, 2L, 3L, 1L, 3L)[kind]
}

choose_member <- function(draft, call) {
  if (draft$pag) check_no_selection(draft, call)
  open <- which(draft$kind > 2L & draft$from != draft$to)
  # `o->` has its arrowhead in every member, so it cannot be turned round.
  draft$chosen <- draft$kind %in% c(3L, 5L)
  if (draft$pag) {
    is_marked <- draft$kind == 4L
    marked <- rbind(draft$nodes[draft$from[is_marked]], draft$nodes[draft$to[is_marked]])
    draft$ancestral <- cbind(draft[["ancestral"]], marked)
  }
  draft$kind <- settle_circles(draft$kind)
  draft <- orient_edges(draft, call)
  if (draft$pag) check_ancestral(draft, call)
  if (length(open)) {
    choice <- sprintf(
      "The graph leaves some directions open. Chose %s: %s.",
      if (draft$pag) "this member of the PAG's class" else "this consistent extension",
      format_some(unique(format_edges(draft, open)))
    )
    rlang::inform(choice, class = "causalaug_graph_choice")
    draft$note <- paste(c(draft$note, choice), collapse = " ")
  }
  draft
}

orient_edges <- function(draft, call) {
  position <- .Call(C_graph_extend, draft)
  undirected <- draft$kind == 3L
  if (any(position == 0L)) {
    stuck <- which(undirected & position[draft$from] == 0L & position[draft$to] == 0L)
    abort_no_member(paste(
      "No choice of directions avoids both a cycle and a new collider among",
      format_some(format_edges(draft, stuck))
    ), call)
  }
  draft$kind[undirected] <- 1L
  reverse_edges(draft, undirected & position[draft$from] > position[draft$to])
}

check_no_selection <- function(draft, call) {
  if (any(draft$kind == 3L)) {
    abort_no_member(paste(
      "In a PAG or MAG an undirected edge means selection bias, which an ADMG cannot express:",
      format_some(format_edges(draft, which(draft$kind == 3L)))
    ), call)
  }
}

check_ancestral <- function(draft, call) {
  ends <- .Call(C_graph_almost_cycle, draft)
  if (length(ends)) {
    abort_no_member(sprintf(
      "%1$s <-> %2$s says that %1$s is no ancestor of %2$s, but other edges make it one",
      ends[[1]], ends[[2]]
    ), call)
  }
}

abort_no_member <- function(reason, call) {
  cli::cli_abort(c(
    "No causal graph agrees with this partly directed one.",
    x = "{reason}.",
    i = "Direct or remove these edges yourself, or search again at another significance level.",
    i = "With {.fn pcalg::pc}, {.code u2pd = \"retry\"} looks for a result that can be directed."
  ), call = call)
}
