test_that("check_graph() tests incomplete rows, where dropping them raises false alarms", {
  withr::local_seed(1)
  graph <- list(y ~ a + b, w ~ y)
  is_contradicted <- function(effect, na_action) {
    data <- data.frame(a = rnorm(500), b = rnorm(500))
    data$b <- data$b + effect * data$a
    data$y <- data$a + data$b + rnorm(500, sd = 0.5)
    data$w <- data$y + rnorm(500)
    data$a[runif(500) < plogis(2 * data$y - 1)] <- NA
    any(suppressMessages(check_graph(data, graph, na_action = na_action))$contradicted)
  }
  expect_lte(sum(replicate(20, is_contradicted(0, "available"))), 3)
  expect_gte(sum(replicate(10, is_contradicted(0, "drop"))), 7)
  expect_gte(sum(replicate(10, is_contradicted(0.4, "available"))), 8)
})

test_that("two columns that are never seen together are not tested", {
  withr::local_seed(2)
  m <- rnorm(300)
  data <- data.frame(m, a = replace(m + rnorm(300), 1:150, NA), b = m + rnorm(300), c = rnorm(300))
  data$b[151:300] <- NA
  result <- check_graph(data, list(a ~ m, b ~ m, c ~ m), na_action = "available")
  expect_identical(is.na(result$p_value), result$from != "c" & result$to != "c")
})

test_that("check_sensitivity() is exact for the arrows that matter, and near for the rest", {
  withr::local_seed(3)
  x <- matrix(rnorm(1400), 200, dimnames = list(NULL, letters[1:7]))
  for (j in 2:7) x[, j] <- x[, j] + 0.6 * x[, j - 1]
  x[runif(1400) < 0.1] <- NA
  graph <- unname(Map(reformulate, letters[1:6], letters[2:7]))
  fit <- fit_augmented(augment_graph(as.data.frame(x), graph, na_action = "available"), lm, g ~ d)
  quick <- check_sensitivity(fit)
  refit <- guard_of(fit)$refit
  refit$job <- real_job(refit$job)
  problem <- job_problem(refit$job, refit$adapter, refit$args)
  arrows <- omitted_arrows(problem$plans, letters[1:7], c("g", "d"), NULL)
  exact <- sensitivity_estimator(refit, problem, coef(fit), NULL)$restoring(arrows)[2, ]
  gaps <- abs(quick$estimate[quick$term == "d" & !is.na(quick$restored)] - exact)
  expect_equal(gaps[[which.max(abs(exact - coef(fit)[["d"]]))]], 0)
  expect_gt(max(gaps), 0)
  expect_lt(max(gaps), 0.01)
})
