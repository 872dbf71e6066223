# Tells the languages of graph text apart.

read_graph_text <- function(x, orientation, call) {
  from_file <- is_file(x)
  text <- join_lines(if (from_file) read_graph_file(x) else x, call)
  if (is_matrix_text(text)) {
    return(read_matrix(parse_matrix(text, call), orientation, call))
  }
  if (from_file && grepl("[.][ct]sv$", x, ignore.case = TRUE)) {
    cli::cli_abort("Read the table {.file {x}} with {.fn read.csv} first.", call = call)
  }
  check_no_orientation(orientation, call)
  draft <- text_reader(text)(text, call)
  check_one_form(draft$nodes, call)
  draft
}

# Only numbers, but neither `1 -- 2` nor bnlearn's `[1][2]`.
is_matrix_text <- function(text) {
  grepl("^(?=[[\\s]*+-?[0-9])[][\\s,;0-9.eE+-]*+$", text, perl = TRUE, useBytes = TRUE) &&
    !grepl("--|\\[[0-9.]+\\]\\[", text, perl = TRUE, useBytes = TRUE)
}

text_reader <- function(text) {
  has <- function(pattern, x = text) grepl(pattern, x, perl = TRUE, useBytes = TRUE)
  # Quoted names and comments may hold any sign.
  enclosed <- '(?s)"(?:[^"\\\\]++|\\\\.)*+"?|`[^`]*+`|(?:#|//)[^\\n]*+|/[*].*?(?:[*]/|$)'
  bare <- gsub(enclosed, " ", text, perl = TRUE, useBytes = TRUE)
  if (has("(?m)^\\h*+Graph (Nodes|Edges):|\\A\\s*+1[.] ")) {
    read_tetrad
  } else if (has(knowledge_opening, sub("^(\\s*+//.*+)++", "", text, perl = TRUE))) {
    read_knowledge
  } else if (has("^\\s*+((Creator|Version)[\\s0-9.]++)*+graph\\s*+\\[", bare)) {
    read_gml
  } else if (has("^\\s*+\\[")) {
    read_model_string
  } else if (has("~", bare) && !has("^\\S*~\\S*[/\\\\]", bare)) {
    read_lavaan_syntax
  } else if (has("[{]|->|<-|--|@-|o-o|\\xe2\\x86[\\x90\\x92\\x94]", bare)) {
    read_dot
  } else {
    abort_unknown_text
  }
}

is_file <- function(x) {
  rlang::is_string(x) && nchar(x, "bytes") < 1000L && validEnc(x) &&
    suppressWarnings(utils::file_test("-f", x))
}

read_graph_file <- function(path) {
  readLines(normalizePath(path), warn = FALSE, encoding = "UTF-8", skipNul = TRUE)
}

abort_unknown_text <- function(text, call) {
  cli::cli_abort(c(
    "Can't read {.val {substr(text, 1L, 60L)}}: it is neither a graph nor the path of a file.",
    i = "Text may hold arrows, or dagitty, DOT, GML, Tetrad, lavaan or bnlearn syntax.",
    i = "Read a table of edges with {.fn read.csv} first."
  ), call = call)
}

# bnlearn's `[A][B|A][C|A:B]`: each node once, with its parents.
read_model_string <- function(text, call) {
  name <- "[^][|:\\n]++"
  node <- sprintf("\\[%1$s(?:[|]%1$s(?::%1$s)*+)?\\]", name)
  tokens <- tokenize(text, c(skip = "[ \\t\\n]++", node = node), call)
  if ("other" %in% tokens$type) abort_token(tokens, match("other", tokens$type))
  families <- lapply(strsplit(utils::head(tokens$text, -1L), "[][|:]"), trim_spaces)
  nodes <- vapply(families, `[[`, "", 2L)
  parents <- as.character(unlist(lapply(families, `[`, -(1:2))))
  child <- rep(seq_along(nodes), lengths(families) - 2L)
  if (anyDuplicated(nodes)) abort_token(tokens, anyDuplicated(nodes), "a node is listed twice")
  unlisted <- match(FALSE, parents %in% nodes)
  if (!is.na(unlisted)) {
    problem <- sprintf("the parent `%s` has no brackets of its own", parents[[unlisted]])
    abort_token(tokens, child[[unlisted]], problem)
  }
  draft_from_names(parents, nodes[child], 1L, nodes)
}
