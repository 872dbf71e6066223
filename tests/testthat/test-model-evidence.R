supported_in <- function(data, graph, ...) {
  arrows <- supported_arrows(learn_causal_model(data, graph, ...))
  sprintf("%s -> %s", arrows$from, arrows$to)
}

test_that("an arrow that the data support is named, and no other", {
  withr::local_seed(1)
  data <- as.data.frame(t(apply(matrix(rnorm(600), 100), 1, cumsum)))
  broken <- as_admg(list(V2 ~ V1, V3 ~ V2, V5 ~ V4, V6 ~ V5))
  expect_identical(supported_in(data, broken), "V3 -> V4")
  expect_output(print(augment_graph(data, broken)), "The data support V3 -> V4")
  expect_output(print(learn_causal_model(data, broken)), "The data support V3 -> V4")
  expect_identical(supported_in(data, broken, certain = TRUE), character())
  expect_false(any(endsWith(supported_in(data, broken, certain = "V4"), "V4")))
  expect_identical(supported_in(data, broken, certain = "V2"), "V3 -> V4")
  skip_if_not_installed("ggplot2")
  picture <- ggplot2::autoplot(learn_causal_model(data, broken))
  expect_match(picture$labels$caption, "the graph omits and the data support")
})

test_that("factors, U shapes and alternating rows hide no arrow", {
  withr::local_seed(2)
  data <- data.frame(t = rep(0:1, 200), g = factor(sample(3, 400, TRUE)), x = rnorm(400))
  data$many <- factor(sample(20, 400, TRUE))
  graph <- as_admg(y ~ x, nodes = names(data))
  effects <- with(data, list(t = t, g = g == 2, many = rnorm(20, sd = 0.45)[many]))
  for (name in names(effects)) {
    data$y <- effects[[name]] + data$x + rnorm(400)
    expect_identical(supported_in(data, graph), paste(name, "-> y"))
    expect_identical(supported_in(data[sample(400), ], graph), paste(name, "-> y"))
  }
  data$y <- data$x^2 + rnorm(400)
  expect_identical(supported_in(data[c("x", "y")], no_edges(c("x", "y"))), "x -> y")
  data$class <- factor(ifelse(data$x + rnorm(400) > 1, "b", sample(c("a", "c"), 400, TRUE)))
  expect_identical(supported_in(data[c("x", "class")], no_edges(c("x", "class"))), "x -> class")
})

test_that("a right graph is rarely contradicted, under steps and uneven spread too", {
  withr::local_seed(3)
  changed <- replicate(150, {
    x <- rnorm(200)
    data <- data.frame(
      x, a = 2 * (x > 0) + exp(x / 2) * rnorm(200), g = sample(letters[1:4], 200, TRUE)
    )
    data$b <- 2 * (x > 0) + exp(x / 2) * rnorm(200)
    length(supported_in(data, list(a ~ x, b ~ x, g ~ 1))) > 0
  })
  expect_lte(mean(changed), 0.06)
})

test_that("a large table's slight arrow is found, and its slight shapes pass for none", {
  withr::local_seed(4)
  x <- rnorm(40000)
  data <- data.frame(x, z = rnorm(40000), a = 3 * (x > 0.3) + 0.3 * rnorm(40000))
  data$y <- 0.15 * (x > 0.3) + x + rnorm(40000)
  graph <- as_admg(list(a ~ x, y ~ x), nodes = names(data))
  expect_identical(supported_in(data, graph), character())
  expect_identical(supported_in(transform(data, y = y + 0.03 * z), graph), "z -> y")
})

test_that("a node keeps the share of an omitted arrow that its evidence gives", {
  withr::local_seed(5)
  data <- data.frame(t = rnorm(300), x = rnorm(300))
  left <- resid(lm(rnorm(300) ~ t + x, data))
  kept <- vapply(c(0.02, 0.14, 0.2, 0.6), function(effect) {
    data$y <- effect * data$t + data$x + left
    model <- learn_causal_model(data, list(t ~ x, y ~ x))
    inputs <- tidy(model)
    c(sum(inputs$slope[inputs$role == "omitted"]) / effect, check_graph(data, model$graph)$weight)
  }, c(0, 0))
  expect_identical(kept[1, 1], 0)
  expect_equal(kept[1, -1], kept[2, -1], tolerance = 0.1)
  expect_true(all(diff(kept[1, ]) > 0) && kept[1, 2] < 0.8 && kept[1, 4] > 0.9)
})

test_that("a slight arrow from a factor is not given back by its groups' means", {
  withr::local_seed(6)
  data <- data.frame(g = rep(0:1, 50), x = rnorm(100))
  data$y <- 0.45 * data$g + data$x + resid(lm(rnorm(100) ~ g + x, data))
  model <- learn_causal_model(data, list(x ~ g, y ~ x))
  expect_identical(model$omitted$from, "g")
  drawn <- coef(lm(y ~ g + x, simulate(model, 20000)))[["g"]]
  expect_true(drawn > 0.05 && drawn < 0.3)
})

test_that("two omitted arrows that hide each other are both found", {
  withr::local_seed(7)
  data <- data.frame(a = rnorm(400))
  data <- transform(data, b = a + rnorm(400) / 8)
  data$y <- 4 * (data$b - data$a) + rnorm(400)
  expect_setequal(supported_in(data, list(b ~ a, y ~ 1)), c("a -> y", "b -> y"))
})

test_that("the strongest of very many omitted arrows still accounts for those that go with it", {
  withr::local_seed(8)
  data <- as.data.frame(t(apply(matrix(rnorm(300 * 40), 300), 1, cumsum)))
  graph <- as_admg(as.data.frame(chain_graph(names(data))), nodes = c(names(data), "y"))
  data$y <- data$V5 + rnorm(300)
  expect_true("V5 -> y" %in% supported_in(data, graph))
  expect_lte(length(supported_in(data, graph)), 2)
})
