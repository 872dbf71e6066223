model <- learn_causal_model(gss[1:100, ], gss_graph)

test_that("a node keeps its causes apart from its pillow", {
  fit <- learn_causal_model(gss[1:50, 4:6], list(occ ~ educ, occ ~ ~income))
  expect_identical(fit$nodes$income$causes, character())
  expect_setequal(fit$nodes$income$pillow, c("educ", "occ"))
  expect_identical(tidy(fit)$role, c("cause", rep("hidden common cause", 2)))
})

test_that("strengths, slopes and explained shares are those of a linear model", {
  withr::local_seed(1)
  data <- data.frame(
    a = rnorm(3000), b = rnorm(3000, sd = 2), g = sample(c("p", "q", "r"), 3000, TRUE)
  )
  data$y <- 2 * data$a - 0.5 * data$b + 3 * (data$g == "q") + rnorm(3000)
  fit <- learn_causal_model(data, y ~ a + b + g)
  inputs <- tidy(fit)
  expect_equal(inputs$slope, c(2, -0.5, NA), tolerance = 0.05)
  expect_equal(inputs$strength, sqrt(c(4, 1, 2) / 8), tolerance = 0.06)
  expect_equal(inputs$explained, rep(7 / 8, 3), tolerance = 0.02)
  expect_output(print(fit), "y +8[6-9]% +a 0.7., g 0.[45]., b 0.3.")
  expect_output(print(summary(fit)), "mean \\+ residual.*cause")
})

test_that("causes that do nothing explain nothing", {
  withr::local_seed(2)
  shares <- replicate(10, {
    data <- data.frame(matrix(rnorm(40 * 11), 40))
    tidy(learn_causal_model(data, reformulate(names(data)[-1], "X1")))$explained[[1]]
  })
  expect_lt(mean(shares), 0.08)
})

test_that("simulated rows are an ordinary data frame, and a seed leaves the session's alone", {
  withr::local_seed(3)
  before <- .Random.seed
  made <- simulate(model, 50, seed = 1)
  expect_identical(.Random.seed, before)
  expect_identical(lapply(made, class), lapply(gss, class))
  expect_identical(class(made), "data.frame")
  expect_identical(withr::with_seed(1, simulate(model, 50)), made)
  expect_identical(c(nrow(simulate(model)), nrow(simulate(model, 0))), c(100L, 0L))
  expect_error(simulate(model, 1e9), "`nsim`.*limit")
  expect_error(simulate(model, size = 3), "size")
})

test_that("augment_graph() takes a fitted model in place of a graph", {
  rows <- function(...) withr::with_seed(4, augment_graph(...))
  expect_identical(rows(gss[1:100, ], model), rows(gss[1:100, ], gss_graph))
  others <- transform(gss[101:120, ], occ = occ + 0.5)
  expect_equal(rows(others, model)$occ[1:20], others$occ)
  expect_error(rows(transform(others, occ = "a"), model), "`occ` holds categories")
  expect_error(rows(others, model, method = "tree"), "fitted model")
  expect_error(learn_causal_model(gss, list(gss_graph, gss_graph)), "one graph")
})

test_that("pooled graphs report every graph's models", {
  data <- gss[1:100, c("occ", "income")]
  rows <- augment_graph(data, list(as_admg(occ ~ income), as_admg(income ~ occ)))
  expect_match(summary(rows)$columns$model, "observed values")
  expect_match(summary(rows)$columns$model, "mean \\+ residual")
})

test_that("a model is plain data, and survives binary and text files", {
  types <- rapply(unclass(model), typeof, how = "unlist")
  expect_true(all(types %in% c("logical", "integer", "double", "character")))
  for (ascii in c(FALSE, TRUE)) {
    copy <- unserialize(serialize(model, NULL, ascii = ascii))
    expect_equal(predict(copy, gss[1:5, ], "occ"), predict(model, gss[1:5, ], "occ"))
    expect_equal(simulate(copy, 5, seed = 1), simulate(model, 5, seed = 1))
  }
})

test_that("a damaged model, or one from a later release, is refused", {
  for (field in names(model)) {
    expect_error(
      simulate(replace(model, field, list(NULL)), 1), "edited or is corrupt", info = field
    )
  }
  expect_error(print(replace(model, "format", causal_model_format + 1L)), "newer causalaug")
  model$nodes$occ$members <- 5L
  expect_error(simulate(model, 1), "does not fit the rest of the model")
})
