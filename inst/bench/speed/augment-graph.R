# Timing cases for augment_graph().

source(bench_file("simulate.R"), local = TRUE)
source(bench_file("generators.R"), local = TRUE)

# The published tree in vectorised R, a level at a time, with one kernel row for each distinct
# value of the pillow.
plain_tree <- function(data, graph) {
  n <- nrow(data)
  spread <- vapply(data, function(x) min(stats::sd(x), stats::IQR(x) / 1.349), 0)
  bandwidth <- 1e-3 * (4 / 3)^(1 / 5) * spread * n^(-1 / 5)
  pillows <- causalaug::admg_pillows(graph, names(data))
  paths <- list()
  weight <- 1
  for (node in names(pillows)) {
    key <- if (length(pillows[[node]])) do.call(paste, paths[pillows[[node]]]) else weight * 0
    first <- which(!duplicated(key))
    distance <- matrix(0, n, length(first))
    for (member in pillows[[node]]) {
      gap <- outer(data[[member]], paths[[member]][first], "-") / bandwidth[[member]]
      distance <- distance + gap^2
    }
    kernel <- exp((rep(apply(distance, 2L, min), each = n) - distance) / 2)
    mass <- rowsum(kernel, data[[node]])
    mass <- mass[, match(key, key[first]), drop = FALSE]
    mass <- mass * rep(weight / colSums(mass), each = nrow(mass))
    kept <- which(mass >= 1e-3 / n, arr.ind = TRUE)
    paths <- lapply(paths, `[`, kept[, 2L])
    paths[[node]] <- sort(unique(data[[node]]))[kept[, 1L]]
    weight <- mass[kept]
  }
  rbind(cbind(data, .weight = 0.5), data.frame(paths, .weight = 0.5 * n * weight))
}

tree_case <- function(size, rows) {
  list(
    work = sprintf("augment_graph(method = \"tree\"), %d GSS rows", rows), size = size,
    baseline = "vectorised R", make = function() {
      data <- causalaug::gss[sample.int(nrow(causalaug::gss), rows), ]
      graph <- causalaug::gss_graph
      list(
        ours = function() causalaug::augment_graph(data, graph, method = "tree"),
        peer = function() plain_tree(data, graph)
      )
    }
  )
}

# A fresh table of ten columns with nonlinear relations, and as many rows from both sides.
sampler_case <- function(size, rows, baseline, prepare) {
  list(
    work = sprintf("augment_graph(), %d rows of 10 columns", rows), size = size,
    baseline = baseline, make = function() {
      table <- simulate_table("nonlinear", 10L, sample.int(1e6, 1L), rows)
      drawn <- causalaug:::default_size(rows)
      list(
        ours = function() causalaug::augment_graph(table$data, table$graph, threads = 1L),
        peer = prepare(table$data, table$graph, drawn)
      )
    }
  )
}

timed_as <- function(generate) {
  function(data, graph, size) function() suppressWarnings(generate(data, graph, size))
}

# Building the network is left out of bnlearn's time.
fit_and_draw <- function(data, graph, size) {
  network <- bnlearn_network(data, graph)
  function() bnlearn::rbn(bnlearn::bn.fit(network, data), size)
}

speed_cases <- function() {
  sizes <- c("small", "usual", "tenfold")
  peers <- list(
    synthpop = timed_as(generate_synthpop), arf = timed_as(generate_arf), bnlearn = fit_and_draw
  )
  sampler <- lapply(names(peers), function(name) {
    Map(sampler_case, sizes, c(100L, 1000L, 10000L), name, peers[name])
  })
  unname(c(Map(tree_case, sizes[1:2], c(55L, 552L)), unlist(sampler, recursive = FALSE)))
}
