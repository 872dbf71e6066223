# The grammar that DOT, dagitty's language and plain arrows share. dagitty's own parser needs a
# JavaScript engine, lacks DOT's defaults, and drops text that it does not understand.
#
# The parser is an environment: the tokens, the position `at`, the `language`, and what was found.
# A node is known by the index of the first token that spells its name.

max_nesting <- 50L
quoting_hint <- "Put a name with spaces or punctuation in double quotes, and `;` between paths."

# dagitty's attributes that need no value.
node_flags <- c(
  "exposure", "outcome", "adjusted", "selected", "latent", "unobserved", "source", "target",
  "e", "o", "a", "s", "l", "u", "t"
)

dot_patterns <- local({
  blank <- "[ \\t]|\\xc2\\xa0"
  arrow_sign <- "\\xe2\\x86[\\x90\\x92\\x94]"
  letter <- sprintf("[A-Za-z0-9_.]|(?!\\xc2\\xa0|%s)[\\xc2-\\xf4][\\x80-\\xbf]++", arrow_sign)
  string <- '"(?:[^"\\\\]++|\\\\[\\s\\S])*+"'
  html <- "<(?:[^<>]++|<[^<>]*+>)*+>"
  in_name <- "[A-Za-z0-9_.\\x80-\\xbf]"
  c(
    # An `o` is a circle only where it stands between two names.
    circled = sprintf(
      '(?<=%s|["}])[ \\t]++(?:o-++[>o]?|<?-++o)(?=[ \\t]++(?:%s|["{]))', in_name, letter
    ),
    # A comment cannot start inside a name such as `item#1`.
    skip = sprintf("(?:%s|\\n)++|(?<!%s)(?:#|//).*+|/[*][\\s\\S]*?[*]/", blank, in_name),
    arrow = paste0("[<@]-++[>@]?|-++[>@]|--++|", arrow_sign),
    name = sprintf("(?:%s)++", letter),
    string = string,
    value = sprintf("=[ \\t\\n]*+(?:%s|%s|(?:%s|[+]|-(?![->]))++)", string, html, letter),
    sign = "[][{};,:]"
  )
})

parse_dot <- function(text, call) {
  parser <- new_dot_parser(text, call)
  parser$report <- progress_reporter("Reading the graph")
  if (parser$language == "arrows") {
    parse_statements(parser, list(), 0L)
  } else {
    parse_group(parser, list(), -1L)
    while (take(parser, ";")) next
  }
  expect_token(parser, "end")
  # Graphviz would bring back the nodes and defaults of the first.
  named <- unlist(parser$subgraphs$field("at"))
  again <- anyDuplicated(parser$id[named])
  if (again) abort_token(parser, named[[again]], "two subgraphs share a name")
  parser
}

new_dot_parser <- function(text, call) {
  tokens <- tokenize(text, dot_patterns, call)
  header <- tolower(tokens$text[seq_len(match("{", tokens$text, 1L) - 1L)])
  words <- all(tokens$type[seq_along(header)] %in% c("name", "string"))
  strict <- identical(header[1], "strict")
  headed <- words && length(header) <= 2L + strict &&
    header[1L + strict] %in% c("digraph", "graph", "dag", "pdag", "mag", "pag")
  language <- if (headed) header[[1L + strict]] else "arrows"
  dot <- language %in% c("digraph", "graph")
  if (dot && "circled" %in% tokens$type) tokens <- tokenize(text, dot_patterns[-1L], call)
  list2env(c(read_dot_tokens(tokens), list(
    language = language, dot = dot, strict = strict, at = 1L + headed * length(header),
    mentions = new_log(), settings = new_log(), subgraphs = new_log(), edges = new_log(),
    edge_count = 0
  )))
}

# A growing list of records. A list in the parser itself would be copied at each addition.
new_log <- function() {
  records <- list()
  list(
    add = function(...) records[[length(records) + 1L]] <<- list(...),
    field = function(name) lapply(records, `[[`, name)
  )
}

# Gives each sign its own type, and each name, string and value its meaning in `word`.
read_dot_tokens <- function(tokens) {
  type <- tokens$type
  type[type == "sign"] <- tokens$text[type == "sign"]
  type[type == "circled"] <- "arrow"
  type[type == "name" & grepl("[^\\p{L}\\p{M}\\p{N}_.]", tokens$text, perl = TRUE)] <- "other"
  word <- sub("^=?\\s*", "", tokens$text, perl = TRUE)
  quoted <- startsWith(word, '"')
  word[quoted] <- substr(word[quoted], 2L, nchar(word[quoted]) - 1L)
  word[quoted] <- gsub('\\\\(?:\\n|("))|(\\\\\\\\)', "\\1\\2", word[quoted], perl = TRUE)
  keyword <- ifelse(type == "name", tolower(word), "")
  type[type == "string"] <- "name"
  tokens$type <- type
  c(tokens, list(word = word, keyword = keyword, id = match(word, word)))
}

peek <- function(parser, ahead = 0L) {
  parser$type[[min(parser$at + ahead, length(parser$type))]]
}

take <- function(parser, type) {
  found <- parser$type[[parser$at]] == type
  if (found) parser$at <- parser$at + 1L
  found
}

take_separator <- function(parser) {
  take(parser, ";") || take(parser, ",")
}

# The index of the token, which must be of this type.
expect_token <- function(parser, type) {
  if (!take(parser, type)) {
    abort_token(parser, parser$at, hint = if (peek(parser) %in% c("other", ":")) quoting_hint)
  }
  parser$at - 1L
}

# `defaults` holds the `node` and `edge` attributes in force. Returns the nodes that were named.
parse_statements <- function(parser, defaults, depth) {
  nodes <- list()
  while (!peek(parser) %in% c("}", "end")) {
    if (take_separator(parser)) next
    parser$report(parser$at / length(parser$type))
    if (starts_defaults(parser)) {
      scope <- parser$keyword[[expect_token(parser, "name")]]
      defaults[[scope]] <- override(defaults[[scope]], parse_attributes(parser))
    } else if (starts_option(parser)) {
      parser$at <- parser$at + 2L
    } else {
      nodes[[length(nodes) + 1L]] <- parse_path(parser, defaults, depth)
    }
  }
  unique(unlist(nodes))
}

starts_defaults <- function(parser) {
  keyword <- parser$keyword[[parser$at]]
  keyword %in% c("node", "edge", "graph") && peek(parser, 1L) == "[" &&
    (parser$dot || keyword == "graph" && identical(parser$word[parser$at + 2L], "bb"))
}

# Such as `rankdir=LR`. dagitty has only `bb`, the size of the picture.
starts_option <- function(parser) {
  peek(parser) == "name" && peek(parser, 1L) == "value" &&
    (parser$dot || parser$word[[parser$at]] == "bb")
}

override <- function(old, new) {
  both <- c(new, old)
  both[!duplicated(names(both))]
}

# Ends joined by arrows, or one end alone, and then their attributes.
parse_path <- function(parser, defaults, depth) {
  first <- parser$at
  ends <- list(parse_end(parser, defaults, depth))
  arrows <- integer()
  while (take(parser, "arrow")) {
    arrows[[length(arrows) + 1L]] <- parser$at - 1L
    ends[length(ends) + 1L] <- list(parse_end(parser, defaults, depth))
  }
  own <- parse_attributes(parser, if (!length(arrows)) node_flags)
  if (parser$at == first + 1L) check_lone_name(parser, first, depth)
  # Plain arrows have no reason to put two paths side by side.
  if (parser$language == "arrows" && depth == 0L) check_apart(parser, parser$at - 1L)
  for (i in seq_along(arrows)) {
    add_edges(parser, ends[[i]], ends[[i + 1L]], arrows[[i]], defaults$edge, own)
  }
  if (!length(arrows) && length(own)) {
    for (node in ends[[1]]) parser$settings$add(node = node, attributes = own)
  }
  unlist(ends)
}

# The language has an answer, but the writer of `x -> home value` may have meant one name, and of
# `a, b -> c` two edges.
check_lone_name <- function(parser, at, depth) {
  is_type <- function(offset, type) identical(parser$type[max(at + offset, 0L)], type)
  if (is_type(-2L, "arrow")) check_apart(parser, at - 1L)
  # A run of names before a path is a list of nodes.
  if (is_type(2L, "arrow") && !touches_next(parser, at - 1L)) check_apart(parser, at)
  tied <- vapply(c(-1L, 1L), function(side) is_type(side, ",") && is_type(3L * side, "arrow"), NA)
  if (any(tied) && depth == 0L) {
    abort_token(
      parser, at, sprintf("`%s` stands alone beside a comma", parser$word[[at]]),
      "Write `{a b} -> c` for two edges, or `a; b -> c` for one."
    )
  }
}

# Whether this token and the next are names on one line.
touches_next <- function(parser, at) {
  at > 0L && all(parser$type[at + 0:1] == "name") && parser$line[[at]] == parser$line[[at + 1L]]
}

check_apart <- function(parser, at) {
  if (touches_next(parser, at)) {
    problem <- sprintf("`%s %s` has no arrow", parser$word[[at]], parser$word[[at + 1L]])
    abort_token(parser, at, problem, quoting_hint)
  }
}

parse_end <- function(parser, defaults, depth) {
  if (peek(parser) == "{" || parser$dot && parser$keyword[[parser$at]] == "subgraph") {
    return(parse_group(parser, defaults, depth))
  }
  nodes <- parse_node(parser, defaults)
  while (parser$dot && peek(parser, 1L) == "name" && take(parser, ",")) {
    nodes[[length(nodes) + 1L]] <- parse_node(parser, defaults)
  }
  nodes
}

parse_group <- function(parser, defaults, depth) {
  if (depth >= max_nesting) abort_token(parser, parser$at, "braces are nested too deeply")
  if (take(parser, "name") && take(parser, "name")) parser$subgraphs$add(at = parser$at - 1L)
  expect_token(parser, "{")
  nodes <- parse_statements(parser, defaults, depth + 1L)
  expect_token(parser, "}")
  nodes
}

parse_node <- function(parser, defaults) {
  at <- expect_token(parser, "name")
  if (parser$dot && parser$keyword[[at]] %in% c("node", "edge", "graph", "digraph", "subgraph")) {
    abort_token(parser, at, hint = "This is a keyword of DOT. As a name it needs double quotes.")
  }
  # A compass point only says where an edge is drawn. Any other port may be half of a name.
  compass <- c("n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_")
  if (parser$dot && peek(parser) == ":" && parser$word[[at + 2L]] %in% compass) parser$at <- at + 3L
  parser$mentions$add(at = at, defaults = defaults$node)
  parser$id[[at]]
}

# A named character vector. Only `flags` may lack a value, so `wage[t]` is not read as `wage`.
parse_attributes <- function(parser, flags = NULL) {
  keys <- values <- character()
  while (take(parser, "[")) {
    while (!take(parser, "]")) {
      if (take_separator(parser)) next
      at <- expect_token(parser, "name")
      key <- tolower(parser$word[[at]])
      valued <- take(parser, "value")
      if (!valued && !key %in% flags) abort_token(parser, at, hint = quoting_hint)
      keys[[length(keys) + 1L]] <- key
      values[[length(keys)]] <- if (valued) parser$word[[at + 1L]] else "yes"
    }
  }
  rev(rlang::set_names(values, keys))
}

add_edges <- function(parser, from, to, arrow, defaults, own) {
  parser$edge_count <- parser$edge_count + as.double(length(from)) * length(to)
  if (parser$edge_count > max_graph_size[["edges"]]) abort_graph_size("The graph", parser$call)
  parser$edges$add(
    from = rep(from, each = length(to)), to = rep(to, length(from)), arrow = arrow,
    attributes = c(own, defaults), own_tail = "arrowtail" %in% names(own)
  )
}
