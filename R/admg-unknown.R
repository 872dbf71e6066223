# Pairs of nodes that may or may not be joined. Each is an edge flagged `unknown`, so that whatever
# reads the graph takes it as present unless it asks. An edge flagged `chosen` has a direction that
# we picked, and that the user did not assert.

check_tiers <- function(tiers, call) {
  if (!rlang::is_bare_list(tiers) || !length(tiers) || !all(vapply(tiers, is.character, NA))) {
    abort_argument(tiers, "a list of character vectors, earliest first", "tiers", call)
  }
  members <- unlist(tiers, use.names = FALSE)
  if (anyDuplicated(members)) {
    cli::cli_abort("{.val {members[anyDuplicated(members)]}} is in the tiers twice.", call = call)
  }
  check_node_names(members, call)
  tiers[lengths(tiers) > 0L]
}

# Each node's tier, or NA.
node_tiers <- function(graph) {
  rep(seq_along(graph$tiers), lengths(graph$tiers))[match(graph$nodes, unlist(graph$tiers))]
}

# A logical matrix with a row for each cause and a column for each effect.
arrow_matrix <- function(graph) {
  arrows <- matrix(FALSE, length(graph$nodes), length(graph$nodes))
  arrows[cbind(graph$from, graph$to)[graph$kind == 1L, , drop = FALSE]] <- TRUE
  arrows
}

add_unknown <- function(graph, pairs, chosen) {
  ends <- which(pairs & !arrow_matrix(graph), arr.ind = TRUE, useNames = FALSE)
  graph$from <- c(graph$from, ends[, 1L])
  graph$to <- c(graph$to, ends[, 2L])
  graph$kind <- c(graph$kind, rep(1L, nrow(ends)))
  graph$unknown <- c(graph$unknown, rep(TRUE, nrow(ends)))
  graph$chosen <- c(graph$chosen, (chosen & pairs)[ends])
  graph
}

check_unknown_size <- function(count, call) {
  if (count > core$max_columns) {
    abort_limit("A graph with unknown arrows has", count, core$max_columns, "nodes", call)
  }
}

# Makes every pair unknown that is neither stated nor `forbidden`, a draft or NULL.
apply_tiers <- function(graph, tiers, forbidden, call) {
  check_unknown_size(length(graph$nodes), call)
  graph$tiers <- tiers
  tier <- node_tiers(graph)
  earlier <- outer(tier, tier, "<")
  earlier[is.na(earlier)] <- FALSE
  banned <- forbidden_matrix(graph, forbidden, call)
  refuse_arrows(graph, t(earlier), "points from a later tier to an earlier one", call)
  refuse_arrows(graph, banned, "is both stated and forbidden", call)

  # Where one direction is forbidden, only the other can be.
  stated <- arrow_matrix(graph)
  implied <- earlier | t(banned) & !banned & !t(earlier) & !t(stated)
  ordered <- add_unknown(graph, implied, FALSE)
  check_acyclic(c(ordered, pag = FALSE), call)
  place <- match(graph$nodes, .Call(C_graph_order, ordered, rank_nodes(graph, unlist(tiers), call)))
  reached <- vapply(graph$nodes, function(node) {
    graph$nodes %in% relatives_of(graph, node, "ancestors", call)
  }, logical(length(graph$nodes)))
  add_unknown(graph, outer(place, place, "<") & !banned, !implied & !reached)
}

forbidden_matrix <- function(graph, forbidden, call) {
  banned <- matrix(FALSE, length(graph$nodes), length(graph$nodes))
  if (!is.null(forbidden)) {
    nodes <- find_nodes(graph, forbidden$nodes, call, "forbidden")
    ends <- cbind(nodes[forbidden$from], nodes[forbidden$to])
    banned[rbind(ends, ends[forbidden$kind != 1L, 2:1, drop = FALSE])] <- TRUE
  }
  banned
}

refuse_arrows <- function(graph, wrong, problem, call) {
  found <- which(graph$kind == 1L & wrong[cbind(graph$from, graph$to)])
  if (length(found)) {
    cli::cli_abort("The arrow {format_edges(graph, found[[1L]])} {problem}.", call = call)
  }
}

# `y ~ .` lets any node that y does not itself affect be a cause of y.
apply_dots <- function(graph, dots, call) {
  check_unknown_size(length(graph$nodes), call)
  graph$takes_all <- TRUE
  for (k in which(dots %in% graph$nodes)) {
    reversed <- reverse_edges(graph, seq_along(graph$from))
    later <- relatives_of(reversed, intersect(dots[k:length(dots)], graph$nodes), "ancestors", call)
    graph <- add_unknown(
      graph, outer(!graph$nodes %in% later, graph$nodes == dots[[k]], "&"), FALSE
    )
  }
  graph
}

# Controls come before all other nodes, and may affect any of them and each other.
add_controls <- function(graph, controls, call) {
  controls <- setdiff(controls, graph$nodes)
  if (!length(controls)) {
    return(graph)
  }
  is_control <- c(logical(length(graph$nodes)), rep(TRUE, length(controls)))
  check_unknown_size(length(is_control), call)
  graph$nodes <- c(graph$nodes, controls)
  if (length(graph$tiers)) graph$tiers <- c(list(controls), graph$tiers)
  place <- ifelse(is_control, seq_along(is_control), Inf)
  add_unknown(graph, outer(place, place, "<"), outer(is_control, is_control, "&"))
}

# The pairs that the graph asserts to be unjoined, as a matrix of their two ends.
unjoined_pairs <- function(graph) {
  joined <- diag(length(graph$nodes)) > 0
  joined[rbind(cbind(graph$from, graph$to), cbind(graph$to, graph$from))] <- TRUE
  which(!joined & upper.tri(joined), arr.ind = TRUE, useNames = FALSE)
}

describe_unknown <- function(graph) {
  tiers <- vapply(graph$tiers, format_some, "")
  unjoined <- if (length(tiers)) unjoined_pairs(graph)
  c(
    sprintf("Tier %s: %s", if (rlang::is_named(tiers)) names(tiers) else seq_along(tiers), tiers),
    if (length(unjoined)) {
      pairs <- paste(graph$nodes[unjoined[, 1L]], "and", graph$nodes[unjoined[, 2L]])
      paste("Known to be unjoined:", format_some(pairs))
    },
    if (any(graph$unknown)) {
      paste(
        "Unknown, and so taken as possible:", format_some(format_edges(graph, graph$unknown), 4L)
      )
    },
    if (isTRUE(graph$takes_all)) "Any other column of the data may be a cause too."
  )
}
