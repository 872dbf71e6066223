tiers <- list(c("age", "sex"), "educ", c("occ", "income"))
edges_where <- function(graph, flags) format_edges(graph, which(flags))

test_that("tiers give an order, and leave every pair unknown", {
  graph <- as_admg(tiers = tiers)
  expect_identical(admg_order(graph), unlist(tiers))
  expect_identical(as.data.frame(graph)$unknown, rep(TRUE, 10))
  expect_setequal(edges_where(graph, graph$chosen), c("age -> sex", "occ -> income"))
  expect_identical(nrow(check_graph(gss[1:30, ], as_admg(tiers = as.list(names(gss))))), 0L)
})

test_that("stated and forbidden arrows combine with tiers", {
  graph <- as_admg(list(occ ~ income + educ, ill ~ age),
    tiers = tiers, forbidden = list(occ ~ sex, age ~ ~sex)
  )
  expect_setequal(
    edges_where(graph, !graph$unknown), c("income -> occ", "educ -> occ", "age -> ill")
  )
  expect_setequal(admg_parents(graph, "occ"), c("age", "educ", "income"))
  expect_true(admg_separated(graph, "age", "sex"))
  expect_true(all(endsWith(edges_where(graph, graph$chosen), "-> ill")))
  expect_output(print(graph), "Tier 2: educ.*unjoined: age and sex, sex and occ.*Unknown")
  one_way <- as_admg(tiers = list(c("a", "b")), forbidden = b ~ a)
  expect_identical(edges_where(one_way, !one_way$chosen), "b -> a")
  expect_identical(as_admg(graph, nodes = admg_nodes(graph)), graph)
})

test_that("tiers that contradict the arrows are refused", {
  expect_error(as_admg(age ~ educ, tiers = tiers), "educ -> age points from a later tier")
  expect_error(as_admg(list(z ~ occ, age ~ z), tiers = tiers), "cycle")
  expect_error(as_admg(occ ~ age, tiers = tiers, forbidden = occ ~ age), "stated and forbidden")
  expect_error(as_admg(tiers = tiers, forbidden = occ ~ aeg), "aeg.*age")
  expect_error(as_admg(occ ~ age, forbidden = occ ~ sex), "needs `tiers`")
  expect_error(as_admg(tiers = list("a", c("b", "a"))), "twice")
  expect_error(as_admg(tiers = c("a", "b")), "a list of character vectors")
  expect_error(as_admg(tiers = list(paste0("v", 1:1001))), "limit")
})

test_that("a dot takes every other column, and asserts nothing about them", {
  graph <- as_admg(list(m ~ t, y ~ ., z ~ y))
  expect_setequal(edges_where(graph, graph$unknown), c("t -> y", "m -> y"))
  model <- learn_causal_model(cbind(gss[1:60, ], w = 1:2), occ ~ ., weights = "w")
  expect_setequal(model$nodes$occ$pillow, setdiff(names(gss), "occ"))
  expect_identical(nrow(unjoined_pairs(model$graph)), 0L)
  expect_error(as_admg(y ~ . - z), "Can't read")
})

test_that("controls are carried along, before the graph's own nodes", {
  withr::local_seed(1)
  data <- data.frame(school = factor(sample(8, 200, TRUE)))
  data$x <- rnorm(8)[data$school] + rnorm(200)
  data$y <- 3 * as.integer(data$school) + data$x + rnorm(200)
  rows <- augment_graph(data, y ~ x, controls = "school")
  slopes <- function(...) coef(lm(y ~ x + school, ...))
  expect_equal(slopes(synthetic_rows(rows)), slopes(data), tolerance = 0.02)
  expect_error(augment_graph(data, y ~ x, controls = "schol"), "`schol`.*`school`")
})

test_that("chosen directions are flagged, through projection and from format 1", {
  graph <- suppressMessages(as_admg("a -- b; b -- c; c -> d; e -> d"))
  expect_identical(graph$chosen, c(TRUE, TRUE, FALSE, FALSE))
  projected <- admg_project(graph, "b")
  expect_identical(sum(projected$chosen), 1L)
  old <- structure(c(graph[c("nodes", "from", "to", "kind", "note")], format = 1L), class = "admg")
  expect_true(all(as_admg(old)$chosen))
  saved <- as_admg(readRDS(test_path("fixtures", "graph-format-1.rds")))
  expect_false(any(saved$unknown, saved$chosen))
})

test_that("unknown arrows count as far as the evidence goes", {
  withr::local_seed(2)
  sizes <- replicate(15, {
    data <- data.frame(matrix(rnorm(60 * 15), 60))
    data$y <- data$X1 + rnorm(60)
    slopes <- function(graph) {
      inputs <- tidy(learn_causal_model(data, graph, certain = TRUE))
      inputs <- inputs[inputs$variable == "y", ]
      c(inputs$slope[inputs$input == "X1"], sum(inputs$slope[inputs$input != "X1"]^2))
    }
    c(slopes(y ~ .), slopes(reformulate(names(data)[1:15], "y")), coef(lm(y ~ X1, data))[[2]])
  })
  means <- rowMeans(sizes)
  expect_equal(means[[1]], means[[5]], tolerance = 0.1)
  expect_lt(means[[2]], 0.4 * means[[4]])
})

test_that("a plot puts tiers in order, and draws only what is known", {
  skip_if_not_installed("ggplot2")
  graph <- as_admg(occ ~ educ, tiers = tiers, forbidden = income ~ sex)
  picture <- ggplot2::autoplot(graph)
  expect_identical(picture$data$y, c(0, 0, -1, -2, -2))
  paths <- Filter(function(layer) inherits(layer$geom, "GeomPath"), picture$layers)
  expect_identical(unname(sapply(paths, function(layer) max(layer$data$edge))), c(1, 1))
  expect_match(picture$labels$caption, "Dotted.*unknown")
  model <- learn_causal_model(gss[1:100, ], gss_graph)
  expect_match(ggplot2::autoplot(model)$data$label, "educ\n\\d+%", all = FALSE)
})
