test_that("the claims are true, and cover each pair that any set separates", {
  withr::local_seed(1)
  subsets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), 4)))
  for (i in 1:15) {
    graph <- random_admg(6, 0.25, 0.25)
    nodes <- admg_nodes(graph)
    claims <- implied_independences(graph, sample(nodes))
    holds <- vapply(claims, function(x) admg_separated(graph, x$from, x$to, x$given), NA)
    expect_true(all(holds))
    separable <- combn(nodes, 2, function(pair) {
      rest <- setdiff(nodes, pair)
      any(apply(subsets, 1, function(keep) admg_separated(graph, pair[[1]], pair[[2]], rest[keep])))
    })
    expect_identical(sum(lengths(lapply(claims, `[[`, "from"))), sum(separable))
  }
})

test_that("a slope's p-value is lm's, or the sandwich's where that is larger", {
  withr::local_seed(2)
  z <- rnorm(40)
  x <- cbind(runif(40), rexp(40))
  y <- rnorm(40) * x[, 2]
  space <- orthonormal_basis(cbind(1, z, 2 * z))
  expected <- apply(x, 2, function(x) {
    fit <- lm(y ~ x + z)
    left <- resid(lm(x ~ z))
    robust <- sum((left * resid(fit))^2 / (1 - hat(z))) / sum(left^2)^2
    2 * pt(-abs(coef(fit)[[2]]) / sqrt(max(robust, vcov(fit)[2, 2])), 37)
  })
  log_p <- slope_log_p(residualise(cbind(y), space), residualise(x, space), space, 1)
  expect_equal(exp(c(log_p)), expected, tolerance = 1e-5)
  expect_equal(cosines(x[, 1], 10), cos(outer(x[, 1], pi * 1:10)))
  expect_equal(mid_ranks(c(3, 1, 3, 2)), (rank(c(3, 1, 3, 2)) - 0.5) / 4)
})

draw_survey <- function(n) {
  region <- factor(sample(c("north", "south", "west"), n, replace = TRUE))
  age <- runif(n, -2, 2)
  educ <- cut(age + (region == "west") + rnorm(n), c(-Inf, -1, 0, 1, Inf), ordered_result = TRUE)
  children <- rpois(n, exp(age / 2))
  wage <- exp(as.integer(educ) / 2 - age^2 / 2 + rnorm(n) / 2)
  data.frame(region, age, educ, children, wage, owner = runif(n) < plogis(2 * log(wage)))
}
survey_graph <- edge_list(
  "region -> educ", "age -> educ", "age -> children", "educ -> wage", "age -> wage", "wage -> owner"
)

test_that("a right graph on mixed data is seldom contradicted", {
  withr::local_seed(3)
  results <- replicate(40, check_graph(draw_survey(150), survey_graph), simplify = FALSE)
  expect_lte(sum(vapply(results, function(x) any(x$contradicted), NA)), 5)
  expect_identical(results[[1]]$p_adjusted, p.adjust(results[[1]]$p_value, "holm"))
})

test_that("each missing edge is the one suggested", {
  withr::local_seed(4)
  data <- draw_survey(1000)
  for (i in seq_len(nrow(survey_graph))) {
    result <- check_graph(data, as_admg(survey_graph[-i, ], nodes = names(data)))
    expect_setequal(c(as.matrix(result[result$suggested, 1:2])), c(as.matrix(survey_graph[i, 1:2])))
  }
  expect_output(print(result), "wage and owner: adjusted p")
  expect_output(print(result[!result$contradicted, ]), "p_adjusted")
  expect_gt(sum(result$contradicted), 1)
})

test_that("survey weights undo selection on a collider", {
  withr::local_seed(5)
  data <- data.frame(a = rnorm(4000), b = rnorm(4000))
  data$w <- ifelse(data$a * data$b > 0, 1, 3)
  data <- data[runif(4000) < 1 / data$w, ]
  expect_true(check_graph(data, ~ a + b)$contradicted)
  expect_false(check_graph(data, ~ a + b, weights = "w")$contradicted)
})

test_that("degenerate columns raise no alarm", {
  withr::local_seed(6)
  data <- data.frame(a = rnorm(400), one = 1, rare = 1:400 <= 25, scarce = 1:400 > 375)
  data$square <- data$a^2
  result <- check_graph(data, list(square ~ a, ~ one + rare + scarce))
  expect_identical(result$contradicted, logical(9))
  expect_false(anyNA(result))
})

test_that("too little to test is said plainly", {
  expect_output(print(check_graph(mtcars, mpg ~ wt)), "nothing to test")
  graph <- list(mpg ~ disp + hp + drat + wt + qsec, ~carb)
  result <- check_graph(mtcars[1:10, 11:1], graph)
  expect_identical(sum(is.na(result$p_value)), 1L)
  expect_output(print(result), "1 more could not be tested")
  expect_error(check_graph(mtcars[1:9, ], graph), "at least 10 rows")
  expect_error(check_graph(mtcars, mpg ~ weight), "not in the data")
  expect_error(check_graph(mtcars, graph, alpha = 5), "alpha")
})

test_that("steps that two effects share raise no false alarm", {
  withr::local_seed(21)
  alarms <- replicate(60, {
    x <- rnorm(1000)
    data <- data.frame(x, a = 2 * (x > 0) + rnorm(1000), b = 2 * (x > 0) + rnorm(1000))
    any(check_graph(data, list(a ~ x, b ~ x))$contradicted)
  })
  expect_lte(sum(alarms), 7)
})

test_that("an effect of the detectable size is found about four times in five", {
  withr::local_seed(22)
  check <- function(r) {
    data <- data.frame(x = rnorm(100), a = rnorm(100))
    data$b <- data$x + r * data$a + sqrt(1 - r^2) * rnorm(100)
    check_graph(transform(data, a = a + x), list(a ~ x, b ~ x))
  }
  size <- check(0)$detectable
  expect_equal(mean(replicate(200, check(size)$contradicted)), 0.8, tolerance = 0.1)
  expect_output(print(check(0)), "partial\\s+correlation\\s+of\\s+0.3")
})
