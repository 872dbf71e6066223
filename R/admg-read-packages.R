# Graphs from other packages. Each package parses its own syntax.

need_package <- function(package, call) {
  if (!isNamespaceLoaded(package)) {
    rlang::check_installed(package, "to convert this graph.", call = call)
  }
}

with_parser <- function(package, expr, call) {
  need_package(package, call)
  tryCatch(expr, error = function(error) {
    cli::cli_abort(c(
      "{package} can't read this graph.",
      x = "{conditionMessage(error)}",
      i = if (package == "dagitty") "Put names with spaces or accents in double quotes."
    ), call = call)
  })
}

read_graph_text <- function(x, call) {
  if (anyNA(x)) cli::cli_abort("A graph's text must not be missing.", call = call)
  text <- paste(check_encoding(x, call), collapse = "\n")
  if (grepl("^\\s*(strict\\s+)?(dag|pdag|mag|pag|digraph|graph)\\b[^{~<>]*[{]", text)) {
    read_dagitty(text, call)
  } else if (grepl("^\\s*\\[", text)) {
    read_bnlearn(with_parser("bnlearn", bnlearn::model2network(trimws(text)), call), call)
  } else if (grepl("~", text, fixed = TRUE)) {
    read_lavaan_syntax(text, call)
  } else if (grepl("->|<-|--|@-", text)) {
    read_dagitty(paste("dag {", text, "}"), call)
  } else {
    cli::cli_abort(c(
      "Can't read {.val {strtrim(text, 60L)}} as dagitty, lavaan or bnlearn syntax.",
      i = "Read a file of edges with {.fn read.csv} first."
    ), call = call)
  }
}

read_igraph <- function(x, call) {
  need_package("igraph", call)
  ends <- igraph::as_edgelist(x, names = FALSE)
  if (nrow(ends) && !igraph::is_directed(x)) {
    cli::cli_abort("This igraph is undirected, so it says nothing about causes.", call = call)
  }
  attributes <- igraph::edge_attr(x)
  arrows <- Find(has_arrows, attributes)
  kind <- if (is.null(arrows)) flagged_kinds(attributes) else read_arrows(arrows, call)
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
  if (inherits(x, "tidy_dagitty")) x <- x$dag
  parsed <- with_parser("dagitty", parse_dagitty(x), call)
  edges <- lapply(parsed$edges[intersect(c("v", "w", "e"), names(parsed$edges))], as.character)
  # A tail opposite a circle needs selection bias, like an undirected edge.
  kind <- read_arrows(sub("^(-+@|@-+)$", "--", edges$e), call)
  with_arrows(draft_from_names(
    edges$v, edges$w, kind, parsed$nodes,
    latent = parsed$latent, pag = parsed$type %in% c("pag", "mag") || any(abs(kind) > 3L)
  ))
}

parse_dagitty <- function(x) {
  if (!inherits(x, "dagitty")) x <- dagitty::dagitty(x)
  list(
    nodes = as.character(names(x)), edges = dagitty::edges(x),
    latent = as.character(dagitty::latents(x)), type = dagitty::graphType(x)
  )
}

read_lavaan_syntax <- function(text, call) {
  table <- with_parser("lavaan", lavaan::lavaanify(text, fixed.x = FALSE), call)
  draft <- read_lavaan(table[table$user == 1L, ], call)
  if (any(table$user == 0L & table$op == "~~" & table$lhs != table$rhs)) {
    draft$note <- "Has only the typed covariances; a fitted model has those that sem() adds too."
  }
  draft
}

read_lavaan_fit <- function(x, call) {
  need_package("lavaan", call)
  read_lavaan(if (is.data.frame(x)) x else lavaan::parTable(x), call)
}

read_lavaan <- function(table, call) {
  if (!all(c("lhs", "op", "rhs", "free", "ustart", "user") %in% names(table))) {
    cli::cli_abort("Give lavaan's model or its {.fn parTable}, not its estimates.", call = call)
  }
  paths <- table[table$op %in% c("~", "=~", "<~", "~~"), ]
  paths <- split_products(split_products(paths, "rhs"), "lhs")
  nodes <- unique(c(rbind(paths$rhs, paths$lhs)))
  # Covariances among exogenous variables are fixed too, but at the sample's values.
  paths <- paths[!(paths$free == 0L & paths$ustart %in% 0), ]
  draft <- draft_from_names(
    paths$rhs, paths$lhs, 1L + (paths$op == "~~"), nodes,
    latent = unique(table$lhs[table$op %in% c("=~", "<~")])
  )
  draft <- reverse_edges(draft, paths$op %in% c("=~", "~~"))
  added <- which(paths$user == 0L & paths$op == "~~" & paths$lhs != paths$rhs)
  if (length(added)) {
    draft$note <- sprintf("lavaan added %s.", format_some(unique(format_edges(draft, added))))
  }
  draft
}

# A path from the product `a:b` is a path from each of `a` and `b`.
split_products <- function(paths, side) {
  factors <- strsplit(paths[[side]], ":", fixed = TRUE)
  paths <- paths[rep(seq_along(factors), lengths(factors)), ]
  paths[[side]] <- as.character(unlist(factors))
  paths
}

read_bnlearn <- function(x, call) {
  need_package("bnlearn", call)
  read_adjacency(bnlearn::amat(x), "row_to_column", call)
}

read_pcalg <- function(x, call) {
  need_package("pcalg", call)
  if (inherits(x, "LINGAM")) {
    return(read_adjacency(x$Bpruned != 0, "column_to_row", call))
  }
  read_matrix(methods::as(x, "amat"), NULL, call)
}

read_pcalg_score <- function(x, call) {
  adjacency <- methods::as(x, "matrix")
  dimnames(adjacency) <- list(x$.nodes, x$.nodes)
  read_adjacency(adjacency, "row_to_column", call)
}

read_bioconductor <- function(x, call) {
  read_adjacency(methods::as(x, "matrix") != 0, "row_to_column", call)
}
