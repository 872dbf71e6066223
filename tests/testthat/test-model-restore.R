restored_in <- function(data, graph, ...) {
  inputs <- tidy(learn_causal_model(data, graph, ...))
  paste(inputs$input, "->", inputs$variable)[inputs$role == "restored"]
}

test_that("an arrow that the data demand is restored and named, and no other", {
  withr::local_seed(1)
  data <- as.data.frame(t(apply(matrix(rnorm(600), 100), 1, cumsum)))
  broken <- as_admg(list(V2 ~ V1, V3 ~ V2, V5 ~ V4, V6 ~ V5))
  expect_identical(restored_in(data, broken), "V3 -> V4")
  expect_output(print(augment_graph(data, broken)), "Restored V3 -> V4")
  expect_output(print(learn_causal_model(data, broken)), "Restored V3 -> V4")
  expect_identical(restored_in(data, broken, certain = TRUE), character())
})

test_that("factors, U shapes and alternating rows hide no arrow", {
  withr::local_seed(2)
  data <- data.frame(t = rep(0:1, 200), g = factor(sample(3, 400, TRUE)), x = rnorm(400))
  data$many <- factor(sample(20, 400, TRUE))
  graph <- as_admg(y ~ x, nodes = names(data))
  effects <- with(data, list(t = t, g = g == 2, many = rnorm(20, sd = 0.45)[many]))
  for (name in names(effects)) {
    data$y <- effects[[name]] + data$x + rnorm(400)
    expect_identical(restored_in(data, graph), paste(name, "-> y"))
    expect_identical(restored_in(data[sample(400), ], graph), paste(name, "-> y"))
  }
  data$y <- data$x^2 + rnorm(400)
  expect_identical(restored_in(data[c("x", "y")], no_edges(c("x", "y"))), "x -> y")
  data$class <- factor(ifelse(data$x + rnorm(400) > 1, "b", sample(c("a", "c"), 400, TRUE)))
  expect_identical(restored_in(data[c("x", "class")], no_edges(c("x", "class"))), "x -> class")
})

test_that("a right graph is rarely changed, under steps and uneven spread too", {
  withr::local_seed(3)
  changed <- replicate(150, {
    x <- rnorm(200)
    data <- data.frame(
      x, a = 2 * (x > 0) + exp(x / 2) * rnorm(200), g = sample(letters[1:4], 200, TRUE)
    )
    data$b <- 2 * (x > 0) + exp(x / 2) * rnorm(200)
    length(learn_causal_model(data, list(a ~ x, b ~ x, g ~ 1))$restored) > 0
  })
  expect_lte(mean(changed), 0.06)
})

test_that("a large table's slight arrow is found, and its slight shapes pass for none", {
  withr::local_seed(4)
  x <- rnorm(40000)
  data <- data.frame(x, z = rnorm(40000), a = 3 * (x > 0.3) + 0.3 * rnorm(40000))
  data$y <- 0.15 * (x > 0.3) + x + rnorm(40000)
  graph <- as_admg(list(a ~ x, y ~ x), nodes = names(data))
  expect_identical(restored_in(data, graph), character())
  expect_identical(restored_in(transform(data, y = y + 0.03 * z), graph), "z -> y")
})
