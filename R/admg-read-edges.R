# Edge lists, as packages write them and as people type them.

edge_layouts <- list(
  c("from", "to"), c("v", "w"), c("name", "to"), c("source", "target"), c("parent", "child"),
  c("cause", "effect")
)

# Each spelling's index in `edge_types`; negative where the arrow points from `to` to `from`.
arrow_kinds <- c(
  "->" = 1L, "<-" = -1L, "<->" = 2L, "--" = 3L, "-" = 3L, "o->" = 4L, "<-o" = -4L, "o-o" = 5L,
  directed = 1L, bidirected = 2L, undirected = 3L, forward = 1L, back = -1L, both = 2L
)

read_edge_list <- function(x, call) {
  # ggdag adds rows for the paths that adjusting for a collider opens.
  if (is.data.frame(x) && is.logical(x[["collider_line"]])) x <- x[!x$collider_line %in% TRUE, ]
  x <- unclass(x)
  columns <- find_edge_columns(x, call)
  cells <- lapply(x[columns], function(column) {
    if (is.atomic(column) && is.null(dim(column))) as.character(column)
  })
  if (any(lengths(cells) != length(x[[columns[[1]]]]))) {
    cli::cli_abort("An edge list's columns must be plain vectors of one length.", call = call)
  }
  ends <- .Call(C_graph_labels, cells[[1]], cells[[2]])
  if (!ends$plain) ends <- clean_labels(ends, call) else mention_twins(ends$labels)
  kind <- if (length(cells) == 3L) read_arrows(cells[[3]], call) else flagged_kinds(x) %||% 1L
  draft <- with_arrows(new_draft(ends$labels, ends$from, ends$to, kind))
  if (anyNA(draft$from) || anyNA(draft$to)) {
    # ggdag gives a node without children a row of its own.
    check_whole_rows(draft, tolower(names(x)[[columns[[1]]]]) == "name", call)
    draft <- keep_edges(draft, !is.na(draft$from + draft$to))
  }
  draft
}

# Merges labels that differ in outer spaces or in encoding, and turns blank ends into NA.
clean_labels <- function(ends, call) {
  cleaned <- trim_spaces(check_encoding(ends$labels, call))
  labels <- unique(cleaned[!is.na(cleaned) & nzchar(cleaned)])
  check_one_form(labels, call)
  moved <- match(cleaned, labels)
  list(labels = labels, from = moved[ends$from], to = moved[ends$to])
}

# A difference that cannot be seen does not tell two variables apart.
check_one_form <- function(nodes, call) {
  nodes <- enc2utf8(nodes)
  twins <- if (!all(is_ascii(nodes))) find_twins(nodes, unicode_keys(nodes))
  if (length(twins)) {
    cli::cli_abort("The nodes {twins} differ only in Unicode form; spell them alike.", call = call)
  }
  mention_twins(nodes)
}

# Case and punctuation may, but in a graph small enough to be typed they are more often a slip.
mention_twins <- function(nodes) {
  twins <- if (length(nodes) <= limits$columns) find_twins(nodes)
  if (length(twins)) {
    cli::cli_inform(
      "{twins} differ only in letter case, spaces or punctuation, and were read as two nodes.",
      class = "causalaug_graph_choice"
    )
  }
}

read_edge_matrix <- function(x, call) {
  columns <- lapply(seq_len(ncol(x)), function(j) x[, j])
  names(columns) <- colnames(x)
  if (ncol(x) == 2L && is.null(match_layout(clean_header(colnames(x))))) {
    names(columns) <- c("from", "to")
  }
  read_edge_list(columns, call)
}

check_encoding <- function(text, call) {
  if (!all(validEnc(text))) {
    cli::cli_abort(c(
      "The text {encodeString(text[!validEnc(text)][[1]], quote = '\"')} is wrongly encoded.",
      i = "Set {.arg fileEncoding} when you read the file."
    ), call = call)
  }
  text
}

trim_spaces <- function(x) {
  valid <- validEnc(x)
  x[valid] <- trimws(x[valid], whitespace = "[\\h\\v]")
  x
}

# read.csv() writes a header's stray spaces as dots, and puts an X before a leading one.
clean_header <- function(header) {
  tolower(gsub("^X[.]+|[^A-Za-z0-9]", "", header, perl = TRUE, useBytes = TRUE))
}

match_layout <- function(header) {
  for (layout in edge_layouts) {
    if (all(layout %in% header)) {
      return(match(layout, header))
    }
  }
}

# The positions of the two ends and, if there is one, of the arrows.
find_edge_columns <- function(x, call) {
  header <- clean_header(check_encoding(as.character(names(x)), call))
  ends <- match_layout(header)
  if (is.null(ends)) {
    cli::cli_abort(c(
      "An edge list needs columns {.field from} and {.field to}.",
      x = if (length(x)) "This one has {.val {names(x)}}.",
      i = if (length(x) == 1L) "If the file was read as one column, set {.arg sep} to read it.",
      i = "If the header is not on the file's first line, set {.arg skip} to read it.",
      i = "If this is an adjacency matrix, give {.fn as_admg} its {.arg orientation}."
    ), call = call)
  }
  others <- seq_along(x)[-ends]
  arrows <- others[header[others] %in% c("type", "e", "direction", "dir")]
  if (length(arrows) != 1L) {
    # Arrows under another heading must not be lost.
    arrows <- others[vapply(x[others], has_arrows, NA)]
  }
  if (length(arrows) > 1L) {
    cli::cli_abort("Keep only one of the arrow columns {.val {names(x)[arrows]}}.", call = call)
  }
  c(ends, arrows)
}

has_arrows <- function(column) {
  (is.character(column) || is.factor(column)) &&
    any(grepl("^([-=o]*[<>][-=<>o]*|o-o|(bi|un)?directed)$", clean_arrows(unique(column))))
}

# The kinds that a list of edge attributes gives, or NULL if it has nothing to say.
marked_kinds <- function(attributes, call) {
  arrows <- Find(has_arrows, attributes)
  if (is.null(arrows)) flagged_kinds(attributes) else read_arrows(arrows, call)
}

# NULL unless a column flags bidirected edges. `description` is the causaleffect package's way.
flagged_kinds <- function(columns) {
  names(columns) <- tolower(names(columns))
  if (!is.null(columns[["bidirected"]])) {
    1L + tolower(trimws(columns[["bidirected"]])) %in% c("true", "1", "yes", "y", "x")
  } else if ("U" %in% columns[["description"]]) {
    1L + columns[["description"]] %in% "U"
  }
}

# Undoes autocorrection (real arrows and dashes), long shafts and dagitty's `@` for a circle.
clean_arrows <- function(x) {
  x <- as.character(x)
  x[!validEnc(x)] <- "?"
  x <- gsub("[\\h\\v']", "", tolower(x), perl = TRUE)
  rewrites <- list(
    c("\u2192", "->"), c("\u2190", "<-"), c("\u2194", "<->"), c("[-\u2013\u2014\u2212]+", "-"),
    c("@", "o")
  )
  for (rewrite in rewrites) x <- gsub(rewrite[[1]], rewrite[[2]], x, perl = TRUE)
  x
}

read_arrows <- function(arrows, call) {
  arrows <- as.character(arrows)
  kind <- match(arrows, names(arrow_kinds))
  if (anyNA(kind)) {
    spellings <- check_encoding(unique(arrows), call)
    cleaned <- clean_arrows(spellings)
    cleaned[is.na(cleaned) | cleaned == ""] <- "->"
    kind <- match(cleaned, names(arrow_kinds))[match(arrows, spellings)]
  }
  if (anyNA(kind)) {
    cli::cli_abort(c(
      "Edge {which.max(is.na(kind))} has the unknown type {.val {arrows[is.na(kind)][[1]]}}.",
      i = "Use {.val {c('->', '<-', '<->')}}, or {.val {edge_types[3:5]}} where unsure."
    ), call = call)
  }
  unname(arrow_kinds)[kind]
}

# `arrows` as drawn in text. A tail opposite a circle needs selection bias, like a PAG's `--`.
draft_from_arrows <- function(from, to, arrows, nodes, call, latent = NULL, pag = FALSE) {
  spellings <- unique(arrows)
  cleaned <- clean_arrows(spellings)
  kind <- read_arrows(sub("^(-o|o-)$", "--", cleaned), call)[match(arrows, spellings)]
  pag <- pag || any(grepl("o", cleaned, fixed = TRUE))
  with_arrows(draft_from_names(from, to, kind, nodes, latent = latent, pag = pag))
}

# Turns round the edges whose `kind`, from read_arrows(), is negative.
with_arrows <- function(draft) {
  if (min(draft$kind, 0L) < 0L) {
    draft <- reverse_edges(draft, draft$kind < 0L)
    draft$kind <- abs(draft$kind)
    draft$pag <- draft$pag || any(draft$kind > 3L)
  }
  draft
}

check_whole_rows <- function(draft, may_lack_to, call) {
  no_from <- is.na(draft$from)
  half <- which(no_from != is.na(draft$to) & (no_from | !may_lack_to))
  if (length(half)) {
    cli::cli_abort(c(
      "Each edge needs two ends, but one is blank in row {format_some(half)} of the edge list.",
      i = "Add a node without edges through {.code as_admg(x, nodes = )}."
    ), call = call)
  }
}
