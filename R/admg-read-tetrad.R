# The text that Tetrad and causal-learn write: a line of nodes, then one edge to a line.

tetrad_arrow <- "\\h+([<o-]-[>o-])\\h+"

read_tetrad <- function(text, call) {
  lines <- trim_spaces(split_lines(text))
  abort <- function(line, problem) abort_line(text, line, problem, call)
  section <- tetrad_sections(lines, abort)
  listed <- lines[section == "nodes"]
  separator <- if (any(grepl(";", listed, fixed = TRUE))) ";" else ","
  listed <- trim_spaces(as.character(unlist(strsplit(listed, separator, fixed = TRUE))))
  nodes <- sub("^[(]([^()]+)[)]$", "\\1", listed)
  at <- which(section == "edges")
  edges <- tetrad_edges(lines[at], nodes, function(edge, problem) abort(at[[edge]], problem))
  draft <- draft_from_arrows(
    edges$from, edges$to, edges$arrow, nodes, call,
    latent = nodes[nodes != listed], pag = any(edges$is_doubted)
  )
  if (draft$pag) draft$ancestral <- rbind(edges$from, edges$to)[, edges$is_doubted, drop = FALSE]
  announce(draft, if ("ambiguous" %in% section) {
    "The search's ambiguous triples were not taken for colliders."
  })
}

# The section that each line belongs to, or "" for a heading or a blank.
tetrad_sections <- function(lines, abort) {
  headings <- c(
    nodes = "^Graph Nodes:$", edges = "^Graph Edges:$", ambiguous = "^Ambiguous triples",
    notes = "^(Graph (Node )?Attributes|(Dotted u|U)nderline triples):$"
  )
  heading <- rep(NA_character_, length(lines))
  for (name in names(headings)) heading[grepl(headings[[name]], lines)] <- name
  again <- which(duplicated(heading) & heading %in% c("nodes", "edges"))
  if (length(again)) abort(again[[1]], "a second graph starts here")
  opening <- if (any(c("nodes", "edges") %in% heading)) "none" else "edges"
  section <- c(opening, heading[!is.na(heading)])[cumsum(!is.na(heading)) + 1L]
  section[!is.na(heading) | !nzchar(lines)] <- ""
  if ("none" %in% section) abort(match("none", section), "expected `Graph Nodes:` alone on a line")
  astray <- which(section != "edges" & grepl(tetrad_arrow, lines, perl = TRUE))
  if (length(astray)) abort(astray[[1]], "this edge is not under `Graph Edges:`")
  section
}

tetrad_edges <- function(lines, nodes, abort) {
  pattern <- paste0("^(?:[0-9]+[.]\\h+)?(.+?)", tetrad_arrow, "(.+)$")
  wrong <- which(!grepl(pattern, lines, perl = TRUE))
  if (length(wrong)) abort(wrong[[1]], "expected an edge such as `1. a --> b`")
  part <- function(i) sub(pattern, paste0("\\", i), lines, perl = TRUE)
  from <- part(1L)
  to <- part(3L)
  # After an edge may come its properties, and the shares of its types in a bootstrap.
  extras <- "(\\h+(dd|nl|pd|pl))*(\\h+(\\[[^]]*\\]:[0-9.,E-]+;?\\h*)+(\\h*(dd|nl|pd|pl))*)?$"
  written <- to
  to <- ifelse(to %in% nodes, to, sub(extras, "", to, perl = TRUE))
  ends <- rbind(from, to)
  # Without a list of nodes, a space may as well start something that is not a name.
  unknown <- which(if (length(nodes)) !ends %in% nodes else grepl("\\h", ends, perl = TRUE))
  if (length(unknown)) {
    problem <- sprintf("`%s` is not under `Graph Nodes:`", ends[[unknown[[1]]]])
    abort((unknown[[1]] + 1L) %/% 2L, problem)
  }
  # `pl` says that the edge is possibly confounded by a latent variable.
  is_doubted <- grepl("\\bpl\\b", substring(written, nchar(to) + 1L))
  list(from = from, to = as.character(to), arrow = part(2L), is_doubted = is_doubted)
}
