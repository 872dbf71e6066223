# Figure 3.5: boosted trees on real tables, by the fraction of rows used for training.

graph_targets <- c(
  gss_2016 = "occ", gss = "occ", sachs = "PKA", auto_mpg = "mpg", boston = "MEDV",
  wine_red = "quality", wine_white = "quality"
)

figure_3_5 <- function(settings) {
  arm <- c("none", "half", "tree", "default", "complete")
  data <- names(graph_targets)
  cells <- switch(settings$scale,
    quick = crossing(fraction = 0.1, data = "gss_2016", split = 1:2, arm = arm),
    usual = crossing(fraction = c(0.1, 0.25, 0.5, 0.85), data = data, split = 1:20, arm = arm),
    full = crossing(fraction = seq(10, 85, 5) / 100, data = data, split = 1:20, arm = arm)
  )
  if (settings$scale == "usual") {
    cells <- cells[cells$split <= 10L | cells$data %in% c("gss_2016", "gss", "sachs"), ]
    largest <- c(none = 1, half = 1, tree = 1, default = 0.25, complete = 0.1)
    cells <- cells[cells$fraction <= largest[cells$arm], ]
  }
  grid <- booster_grid(c(10, 50, 250, 1250), 10^(0:3), thrifty = settings$scale != "full")
  get_table <- remember_last(function(name) graph_table(name, settings))
  get_graph <- remember_last(function(name) table_graph(name, get_table(name), settings))

  list(cells = cells, run = function(cell) {
    table <- get_table(cell$data)
    target <- graph_targets[[cell$data]]
    augment <- graph_arm(cell$arm, get_graph(cell$data), grid$thrifty)
    # The seed ignores the arm, so all arms see the same split and folds.
    set.seed(1000L * cell$split + round(100 * cell$fraction))
    train <- sample.int(nrow(table), floor(cell$fraction * nrow(table)))
    result <- tuned_booster(table[train, ], table[-train, ], target, augment, grid)
    result$mse <- result$mse / published_variance(table, target)
    result
  })
}

graph_table <- function(name, settings) {
  if (name == "gss_2016") {
    return(causalaug::gss)
  }
  table <- read_benchmark(settings, name)
  if (name == "sachs") {
    table[c("Raf", "Mek", "PKA")] <- log(table[c("Raf", "Mek", "PKA")])
  }
  table
}

# As published, a table with no expert graph gets one from all of its rows, test rows included.
table_graph <- function(name, table, settings) {
  switch(name,
    gss_2016 = ,
    gss = as_admg(causalaug::gss_graph),
    sachs = as_admg(read_benchmark(settings, "sachs_edges")),
    discover_lingam(table)
  )
}

# The published errors are those of a standardised outcome, except for wine quality.
published_variance <- function(table, target) {
  y <- table[[target]]
  if (target == "quality") 1 else mean((y - mean(y))^2)
}

graph_arm <- function(arm, graph, thrifty) {
  if (arm %in% c("none", "half")) {
    return(with_weight(if (arm == "none") 1 else 0.5))
  }
  graph <- if (arm == "complete") complete_graph(graph) else graph
  if (arm != "tree") {
    return(function(train) augment_graph(train, graph))
  }
  function(train) {
    # Heavy pruning, which the package warns of, is part of the published settings.
    rows <- suppressWarnings(augment_graph(
      train, graph,
      method = "tree", lambda = 0.5, bandwidth_scale = 1e-3, threshold = 1e-3 / nrow(train)
    ))
    if (thrifty) thin_synthetic(rows, nrow(train)) else rows
  }
}

# Systematic sampling of the lighter synthetic rows, which keeps each row's expected weight.
thin_synthetic <- function(rows, n_real, limit = 10000) {
  if (nrow(rows) - n_real <= limit) {
    return(rows)
  }
  weight <- rows$.weight
  is_synthetic <- seq_along(weight) > n_real
  step <- sum(weight[is_synthetic]) / limit
  light <- which(is_synthetic & weight < step)
  light <- light[sample.int(length(light))]
  weight[light] <- step * diff(c(0, floor(cumsum(weight[light]) / step + stats::runif(1L))))
  rows$.weight <- weight
  rows[weight > 0, ]
}

# The same causal order, with no independence assumed.
complete_graph <- function(graph) {
  pairs <- utils::combn(admg_order(graph), 2L)
  as_admg(data.frame(from = pairs[1L, ], to = pairs[2L, ]))
}
