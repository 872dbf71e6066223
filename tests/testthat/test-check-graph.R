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

# The log p-values of one claim, about the first column.
claim_log_p <- function(data, from, given = character(), weights = NULL) {
  numbers <- lapply(list(to = names(data)[[1L]], from = from, given = given), match, names(data))
  table <- prepare_table(data, weights = weights)
  weigh_claims(table, list(lapply(numbers, `-`, 1L)), 0L, TRUE, "Testing")$log_p
}

# The same for the features `y` and `x`, from lm() on the columns of `basis`.
lm_log_p <- function(y, x, basis, y_shares = 1, x_shares = 1, w = rep(1, NROW(y))) {
  w <- w / mean(w)
  one <- function(y, x) {
    fit <- lm(y ~ x + basis, weights = w)
    left <- lm(x ~ basis, weights = w)
    inflation <- (1 - hatvalues(left))^-min(mean(w^2), 2)
    robust <- sum((w * resid(left) * resid(fit))^2 * inflation) / sum(w * resid(left)^2)^2
    statistic <- abs(coef(fit)[[2]]) / sqrt(max(robust, vcov(fit)[2, 2]))
    log(2) + pt(-statistic, fit$df.residual * mean(w^2)^2 / mean(w^4), log.p = TRUE)
  }
  log_p <- apply(cbind(x) + 0, 2, function(x) apply(cbind(y) + 0, 2, one, x))
  min(c(log_p) - log(c(outer(y_shares, x_shares))), 0)
}

shares <- c(0.8, 0.2)
quantiles <- function(x) (rank(x) - 0.5) / length(x)
score_features <- function(x) cbind(qnorm(quantiles(x)), abs(qnorm(quantiles(x))))

test_that("a slope's p-value is lm's, or the sandwich's where that is larger", {
  withr::local_seed(2)
  withr::defer(.Call(C_vector_width, 64L))
  for (width in rep(c(16L, 32L, 64L), 3)) {
    .Call(C_vector_width, width)
    z <- factor(sample(3, 83, replace = TRUE))
    x <- runif(83) < 0.3
    data <- data.frame(y = runif(83) < 0.1 + 0.4 * x, x, z, w = runif(83, 0.2, 2))
    expect_equal(claim_log_p(data, "x", "z"), lm_log_p(data$y, x, z), tolerance = 1e-5)
    expect_equal(
      claim_log_p(data, "x", "z", "w"), lm_log_p(data$y, x, z, w = data$w), tolerance = 1e-5
    )
  }
})

test_that("numbers are tested by their ranks, whatever their ties, clusters and outliers", {
  withr::local_seed(7)
  for (n in c(20, 100, 1500, 5000)) {
    x <- rnorm(n)
    y <- x * 3 / sqrt(n) + rnorm(n)
    for (x in list(exp(30 * x), round(x, 1), x / 1e9 + (x > 0), pmax(x, 0))) {
      expected <- lm_log_p(score_features(y), score_features(x), rep(1, n), shares, shares)
      expect_equal(claim_log_p(data.frame(y, x), "x"), expected, tolerance = 1e-5)
    }
  }
})

test_that("a number is regressed on curves in the given numbers and in its own fitted value", {
  withr::local_seed(8)
  data <- data.frame(y = 0, x = rnorm(300), a = rnorm(300), b = runif(300))
  data$y <- with(data, a + b + x / 5 + rnorm(300))
  waves <- function(x, terms) cos(pi * outer(quantiles(x), seq_len(terms)))
  basis <- with(data, cbind(a, b, a * b, a^2, b^2, waves(a, 3), waves(b, 3)))
  scales <- cbind(data$y, score_features(data$y)[, 1])
  fits <- fitted(lm(scales ~ basis))
  best <- which.max(cor(fits, data$y, method = "spearman"))
  basis <- cbind(basis, waves(fits[, best], 4))
  own <- score_features(resid(lm(scales[, best] ~ basis)))
  expected <- lm_log_p(own, score_features(data$x), basis, shares, shares)
  expect_equal(claim_log_p(data, "x", c("a", "b")), expected, tolerance = 1e-5)
})

test_that("three discrete variables are given by their cells, on few rows and on many", {
  withr::local_seed(9)
  for (n in c(200, 3000)) {
    data <- as.data.frame(matrix(runif(5 * n) < 0.5, n))
    data$V1 <- runif(n) < 0.3 + 3 * data$V2 / sqrt(n)
    expected <- lm_log_p(data$V1, data$V2, interaction(data[3:5]))
    expect_equal(claim_log_p(data, "V2", c("V3", "V4", "V5")), expected, tolerance = 1e-3)
  }
})

test_that("common categories share the alpha, and a test ignores those done beside it", {
  withr::local_seed(10)
  kind <- factor(c(rep(1:20, 15), 21, 21))
  data <- data.frame(y = runif(302) < 0.2 + 0.7 * (kind == 19), kind, x = rnorm(302))
  data$z <- runif(302) < 0.5
  expected <- lm_log_p(data$y, outer(kind, 1:20, "=="), data$z, 1, rep(1 / 20, 20))
  expect_lt(expected, -3)
  expect_equal(
    claim_log_p(data, c("x", "kind"), "z"), c(claim_log_p(data, "x", "z"), expected),
    tolerance = 1e-5
  )
})

test_that("a long check reports its progress", {
  reported <- numeric()
  claims <- rep(list(list(to = 0L, from = 5L, given = 3L)), 4)
  .Call(
    C_weigh_claims, as_evidence(prepare_table(mtcars)), claims, integer(4), FALSE,
    function(share) reported <<- c(reported, share)
  )
  expect_equal(reported, 0:3 / 4)

  work <- function(wait) {
    progress_reporter("Working", wait = wait)(0.5)
    cli::cli_progress_num()
  }
  expect_identical(work(0) - work(1000), 1L)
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
