# Adjacency matrices, and matrices of the marks at the ends of edges.

marks_hint <- "For pcalg's edge marks use {.code orientation = \"pag\"}, and for causal-learn's
  {.code orientation = \"causal-learn\"}."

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
      i = "If it marks b -> a, use {.val column_to_row}.",
      i = marks_hint
    ), call = call)
  }
  orientation <- rlang::arg_match0(
    orientation, c("row_to_column", "column_to_row", "pag", "causal-learn"),
    error_call = call
  )
  read_adjacency(x, orientation, call)
}

check_no_orientation <- function(orientation, call) {
  if (!is.null(orientation)) {
    cli::cli_abort(c(
      "{.arg orientation} applies only to an adjacency matrix.",
      i = "Read a file that has names first, as in {.code read.csv(file, row.names = 1)}."
    ), call = call)
  }
}

read_adjacency <- function(x, orientation, call) {
  conflicts <- inherits(x, "amat")
  x <- align_adjacency(if (isS4(x)) as.matrix(x) else unclass(x), call)
  if (orientation == "column_to_row") x <- t(x)
  cells <- which(x != 0, arr.ind = TRUE, useNames = FALSE)
  there <- x[cells]
  back <- x[cells[, 2:1, drop = FALSE]]
  draft <- draft_from_indices(rownames(x) %||% colnames(x), nrow(x), cells[, 1], cells[, 2], 1L)
  if (orientation == "causal-learn" || orientation == "pag" && any(there == -1)) {
    return(read_causal_learn_marks(draft, there, back, call))
  }
  if (orientation == "pag") {
    if (!conflicts) announce_pcalg_marks(back, there)
    return(read_marks(draft, back, there, call))
  }
  mutual <- back != 0 & draft$from != draft$to
  # pc(solve.confl = TRUE) writes a bidirected edge as twos.
  if (!conflicts && any(there[mutual] != 1)) {
    cli::cli_abort(
      c("The matrix has edges both ways with values other than 1.", i = marks_hint),
      call = call
    )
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

# Without a tail, nothing tells the two codes apart, and they swap `<->` and `o-o`.
announce_pcalg_marks <- function(start, end) {
  if (all(end %in% 1:2) && any(start == end)) {
    cli::cli_inform(
      "Read 1 as a circle and 2 as an arrowhead, as pcalg does. If the matrix is causal-learn's,
       use {.code orientation = \"causal-learn\"}.",
      class = "causalaug_graph_choice"
    )
  }
}

# causal-learn marks the row's end: -1 a tail, 1 an arrowhead, 2 a circle. 4 and 5 are a tail and
# an arrowhead beside a bidirected edge.
read_causal_learn_marks <- function(draft, start, end, call) {
  codes <- c(-1, 1, 2, 4, 5)
  if (!all(c(start, end) %in% codes) || any((start > 2) != (end > 2))) {
    cli::cli_abort(
      "causal-learn's matrix must mark both ends of an edge with -1, 1 or 2, or both with 4 or 5.",
      call = call
    )
  }
  as_pcalg <- function(marks) c(3L, 2L, 1L, 3L, 2L)[match(marks, codes)]
  beside <- which(start > 2)
  draft <- keep_edges(draft, c(seq_along(start), beside))
  heads <- rep(2L, length(beside))
  draft <- read_marks(draft, c(as_pcalg(start), heads), c(as_pcalg(end), heads), call)
  # Without circles this is a CPDAG, whose undirected edges are only unknown.
  draft$pag <- any(start == 2)
  draft
}

# Rows of numbers, as NumPy prints or saves them.
parse_matrix <- function(text, call) {
  rows <- strsplit(text, if (grepl("]", text, fixed = TRUE)) "]" else "\n", fixed = TRUE)[[1]]
  rows <- trimws(gsub("[[,;\\s]+", " ", rows, perl = TRUE))
  rows <- rows[nzchar(rows)]
  cells <- lapply(strsplit(rows, " ", fixed = TRUE), function(x) suppressWarnings(as.numeric(x)))
  wrong <- which(lengths(cells) != length(rows) | vapply(cells, anyNA, NA))
  if (length(wrong)) {
    cli::cli_abort(c(
      "Each row of this matrix must hold {length(rows)} number{?s}.",
      x = "Row {wrong[[1]]} is {.val {substr(rows[[wrong[[1]]]], 1L, 60L)}}."
    ), call = call)
  }
  matrix(as.numeric(unlist(cells)), length(rows), byrow = TRUE)
}
