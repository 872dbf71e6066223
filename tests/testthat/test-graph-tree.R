tree_probabilities <- function(data, graph, ...) {
  rows <- augment_graph(data, graph, method = "tree", lambda = 0.5, ...)
  made <- synthetic_rows(rows)
  # Real rows have half of the weight before rescaling, which fixes the scale.
  path_probabilities(made[names(made) != ".weight"], made$.weight / sum(real_rows(rows)$.weight))
}

test_that("equal rows add their weights", {
  expect_equal(
    tree_probabilities(data.frame(x = c(0, 0, 1)), no_edges("x")), c("0" = 2 / 3, "1" = 1 / 3)
  )
})

test_that("a common cause lets its effects be shuffled within its groups", {
  data <- data.frame(y = c("a", "a", "b"), u = c("p", "q", "r"), v = c("s", "t", "u"))
  expect_equal(
    tree_probabilities(data, list(u ~ y, v ~ y)),
    c("a p s" = 1, "a p t" = 1, "a q s" = 1, "a q t" = 1, "b r u" = 2) / 6
  )
})

test_that("the unpruned tree equals the sum over all paths", {
  withr::local_seed(1)
  for (round in 1:30) {
    data <- data.frame(
      a = round(rnorm(6), 2), b = c(0L, 1L, sample(0:3, 4, TRUE)),
      c = factor(sample(c("p", "q"), 6, TRUE)), d = c(0, 1, rbinom(4, 1, 0.3))
    )[sample(4)]
    graph <- random_mixed_graph(names(data))
    scale <- sample(c(1e-3, 0.3, 2), 1)
    weights <- if (round %% 3 == 0) runif(6, 0.5, 2) else rep(1, 6)
    expected <- brute_force_tree(data, graph, scale, weights)
    found <- suppressWarnings(classes = "causalaug_pruned", tree_probabilities(
      cbind(data, w = weights), graph,
      bandwidth_scale = scale, threshold = 0, weights = "w"
    ))
    paths <- union(names(expected), names(found))
    gaps <- rowSums(cbind(expected[paths], -found[paths]), na.rm = TRUE)
    expect_lt(max(abs(gaps)), 1e-10)
  }
})

test_that("pruning drops exactly the light paths, and their share", {
  withr::local_seed(2)
  data <- data.frame(a = rnorm(7), b = rnorm(7), c = rnorm(7))
  graph <- chain_graph(names(data))
  full <- brute_force_tree(data, graph, 1)
  found <- tree_probabilities(data, graph, bandwidth_scale = 1, threshold = 0.002)
  expect_equal(found, full[full >= 0.002])
  rows <- augment_graph(data, graph, "tree", bandwidth_scale = 1, threshold = 0.002)
  expect_equal(sum(rows$.weight), 7)
  expect_equal(augmentation_info(rows)$mass, sum(found))
})

test_that("losing most of the mass warns, and losing all of it leaves the real rows", {
  withr::local_seed(3)
  data <- data.frame(a = rnorm(32), b = rnorm(32), c = rnorm(32))
  expect_warning(rows <- augment_graph(data, no_edges(names(data)), "tree"), "0% of the tree")
  expect_equal(as.data.frame(rows), cbind(data, .weight = 1))
  expect_error(augment_graph(data, no_edges(names(data)), "tree", lambda = 1), "No path survived")
  rows <- augment_graph(data, no_edges(names(data)), "tree", threshold = 0)
  expect_equal(nrow(rows), 32 + 32^3)
})

test_that("a tree past the row limit is refused with advice", {
  withr::local_seed(4)
  data <- as.data.frame(matrix(rnorm(600), 100))
  for (graph in list(no_edges(names(data)), chain_graph(names(data)))) {
    expect_error(
      augment_graph(data, graph, "tree", bandwidth_scale = 1, threshold = 0), "limit.*threshold"
    )
  }
})

test_that("a list of graphs pools their trees", {
  data <- data.frame(a = c("p", "q"), b = c("r", "s"))
  expect_equal(
    tree_probabilities(data, list(chain_graph(c("a", "b")), no_edges(c("a", "b")))),
    c("p r" = 3, "p s" = 1, "q r" = 1, "q s" = 3) / 8
  )
})
