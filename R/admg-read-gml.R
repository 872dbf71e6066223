# GML: nested lists of keys and values. igraph's reader needs numbers as ids; DoWhy writes names.

gml_patterns <- c(
  skip = "[ \\t\\n]++|(?<![A-Za-z0-9_.])#.*+", open = "\\[", close = "\\]", string = '"[^"]*+"',
  # DoWhy writes `directed 1node[`, so a number ends where a key starts.
  number = "[+-]?(?:[0-9]++[.]?[0-9]*+|[.][0-9]++)(?:[eE][+-]?[0-9]++)?|[+-]INF",
  word = "[A-Za-z][A-Za-z0-9_]*+"
)

read_gml <- function(text, call) {
  tokens <- tokenize(text, gml_patterns, call)
  pairs <- parse_gml(tokens)
  graph <- which(pairs$key == "graph" & pairs$owner == 0L)
  if (length(graph) != 1L) abort_token(tokens, pairs$at[[max(graph, 1L)]], "expected one graph")
  # The pairs that are the graph's nodes or edges, their attributes, and a way to blame one.
  members <- function(key, keys) {
    index <- which(pairs$key == key)
    abort <- function(i, problem) abort_token(tokens, pairs$at[[index[[i]]]], problem)
    nested <- match(TRUE, pairs$owner[index] != graph)
    if (!is.na(nested)) abort(nested, sprintf("this %s is not directly in the graph", key))
    inner <- which(pairs$owner %in% index & pairs$key %in% keys)
    twice <- inner[anyDuplicated(paste(pairs$owner[inner], pairs$key[inner]))]
    if (length(twice)) abort_token(tokens, pairs$at[[twice]], "a key is given twice")
    columns <- attribute_columns(pairs$owner, pairs$key, pairs$value, index, keys)
    list(count = length(index), columns = columns, abort = abort)
  }
  check_gml_keys(pairs, graph, tokens)
  # To igraph a label is only a caption. To NetworkX and DoWhy it is the name.
  by_igraph <- any(pairs$key == "creator" & grepl("^igraph", pairs$value))
  naming <- if (by_igraph) c("name", "label") else c("label", "name")
  nodes <- gml_nodes(members("node", c("id", naming, latent_keys)), naming)
  edges <- members("edge", c("source", "target", arrow_keys))
  if (edges$count && !"1" %in% pairs$value[pairs$owner == graph & pairs$key == "directed"]) {
    abort_skeleton("GML without `directed 1`", call, "Add it if each source causes its target.")
  }
  ends <- lapply(c("source", "target"), function(key) {
    end <- match(edges$columns[[key]] %||% rep(NA, edges$count), nodes$id)
    if (anyNA(end)) edges$abort(which.max(is.na(end)), sprintf("an edge's %s is no node's id", key))
    nodes$name[end]
  })
  arrows <- with_marked_arrows(rep("->", edges$count), edges$columns, call)
  draft_from_arrows(ends[[1]], ends[[2]], arrows, nodes$name, call, latent = nodes$latent)
}

# One entry for each key: its token, its value, and the entry whose list holds it, or 0.
parse_gml <- function(tokens) {
  type <- tokens$type
  at <- owner <- integer(length(type) %/% 2L)
  count <- current <- 0L
  i <- 1L
  while (type[[i]] != "end" || current > 0L) {
    if (type[[i]] == "close" && current > 0L) {
      current <- owner[[current]]
      i <- i + 1L
      next
    }
    if (type[[i]] != "word") abort_token(tokens, i)
    if (type[[i + 1L]] %in% c("close", "other", "end")) abort_token(tokens, i + 1L)
    count <- count + 1L
    at[[count]] <- i
    owner[[count]] <- current
    if (type[[i + 1L]] == "open") current <- count
    i <- i + 2L
  }
  at <- at[seq_len(count)]
  value <- decode_entities(gsub('"', "", tokens$text[at + 1L], fixed = TRUE))
  value[type[at + 1L] == "open"] <- NA
  list(at = at, owner = owner[seq_len(count)], key = tolower(tokens$text[at]), value = value)
}

# GML writes quotes, ampersands and letters beyond ASCII as in HTML.
decode_entities <- function(x) {
  coded <- grep("&", x, fixed = TRUE)
  found <- gregexpr("&(#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6}|quot|amp|lt|gt|apos);", x[coded])
  named <- c(quot = '"', amp = "&", lt = "<", gt = ">", apos = "'")
  regmatches(x[coded], found) <- lapply(regmatches(x[coded], found), function(entities) {
    body <- gsub("[&#;]", "", entities)
    code <- ifelse(startsWith(body, "x"), strtoi(substring(body, 2L), 16L), strtoi(body, 10L))
    letter <- ifelse(is.na(code), named[body], intToUtf8(code, multiple = TRUE))
    as.character(ifelse(is.na(letter), entities, letter))
  })
  x
}

# Refuses a misspelt `edge`, and a drawing whose arrows disagree with its sources and targets.
check_gml_keys <- function(pairs, graph, tokens) {
  known <- pairs$key %in% c("node", "edge")
  stray <- pairs$key %in% c("source", "target") & pairs$owner != graph &
    !c(FALSE, known)[pairs$owner + 1L]
  if (any(stray)) abort_token(tokens, pairs$at[[max(pairs$owner[stray][[1]], 1L)]])
  redrawn <- pairs$key == "arrow" & pairs$value %in% c("none", "first", "both") |
    pairs$key == "dir" & pairs$value %in% c("none", "back", "both") |
    pairs$key %in% c("sourcearrow", "arrowtail") & pairs$value != "none" |
    pairs$key %in% c("targetarrow", "arrowhead") & pairs$value %in% c("none", "odot")
  if (any(redrawn, na.rm = TRUE)) {
    abort_token(
      tokens, pairs$at[[match(TRUE, redrawn)]], "an edge is not drawn from source to target",
      'Give it a type instead, such as `type "<->"`.'
    )
  }
}

# A node is named by the first of the keys `naming` that it has, or else by its id.
gml_nodes <- function(nodes, naming) {
  id <- nodes$columns[["id"]] %||% rep(NA_character_, nodes$count)
  if (anyNA(id)) nodes$abort(which.max(is.na(id)), "a node has no id")
  name <- id
  for (label in nodes$columns[intersect(rev(naming), names(nodes$columns))]) {
    name[!label %in% c(NA, "")] <- label[!label %in% c(NA, "")]
  }
  twin <- max(anyDuplicated(id), anyDuplicated(name))
  if (twin) nodes$abort(twin, sprintf("the node `%s` repeats an id or a label", name[[twin]]))
  list(id = id, name = name, latent = name[latent_nodes(nodes$columns, nodes$abort)])
}
