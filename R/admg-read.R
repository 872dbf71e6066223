# Chooses a reader, and reads formulas.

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

read_formulas <- function(x, call) {
  if (!is.list(x)) x <- list(x)
  report <- progress_reporter("Reading the graph")
  parts <- lapply(seq_along(x), function(i) {
    report(i / length(x))
    read_formula(x[[i]], call)
  })
  gather <- function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  draft <- draft_from_names(gather("from"), gather("to"), gather("kind"), gather("nodes"))
  draft$dots <- gather("dots")
  draft
}

read_formula <- function(formula, call) {
  nodes <- all.vars(formula)
  right <- formula[[length(formula)]]
  # R parses `a ~~ b` as `a ~ (~b)`.
  bidirected <- is.call(right) && identical(right[[1]], quote(`~`))
  has_dot <- "." %in% nodes
  is_plain_sum <- length(formula) == 3L && !"." %in% all.vars(formula[[2L]]) &&
    all(setdiff(all.names(right), nodes) == "+")
  if (has_dot && !is_plain_sum || sum(all.names(formula) == "~") > 1L + bidirected) {
    cli::cli_abort(c(
      "Can't read {.code {gsub('~ ~', '~~ ', deparse1(formula))}} as edges.",
      i = "Write {.code y ~ x + z}, {.code y ~ .} or {.code a ~~ b}."
    ), call = call)
  }
  left <- if (length(formula) == 3L) all.vars(formula[[2]]) else character()
  right <- setdiff(formula_variables(if (bidirected) right[[2]] else right, call), ".")
  pairs <- list(rep(right, length(left)), rep(left, each = length(right)))
  list(
    from = pairs[[1L + bidirected]], to = pairs[[2L - bidirected]],
    kind = rep(1L + bidirected, length(pairs[[1]])), nodes = setdiff(c(right, nodes), "."),
    dots = if (has_dot) left
  )
}

# The variables of a sum, without the terms that are subtracted or, as in lavaan, times zero.
formula_variables <- function(sum, call) {
  if (!any(c("-", "*") %in% all.names(sum))) {
    return(all.vars(sum))
  }
  kept <- removed <- list()
  while (rlang::is_call(sum, c("+", "-"), n = 2L)) {
    if (rlang::is_call(sum, "+")) kept <- c(sum[[3]], kept) else removed <- c(sum[[3]], removed)
    sum <- sum[[2]]
  }
  stray <- setdiff(unlist(lapply(removed, all.vars)), unlist(lapply(c(sum, kept), all.vars)))
  if (length(stray)) {
    cli::cli_abort(c(
      "A formula subtracts {.val {stray}}, which it does not add.",
      i = "Put a name with a hyphen in backticks."
    ), call = call)
  }
  is_edge <- function(term) {
    !(rlang::is_call(term, "*") && identical(term[[2]], 0)) &&
      !any(vapply(removed, identical, NA, term))
  }
  as.character(unique(unlist(lapply(Filter(is_edge, c(sum, kept)), all.vars))))
}
