# Chooses a reader.

read_graph <- function(x, call, orientation = NULL) {
  if (is.data.frame(x) && !is.null(orientation)) x <- as.matrix(x)
  if (is.matrix(x) || inherits(x, "Matrix")) {
    return(read_matrix(x, orientation, call))
  }
  if (is.character(x) && !inherits(x, "dagitty")) {
    return(read_graph_text(x, orientation, call))
  }
  check_no_orientation(orientation, call)
  reader <- if (rlang::is_bare_list(x)) list_reader(x) else class_reader(x)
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
      lavaan = function(x, call) {
        need_package("lavaan", call)
        read_lavaan_table(lavaan::parTable(x), call)
      },
      data.frame = if (is_lavaan_table(x)) read_lavaan_table else read_edge_list,
      formula = read_formulas,
      igraph = read_igraph,
      tidy_dagitty = read_ggdag,
      dagitty = read_dagitty,
      bn.fit = ,
      bn = read_bnlearn,
      pcAlgo = ,
      fciAlgo = ,
      LINGAM = read_pcalg,
      EssGraph = ,
      ParDAG = read_pcalg_score,
      graph = read_bioconductor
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
  } else if (is_lavaan_table(x)) {
    read_lavaan_table
  } else if ("essgraph" %in% names(x)) {
    function(x, call) read_pcalg_score(x$essgraph, call)
  }
}

read_admg <- function(x, call) {
  c(unclass(check_admg(x, call)), pag = FALSE)
}
