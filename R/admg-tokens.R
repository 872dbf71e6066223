# What the readers of graph text share: tokens, attributes, and errors that show the line.

# One string in UTF-8, with "\n" between its lines.
join_lines <- function(lines, call) {
  if (anyNA(lines)) cli::cli_abort("A graph's text must not be missing.", call = call)
  text <- paste(enc2utf8(check_encoding(lines, call)), collapse = "\n")
  text <- gsub("\r", "\n", gsub("\r\n", "\n", text, fixed = TRUE), fixed = TRUE)
  sub("^\ufeff", "", text, perl = TRUE)
}

split_lines <- function(text) {
  strsplit(text, "\n", fixed = TRUE)[[1]]
}

abort_line <- function(text, line, problem, call, hint = NULL) {
  shown <- trimws(split_lines(text)[line])
  if (isTRUE(nchar(shown) > 200L)) shown <- paste(substr(shown, 1L, 200L), "...")
  cli::cli_abort(c(
    "Can't read line {line} of the graph: {problem}.",
    x = "{shown}",
    i = if (length(hint)) "{hint}"
  ), call = call)
}

# Cuts text into tokens, whose `type` is the name of the first pattern that matches. Those named
# "skip" are dropped, the first text that none matches is "other", and the last token is "end".
# Patterns match bytes, because counting characters takes quadratic time.
tokenize <- function(text, patterns, call) {
  patterns <- c(patterns, other = "[\\s\\S]++")
  find <- function(pattern) gregexpr(pattern, text, perl = TRUE, useBytes = TRUE)[[1]]
  found <- find(paste0("(", patterns, ")", collapse = "|"))
  type <- names(patterns)[max.col(attr(found, "capture.length") > 0L, "first")]
  kept <- which(type != "skip" & found > 0L)
  start <- found[kept]
  bytes <- text
  Encoding(bytes) <- "bytes"
  words <- substr(rep(bytes, length(kept)), start, start + attr(found, "match.length")[kept] - 1L)
  Encoding(words) <- "UTF-8"
  breaks <- find("\n")
  line <- findInterval(start - 1L, breaks[breaks > 0L]) + 1L
  list(
    type = c(type[kept], "end"), text = c(words, ""), line = c(line, max(line, 1L)),
    source = text, call = call
  )
}

# Long lines are cut short, so the message quotes the tokens as well.
abort_token <- function(tokens, at, problem = NULL, hint = NULL) {
  near <- tokens$text[[at]]
  problem <- problem %||% if (tokens$type[[at]] == "end") {
    "the text ends too soon"
  } else {
    sprintf("did not expect `%s`", sub("\n.*", "", substr(near, 1L, 30L)))
  }
  abort_line(tokens$source, tokens$line[[at]], problem, tokens$call, hint)
}

# One column for each of `keys` that is used, with each owner's first value or NA.
attribute_columns <- function(owner, key, value, owners, keys) {
  lapply(rlang::set_names(keys[keys %in% key]), function(wanted) {
    value[key == wanted][match(owners, owner[key == wanted])]
  })
}

# Attributes that say a node is unmeasured: DoWhy's `observed`, and dagitty's flags.
latent_keys <- c("observed", "latent", "unobserved", "l", "u")

# Attributes that hold an edge's type, as admg_to_igraph() writes it.
arrow_keys <- c("type", "edge_type", "direction", "bidirected", "description")

# `abort(node, problem)` reports a value that is neither yes nor no.
latent_nodes <- function(columns, abort) {
  answers <- c(yes = TRUE, true = TRUE, "1" = TRUE, no = FALSE, false = FALSE, "0" = FALSE)
  unique(unlist(lapply(intersect(latent_keys, names(columns)), function(key) {
    answer <- unname(answers[tolower(columns[[key]])])
    unclear <- which(is.na(answer) & !columns[[key]] %in% c(NA, ""))
    if (length(unclear)) abort(unclear[[1]], sprintf("`%s` must be yes or no", key))
    which(answer != (key == "observed"))
  })))
}

# A plain arrow gives way to the type that an attribute states.
with_marked_arrows <- function(arrows, columns, call) {
  kind <- marked_kinds(columns[intersect(arrow_keys, names(columns))], call)
  if (!is.null(kind)) {
    plain <- arrows == "->"
    arrows[plain] <- names(arrow_kinds)[match(kind[plain], arrow_kinds)]
  }
  arrows
}
