edge_list <- function(...) {
  parts <- strsplit(c(...), " ", fixed = TRUE)
  pick <- function(i) vapply(parts, `[[`, "", i)
  data.frame(from = pick(1), to = pick(3), type = pick(2))
}

# Sorted text, with the ends of each symmetric edge in alphabetical order.
edge_set <- function(graph) {
  edges <- if (is.data.frame(graph)) graph else as.data.frame(graph)
  swap <- edges$type != "->" & edges$from > edges$to
  sort(paste(
    ifelse(swap, edges$to, edges$from), edges$type, ifelse(swap, edges$from, edges$to)
  ))
}

expect_edges <- function(graph, ...) {
  testthat::expect_identical(edge_set(graph), edge_set(edge_list(...)))
}

# The nodes are listed in an order that is not topological.
random_admg <- function(size, directed = 0.3, bidirected = 0.15) {
  nodes <- paste0("n", seq_len(size))
  pairs <- t(utils::combn(sample(nodes), 2))
  pick <- function(share, type) {
    chosen <- pairs[stats::runif(nrow(pairs)) < share, , drop = FALSE]
    data.frame(from = chosen[, 1], to = chosen[, 2], type = rep(type, nrow(chosen)))
  }
  as_admg(rbind(pick(directed, "->"), pick(bidirected, "<->")), nodes = nodes)
}

adjacency_of <- function(graph, type = "->") {
  nodes <- admg_nodes(graph)
  edges <- as.data.frame(graph)
  out <- matrix(0, length(nodes), length(nodes), dimnames = list(nodes, nodes))
  out[as.matrix(edges[edges$type == type, 1:2])] <- 1
  if (type == "<->") out + t(out) else out
}

# Whether a path of any length, zero included, leads from row to column.
closure_of <- function(adjacency) {
  reach <- adjacency + diag(nrow(adjacency))
  for (i in 1:5) reach <- sign(reach %*% reach)
  reach > 0
}

# m-separation by moralising the DAG in which each bidirected edge is a hidden parent.
separated_by_moralising <- function(graph, x, y, given) {
  edges <- as.data.frame(graph)
  hidden <- edges[edges$type == "<->", ]
  causes <- sprintf("hidden%d", seq_len(nrow(hidden)))
  dag <- adjacency_of(as_admg(nodes = admg_nodes(graph), rbind(
    edges[edges$type == "->", 1:2],
    data.frame(from = c(causes, causes), to = c(hidden$from, hidden$to))
  )))
  kept <- rowSums(closure_of(dag)[, c(x, y, given), drop = FALSE]) > 0
  dag <- dag[kept, kept]
  moral <- dag + t(dag) + dag %*% t(dag)
  open <- !rownames(moral) %in% given
  !any(closure_of(moral[open, open])[x, y])
}

expect_same_independences <- function(graph, truth, trials = 15) {
  answers <- replicate(trials, {
    nodes <- sample(admg_nodes(graph))
    given <- nodes[-(1:2)][stats::runif(length(nodes) - 2) < 0.4]
    vapply(list(graph, truth), admg_separated, NA, nodes[[1]], nodes[[2]], given)
  })
  testthat::expect_identical(answers[1, ], answers[2, ])
}

# The readers' own parsing, fed with noise: each input gives a valid graph or one of our errors.
expect_graph_or_refusal <- function(inputs, ...) {
  outcomes <- vapply(inputs, function(input) {
    tryCatch(
      {
        graph <- suppressMessages(as_admg(input, ...))
        # An edge list loses its names' outer spaces.
        graph$nodes <- sprintf("n%d", seq_along(graph$nodes))
        again <- as_admg(as.data.frame(graph), nodes = admg_nodes(graph))
        if (identical(admg_pillows(again), admg_pillows(graph))) "graph" else "changed"
      },
      rlang_error = function(error) "refusal",
      condition = conditionMessage
    )
  }, "")
  testthat::expect_setequal(outcomes, c("graph", "refusal"))
}
