# What parsed DOT, dagitty text and plain arrows mean.

# The mark that each of Graphviz's arrow shapes stands for.
arrow_shapes <- c(
  none = "", odot = "o", normal = ">", onormal = ">", lnormal = ">", rnormal = ">", vee = ">",
  lvee = ">", rvee = ">", open = ">", halfopen = ">", empty = ">"
)

read_dot <- function(text, call) {
  parser <- parse_dot(text, call)
  nodes <- dot_nodes(parser)
  field <- parser$edges$field
  arrows <- rep(dot_arrows(parser), lengths(field("from")))
  ends <- lapply(c("from", "to"), function(end) match(unlist(field(end)), nodes$id))
  if (parser$strict) check_strict(ends, arrows, nodes$name, call)
  drawn <- !is.na(arrows)
  draft <- draft_from_arrows(
    nodes$name[ends[[1]][drawn]], nodes$name[ends[[2]][drawn]], arrows[drawn], nodes$name, call,
    latent = nodes$latent, pag = parser$language %in% c("mag", "pag")
  )
  if (parser$language == "graph" && any(drawn) && all(draft$kind == 3L)) {
    abort_skeleton("A `graph { }`", call, "Write a CPDAG as a {.code pdag}.")
  }
  draft
}

# `attributes` is a list of named vectors, each of one `owner`. The earliest value holds.
dot_columns <- function(attributes, keys, owner = seq_along(attributes), owners = owner) {
  values <- unlist(attributes)
  attribute_columns(rep(owner, lengths(attributes)), names(values), unname(values), owners, keys)
}

dot_nodes <- function(parser) {
  at <- as.integer(unlist(parser$mentions$field("at")))
  first <- which(!duplicated(parser$id[at]))
  id <- parser$id[at[first]]
  abort <- function(node, problem) abort_token(parser, at[[first[[node]]]], problem)
  # A node has the defaults of its first mention, and then its latest settings.
  columns <- dot_columns(
    c(rev(parser$settings$field("attributes")), parser$mentions$field("defaults")[first]),
    c("label", "name", "selected", latent_keys), c(rev(unlist(parser$settings$field("node"))), id),
    id
  )
  name <- parser$word[id]
  # causal-learn and igraph number their nodes. Elsewhere a label is only a caption.
  numbered <- parser$dot & grepl("^[0-9]+$", name)
  for (label in columns[intersect(c("label", "name"), names(columns))]) {
    labelled <- numbered & !label %in% c(NA, "", "\\N")
    name[labelled] <- label[labelled]
  }
  twin <- anyDuplicated(name)
  if (twin) abort(twin, sprintf("two nodes are named `%s`", name[[twin]]))
  selected <- match(FALSE, tolower(columns[["selected"]]) %in% c(NA, "", "no", "false", "0"))
  if (!is.na(selected)) {
    abort(selected, sprintf(
      "the rows were selected on `%s`, and these graphs cannot express selection bias",
      name[[selected]]
    ))
  }
  list(id = id, name = name, latent = name[latent_nodes(columns, abort)])
}

# The arrow that Graphviz draws for each of the parser's edges, or NA for an invisible one.
dot_arrows <- function(parser) {
  field <- parser$edges$field
  at <- as.integer(unlist(field("arrow")))
  arrows <- parser$word[at]
  columns <- dot_columns(
    field("attributes"), c("dir", "arrowhead", "arrowtail", "style", arrow_keys)
  )
  if (!length(columns)) {
    return(arrows)
  }
  value <- function(key, default) {
    found <- tolower(columns[[key]] %||% rep(NA, length(at)))
    ifelse(found %in% c(NA, ""), default, found)
  }
  refuse <- function(wrong, problem, hint = NULL) {
    first <- match(TRUE, wrong)
    if (!is.na(first)) abort_token(parser, at[[first]], rep_len(problem, length(at))[[first]], hint)
  }
  stated <- !is.na(value("dir", value("arrowhead", value("arrowtail", NA))))
  refuse(stated & !arrows %in% c("->", "--"), sprintf("`%s` takes no direction or shape", arrows))
  refuse(
    unlist(field("own_tail")) & value("arrowtail", "") != "none" & value("dir", "") == "",
    "Graphviz ignores an `arrowtail` without `dir`", "Add `dir=both` or `dir=forward`."
  )
  dir <- value("dir", ifelse(arrows == "->", "forward", "none"))
  refuse(!dir %in% c("forward", "back", "both", "none"), sprintf("`dir=%s` is unknown", dir))
  mark <- function(key, drawn) {
    shape <- ifelse(dir %in% c(drawn, "both"), value(key, "normal"), "none")
    refuse(
      !shape %in% names(arrow_shapes), sprintf("`%s=%s` has no causal meaning", key, shape),
      "Use `normal` for an arrowhead, `odot` for a circle, or `none`."
    )
    arrow_shapes[shape]
  }
  drawn <- paste0(chartr(">", "<", mark("arrowtail", "back")), "-", mark("arrowhead", "forward"))
  arrows <- with_marked_arrows(ifelse(stated, drawn, arrows), columns, parser$call)
  replace(arrows, grepl("invis", value("style", ""), fixed = TRUE), NA)
}

# A strict graph merges repeated edges, attribute by attribute.
check_strict <- function(ends, arrows, nodes, call) {
  pair <- ends[[1]] * (length(nodes) + 1) + ends[[2]]
  arrow <- match(arrows, arrows)
  clash <- match(TRUE, arrow != arrow[match(pair, pair)])
  if (!is.na(clash)) {
    cli::cli_abort(c(
      "A strict graph has one edge from {.val {nodes[ends[[1]][clash]]}} to
       {.val {nodes[ends[[2]][clash]]}}, but this one draws it in two ways.",
      i = "Remove {.code strict} to keep both."
    ), call = call)
  }
}
