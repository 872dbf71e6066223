# Chooses a reader, and reads the graphs that need no other package: formulas and matrices.

read_graph <- function(x, call, orientation = NULL) {
  if (is.data.frame(x) && !is.null(orientation)) x <- as.matrix(x)
  if (is.matrix(x) || inherits(x, "Matrix")) {
    return(read_matrix(x, orientation, call))
  }
  if (!is.null(orientation)) {
    cli::cli_abort("{.arg orientation} applies only to an adjacency matrix.", call = call)
  }
  reader <- class_reader(x) %||% (if (is.list(x) && !is.object(x)) list_reader(x))
  if (is.null(reader)) {
    cli::cli_abort(c(
      "Can't read a graph from {describe_value(x)}.",
      i = "Give one edge list, list of formulas, or graph from another package; see {.fn as_admg}."
    ), call = call)
  }
  reader(x, call)
}

class_reader <- function(x) {
  for (class in .class2(x)) {
    reader <- switch(class,
      admg = read_admg,
      lavaan.data.frame = ,
      lavaan = read_lavaan_fit,
      data.frame = read_edge_list,
      formula = read_formulas,
      igraph = read_igraph,
      tidy_dagitty = ,
      dagitty = read_dagitty,
      bn.fit = ,
      bn = read_bnlearn,
      pcAlgo = ,
      fciAlgo = ,
      LINGAM = read_pcalg,
      EssGraph = ,
      ParDAG = read_pcalg_score,
      graph = read_bioconductor,
      character = read_graph_text
    )
    if (!is.null(reader)) {
      return(reader)
    }
  }
}

# A bare list is one graph in these cases, and otherwise a list of graphs.
list_reader <- function(x) {
  if (length(x) && all(vapply(x, inherits, NA, "formula"))) {
    read_formulas
  } else if (all(c("from", "to") %in% tolower(names(x)))) {
    read_edge_list
  } else if ("essgraph" %in% names(x)) {
    function(x, call) read_pcalg_score(x$essgraph, call)
  }
}

read_admg <- function(x, call) {
  check_admg(x, call)
  new_draft(x$nodes, x$from, x$to, x$kind, note = x$note)
}

read_formulas <- function(x, call) {
  parts <- lapply(if (is.list(x)) x else list(x), read_formula, call)
  gather <- function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  draft_from_names(gather("from"), gather("to"), gather("kind"), gather("nodes"))
}

read_formula <- function(formula, call) {
  nodes <- all.vars(formula)
  right <- formula[[length(formula)]]
  # R parses `a ~~ b` as `a ~ (~b)`.
  bidirected <- is.call(right) && identical(right[[1]], quote(`~`))
  if ("." %in% nodes || sum(all.names(formula) == "~") > 1L + bidirected) {
    cli::cli_abort(c(
      "Can't read {.code {deparse1(formula)}} as edges.",
      i = "Write {.code y ~ x + z} or {.code a ~~ b}, and name every variable."
    ), call = call)
  }
  left <- if (length(formula) == 3L) all.vars(formula[[2]]) else character()
  right <- formula_variables(if (bidirected) right[[2]] else right)
  pairs <- list(rep(right, length(left)), rep(left, each = length(right)))
  list(
    from = pairs[[1L + bidirected]], to = pairs[[2L - bidirected]],
    kind = rep(1L + bidirected, length(pairs[[1]])), nodes = c(right, nodes)
  )
}

# The variables of a sum, without the terms that are subtracted or, as in lavaan, times zero.
formula_variables <- function(sum) {
  if (!any(c("-", "*") %in% all.names(sum))) {
    return(all.vars(sum))
  }
  kept <- removed <- list()
  while (rlang::is_call(sum, c("+", "-"), n = 2L)) {
    if (rlang::is_call(sum, "+")) kept <- c(sum[[3]], kept) else removed <- c(sum[[3]], removed)
    sum <- sum[[2]]
  }
  is_edge <- function(term) {
    !(rlang::is_call(term, "*") && identical(term[[2]], 0)) &&
      !any(vapply(removed, identical, NA, term))
  }
  as.character(unique(unlist(lapply(Filter(is_edge, c(sum, kept)), all.vars))))
}

read_matrix <- function(x, orientation, call) {
  if (inherits(x, "amat")) {
    orientation <- if (identical(attr(x, "type"), "pag")) "pag" else "column_to_row"
  }
  if (is.null(orientation) && (is.character(x) || nrow(x) != ncol(x) && ncol(x) == 2L)) {
    return(read_edge_matrix(x, call))
  }
  if (nrow(x) != ncol(x)) {
    cli::cli_abort("An adjacency matrix must be square, not {nrow(x)} by {ncol(x)}.", call = call)
  }
  if (is.null(orientation)) {
    cli::cli_abort(c(
      "An adjacency matrix does not say which way its edges point.",
      i = "If `x[a, b]` marks a -> b, use {.code as_admg(x, orientation = \"row_to_column\")}.",
      i = "If it marks b -> a, use {.val column_to_row}; for pcalg's edge marks, {.val pag}."
    ), call = call)
  }
  orientation <- rlang::arg_match0(
    orientation, c("row_to_column", "column_to_row", "pag"),
    error_call = call
  )
  read_adjacency(x, orientation, call)
}

read_adjacency <- function(x, orientation, call) {
  conflicts <- inherits(x, "amat")
  x <- align_adjacency(if (isS4(x)) as.matrix(x) else unclass(x), call)
  if (orientation == "column_to_row") x <- t(x)
  cells <- which(x != 0, arr.ind = TRUE, useNames = FALSE)
  there <- x[cells]
  back <- x[cells[, 2:1, drop = FALSE]]
  draft <- draft_from_indices(rownames(x) %||% colnames(x), nrow(x), cells[, 1], cells[, 2], 1L)
  if (orientation == "pag") {
    return(read_marks(draft, back, there, call))
  }
  mutual <- back != 0 & draft$from != draft$to
  # pc(solve.confl = TRUE) writes a bidirected edge as twos.
  if (!conflicts && any(there[mutual] != 1)) {
    cli::cli_abort(c(
      "The matrix has edges both ways with values other than 1.",
      i = "If these are pcalg's edge marks, use {.code orientation = \"pag\"}."
    ), call = call)
  }
  draft$kind[mutual] <- ifelse(there[mutual] == 2, 2L, 3L)
  keep_edges(draft, !mutual | draft$from < draft$to)
}

align_adjacency <- function(x, call) {
  if (!(is.numeric(x) || is.logical(x)) || anyNA(x)) {
    cli::cli_abort("An adjacency matrix must hold numbers, and no missing values.", call = call)
  }
  rows <- rownames(x)
  if (is.null(rows) || is.null(colnames(x)) || identical(rows, colnames(x))) {
    return(x)
  }
  if (!setequal(rows, colnames(x))) {
    cli::cli_abort("The matrix's rows and columns must have the same names.", call = call)
  }
  x[, rows, drop = FALSE]
}

# pcalg's marks at the two ends of each edge: 1 a circle, 2 an arrowhead, 3 a tail.
read_marks <- function(draft, start, end, call) {
  if (!all(c(start, end) %in% 1:3)) {
    cli::cli_abort("A PAG's matrix must mark both ends of an edge with 1, 2 or 3.", call = call)
  }
  # Each edge appears twice; NA drops the copy that points backwards. `-o` needs selection bias.
  kinds <- matrix(c(5L, NA, 3L, 4L, 2L, 1L, 3L, NA, 3L), 3L)
  draft$kind <- kinds[cbind(start, end)]
  draft$pag <- TRUE
  keep_edges(draft, draft$kind %in% c(1L, 4L) | !is.na(draft$kind) & draft$from <= draft$to)
}

keep_edges <- function(draft, which) {
  for (field in c("from", "to", "kind")) draft[[field]] <- draft[[field]][which]
  draft
}
