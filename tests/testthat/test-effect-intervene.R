test_that("what-if rows match the exact ones on random discrete graphs with hidden nodes", {
  withr::local_seed(1)
  errors <- NULL
  for (k in 1:30) {
    network <- random_network(4, 1, density = 0.6)
    do <- list(list(a = 1), list(b = 0), list(a = 0, c = 1))[[k %% 3 + 1]]
    model <- network_model(network, 10000)
    if (verdict(rows <- simulate(model, 20000, do = do)) != "estimated") next
    moment <- Vectorize(function(a, b) network_mean(network, do, a, b))
    exact <- outer(names(rows), names(rows), moment)
    errors <- c(errors, max(abs(crossprod(as.matrix(rows)) / 20000 - exact)))
  }
  expect_gt(length(errors), 15)
  expect_lt(max(errors), 0.02)
})

test_that("a shift moves only what lies downstream, and is not cut off by the observed range", {
  withr::local_seed(2)
  x <- rnorm(500)
  t <- x + rnorm(500)
  data <- data.frame(x, t, y = 3 * t + rnorm(500), other = x + rnorm(500))
  model <- learn_causal_model(data, list(t ~ x, y ~ t, other ~ x))
  plain <- simulate(model, 5000, seed = 1)
  expect_warning(rows <- simulate(model, 5000, seed = 1, do = list(t = ~ t + 4)), "outside")
  expect_identical(class(rows), "data.frame")
  expect_identical(rows[c("x", "other")], plain[c("x", "other")])
  expect_identical(rows$t, plain$t + 4)
  expect_near(mean(rows$y - plain$y), 12, 0.3)
  expect_identical(simulate(model, 5000, seed = 1, do = list(t = ~x))$t, plain$x)
  expect_identical(
    simulate(model, 50000, seed = 1, do = list(t = 1), threads = 1),
    simulate(model, 50000, seed = 1, do = list(t = 1), threads = 2)
  )
})

test_that("a column that shares a hidden cause with the set one keeps its link to that cause", {
  withr::local_seed(3)
  u <- rnorm(4000)
  t <- u + rnorm(4000)
  m <- t + rnorm(4000)
  data <- data.frame(t, m, y = m + 3 * u + rnorm(4000))
  model <- learn_causal_model(data, edges_of("t -> m", "m -> y", "t <-> y"))
  rows <- simulate(model, 20000, do = list(t = 1))
  expect_near(c(mean(rows$y), sd(rows$y)), c(1, sqrt(11)), 0.2)
})

test_that("an unaffected column keeps its distribution, though drawn given an affected one", {
  withr::local_seed(4)
  u <- rnorm(3000)
  t <- rnorm(3000)
  data <- data.frame(t, a = t + u + rnorm(3000, 0, 0.5), b = u + rnorm(3000, 0, 0.5))
  model <- learn_causal_model(data, edges_of("t -> a", "a <-> b"))
  expect_true("a" %in% model$nodes$b$pillow)
  rows <- simulate(model, 10000, do = list(t = 2))
  expect_named(rows, names(data))
  expect_near(c(colMeans(rows), cor(rows$a, rows$b)), c(2, 2, mean(data$b), 0.8), 0.08)
})

test_that("classes, bounds, derived columns and rules survive an intervention", {
  withr::local_seed(5)
  works <- factor(sample(c("no", "yes"), 300, TRUE))
  school <- sample(8:20, 300, TRUE)
  wage <- (works == "yes") * round(exp(2 + 0.1 * school + rnorm(300, 0, 0.3)), 2)
  score <- pmin(round(40 + 3 * school + rnorm(300, 0, 8)), 100)
  data <- data.frame(works, school, square = school^2, wage, score)
  graph <- list(square ~ school, wage ~ works + school, score ~ school)
  model <- learn_causal_model(data, graph, certain = TRUE)
  idle <- simulate(model, 500, do = list(works = "no"))
  expect_identical(lapply(idle, class), lapply(data, class))
  expect_identical(unique(idle$wage), 0)
  rows <- simulate(model, 500, do = list(school = 19.5))
  expect_identical(c(unique(rows$school), unique(rows$square)), c(19.5, 19.5^2))
  expect_identical(max(rows$score), 100)

  ruled <- learn_causal_model(data[score != 90, ], graph, rules = ~ score != 90, certain = TRUE)
  expect_false(any(simulate(ruled, 500, do = list(school = 17))$score == 90))
  expect_identical(nrow(simulate(model, 0, do = list(school = 12))), 0L)
})

test_that("bad interventions name their cause", {
  withr::local_seed(6)
  model <- noise_model(list(t ~ x, y ~ t))
  expect_error(simulate(model, do = list(1)), "names each column")
  expect_error(simulate(model, do = list(t = 1, t = 2)), "names each column")
  expect_error(simulate(model, do = list(tt = 1)), "nearest name")
  expect_error(simulate(model, do = list(t = 1:2)), "one value")
  expect_error(simulate(model, do = list(t = Inf)), "`t`")
  expect_error(simulate(model, do = list(t = ~y)), "cannot use")
})

test_that("what-if rows move the mean as far as the estimated effect does", {
  gaps <- vapply(1:6, function(block) {
    model <- learn_causal_model(gss[100 * block - 0:99, ], gss_graph, certain = TRUE)
    effect <- suppressWarnings(estimate_effect(model, "educ", "income", from = 12, to = 16))
    means <- vapply(c(12, 16), function(educ) {
      mean(simulate(model, 40000, seed = 1, do = list(educ = educ))$income)
    }, 0)
    (diff(means) - effect$estimate) / effect$std.error
  }, 0)
  expect_near(gaps, 0, 0.25)
})
