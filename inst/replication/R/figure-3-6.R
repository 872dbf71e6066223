# Figure 3.6: 30 rows from a discrete network, augmented with its true graph or with one edge less.

network_targets <- c(sprinkler = "Rain", asia = "smoke", sachs = "PKA", chain = "b")

figure_3_6 <- function(settings) {
  quick <- settings$scale == "quick"
  cells <- crossing(
    arm = c("tree", "default"),
    network = if (quick) "chain" else c("sprinkler", "asia", "sachs"),
    run = seq_len(if (quick) 2L else 100L)
  )
  grid <- booster_grid(c(10, 50, 250, 1250), 10^(-1:-3), thrifty = settings$scale != "full")
  get_tables <- remember_last(function(network) probability_tables(network, settings))

  list(cells = cells, run = function(cell) {
    tables <- get_tables(cell$network)
    target <- network_targets[[cell$network]]
    edges <- network_edges(tables)
    error <- function(augment) {
      set.seed(cell$run)
      rows <- sample_network(tables, edges, 100L)
      tuned_booster(rows[1:30, ], rows[-(1:30), ], target, augment, grid)$mse
    }
    with_edges <- function(kept) {
      graph <- as_admg(edges[kept, ], nodes = names(tables))
      augment <- graph_arm(cell$arm, graph, thrifty = FALSE)
      error(function(train) merge_repeats(augment(train)))
    }
    # The thrifty runs take turns at the edges; a full run tries them all.
    without_one <- function(candidates) {
      if (grid$thrifty) candidates <- candidates[[(cell$run - 1L) %% length(candidates) + 1L]]
      mean(vapply(-candidates, with_edges, 0))
    }
    at_target <- edges$from == target | edges$to == target
    list(
      none = error(with_weight(1)), true_graph = with_edges(TRUE),
      without_other = without_one(which(!at_target)), without_target = without_one(which(at_target))
    )
  })
}

# One data frame for each node: P(node = value | parents = parent_values).
probability_tables <- function(network, settings) {
  tables <- if (network == "chain") {
    data.frame(
      node = rep(c("a", "b", "c", "d"), c(2L, 4L, 4L, 4L)), value = c("0", "1"),
      parents = rep(c("", "a", "b", "c"), c(2L, 4L, 4L, 4L)),
      parent_values = c("", "", rep(c("0", "0", "1", "1"), 3L)),
      prob = c(0.5, 0.5, rep(c(0.8, 0.2, 0.2, 0.8), 3L))
    )
  } else {
    read_benchmark(settings, paste0("cpt_", network), colClasses = "character")
  }
  split(tables, factor(tables$node, unique(tables$node)))
}

table_parents <- function(table) {
  strsplit(table$parents[[1L]], ";", fixed = TRUE)[[1L]]
}

network_edges <- function(tables) {
  parents <- lapply(tables, table_parents)
  data.frame(from = unlist(parents, use.names = FALSE), to = rep(names(tables), lengths(parents)))
}

# The booster sees each factor as its level's number, in the order of the table.
sample_network <- function(tables, edges, n) {
  rows <- list()
  for (node in admg_order(as_admg(edges))) {
    table <- tables[[node]]
    parents <- unname(rows[table_parents(table)])
    state <- if (length(parents)) do.call(paste, c(parents, sep = ";")) else rep("", n)
    values <- vapply(state, function(given) {
      is_given <- table$parent_values == given
      sample(table$value[is_given], 1L, prob = as.numeric(table$prob[is_given]))
    }, "", USE.NAMES = FALSE)
    rows[[node]] <- factor(values, unique(table$value))
  }
  as.data.frame(rows[names(tables)])
}

# Equal rows become one heavier row, which leaves the booster's loss as it was.
merge_repeats <- function(rows) {
  rows <- as.data.frame(rows)
  key <- do.call(paste, lapply(unname(rows[names(rows) != ".weight"]), as.integer))
  weight <- as.vector(rowsum(rows$.weight, key, reorder = FALSE))
  rows <- rows[!duplicated(key), ]
  rows$.weight <- weight
  rows
}
