augment_available <- function(data, graph, ...) {
  augment_graph(data, graph, na_action = "available", ...)
}

slopes_of <- function(rows, formula) coef(fit_augmented(rows, lm, formula))

# Each real row's position in the data, from weights that add up to one person's.
person_of <- function(real, n) ceiling(cumsum(real$.weight) * n / sum(real$.weight) - 1e-6)

test_that("every row counts, and a column that is never missing keeps its mean", {
  withr::local_seed(1)
  x <- rnorm(300)
  data <- data.frame(x, y = replace(x + rnorm(300), x > 0 & runif(300) < 0.8, NA))
  rows <- augment_available(data, y ~ x)
  real <- real_rows(rows)
  expect_equal(sum(rows$.weight), 300)
  expect_equal(weighted.mean(real$x, real$.weight), mean(x))
  expect_lt(abs(weighted.mean(rows$x, rows$.weight) - mean(x)), 0.01)
  person <- person_of(real, 300)
  expect_identical(real$x, x[person])
  expect_identical(real$y[!is.na(data$y[person])], data$y[!is.na(data$y)])
  expect_output(print(rows), sprintf("300 real rows.*missing cells: %d", sum(is.na(data$y))))
  expect_equal(summary(rows)$n_real, 300)
  expect_equal(sum(set_lambda(rows, 0.2)$.weight), 300)
  fit <- fit_augmented(rows, lm, y ~ x)
  expect_equal(nobs(fit), 300)
  expect_error(logLik(fit), class = "causalaug_counts_rows")
})

test_that("a cause that is missing by its effect gives the maximum likelihood slope", {
  withr::local_seed(2)
  x <- rnorm(3000)
  y <- x + rnorm(3000)
  data <- data.frame(x = replace(x, runif(3000) < plogis(2 * y - 0.5), NA), y)
  # The likelihood factors into y, and x given y among the complete rows.
  reverse <- lm(x ~ y, data)
  covariance <- coef(reverse)[[2]] * var(y)
  best <- covariance / (sigma(reverse)^2 + covariance^2 / var(y))
  expect_gt(best - coef(lm(y ~ x, data))[[2]], 0.15)
  for (graph in list(y ~ x, as_admg(tiers = list("x", "y")))) {
    expect_equal(slopes_of(augment_available(data, graph), y ~ x)[[2]], best, tolerance = 0.03)
  }
})

test_that("a curve goes on past the observed values, where the missing ones lie", {
  withr::local_seed(16)
  x <- rnorm(2000)
  y <- x + x^2 / 2 + rnorm(2000)
  rows <- augment_available(data.frame(x = replace(x, runif(2000) < plogis(y - 1), NA), y), y ~ x)
  expect_equal(slopes_of(rows, y ~ x + I(x^2))[[3]], 0.5, tolerance = 0.15)
  expect_match(summary(rows)$columns$model[[2]], "nonlinear")
  expect_no_match(summary(rows)$columns$model[[2]], "interactions")
})

test_that("a cell is drawn given its effects, as Bayes's rule says", {
  withr::local_seed(3)
  group <- rbinom(2000, 1, 0.3)
  y <- 2 * group + rnorm(2000)
  real <- real_rows(augment_available(data.frame(group = replace(group, 1:400, NA), y), y ~ group))
  share <- rowsum(cbind(real$group, 1) * real$.weight, person_of(real, 2000))[1:400, ]
  exact <- plogis(qlogis(0.3) + 2 * y[1:400] - 2)
  expect_lt(mean(abs(share[, 1] / share[, 2] - exact)), 0.07)
  expect_lte(nrow(real), 1600 + 2 * 400)
})

test_that("the seed moves a coefficient far less than its standard error, and threads not at all", {
  withr::local_seed(4)
  x <- rnorm(600)
  data <- data.frame(x = replace(x, 1:200, NA), y = replace(x + rnorm(600), 201:300, NA))
  estimates <- replicate(8, slopes_of(augment_available(data, y ~ x), y ~ x)[[2]])
  expect_lt(sd(estimates), 0.25 * coef(summary(lm(y ~ x, data)))[2, 2])
  data <- data[rep(1:600, 5), ]
  runs <- lapply(1:2, function(k) withr::with_seed(1, augment_available(data, y ~ x, threads = k)))
  expect_identical(runs[[1]], runs[[2]])
})

test_that("complete data draw no random number", {
  withr::local_seed(5)
  before <- .Random.seed
  learn_causal_model(mtcars[c("mpg", "wt")], mpg ~ wt, na_action = "available")
  expect_identical(.Random.seed, before)
})

test_that("a split questionnaire, with no complete row, gives what the graph implies", {
  withr::local_seed(6)
  a <- rnorm(1500)
  m <- a + rnorm(1500)
  data <- data.frame(a, square = a^2, m, y = m + rnorm(1500))
  data[1:750, c("a", "square")] <- NA
  data$y[751:1500] <- NA
  model <- learn_causal_model(data, list(square ~ a, m ~ a, y ~ m), na_action = "available")
  expect_length(model$restored, 0)
  expect_equal(tidy(model)$slope, c(1, 1), tolerance = 0.1)
  expect_equal(predict(model, data.frame(a = 1), "y"), 1, tolerance = 0.15)
  expect_false(anyNA(predict(model, transform(data[1:9, ], a = 1, square = 1, m = 0), "y")))
  rows <- augment_available(data, model)
  expect_equal(rows$square, rows$a^2)
  expect_equal(slopes_of(rows, y ~ a)[[2]], 1, tolerance = 0.1)
})

test_that("drawn cells neither hide an omitted arrow nor invent one", {
  withr::local_seed(7)
  is_found <- function(effect) {
    data <- data.frame(t = rnorm(400), x = rnorm(400))
    data$y <- effect * data$t + data$x + rnorm(400)
    data$t[1:150] <- data$y[151:280] <- NA
    model <- learn_causal_model(data, list(y ~ x, t ~ 1), na_action = "available")
    nrow(supported_arrows(model)) > 0
  }
  # Four standard errors, on the 120 rows that have both.
  expect_gte(sum(replicate(20, is_found(4 / sqrt(120)))), 13)
  expect_lte(sum(replicate(20, is_found(0))), 2)
})

test_that("completions keep found rules, declared rules and derived columns", {
  withr::local_seed(8)
  tries <- sample(20, 200, TRUE)
  data <- data.frame(tries, hits = rbinom(200, tries, 0.7), a = rexp(200), b = rexp(200))
  data <- transform(data, total = a + b, cap = a + runif(200, 1, 3))
  whole <- data
  data$tries[1:30] <- data$hits[21:50] <- data$a[51:90] <- data$b[71:100] <- NA
  data$total[91:110] <- data$cap[111:140] <- NA
  graph <- list(hits ~ tries, total ~ a + b, cap ~ a)
  real <- real_rows(augment_available(data, graph, rules = ~ cap - a > 1))
  expect_true(all(real$hits <= real$tries, real$cap - real$a > 1, real$a >= 0, real$b >= 0))
  expect_equal(real$total, real$a + real$b, tolerance = 1e-5)
  person <- person_of(real, 200)
  expect_equal(real$a[person %in% 51:70], whole$a[person[person %in% 51:70]], tolerance = 1e-5)
  expect_type(real$hits, "integer")
})

test_that("a rule that only the complete rows obey is no rule", {
  withr::local_seed(9)
  data <- data.frame(a = runif(80), z = rnorm(80))
  data$b <- data$a + c(runif(60, 0, 0.2), rnorm(20, 0, 0.2))
  data$z[61:80] <- NA
  model <- learn_causal_model(data, b ~ a + z, na_action = "available")
  expect_length(model$constraints, 0)
})

test_that("a declared rule that no completion can obey is an error", {
  withr::local_seed(10)
  data <- data.frame(x = c(rnorm(29), 5), y = c(rnorm(29), NA))
  expect_error(
    augment_available(data, y ~ x, rules = ~ x < 5 | y > 1000), "missing `y` in row 30"
  )
})

test_that("the tree, pooled graphs, survey weights and the bootstrap count every row", {
  withr::local_seed(11)
  x <- rnorm(200)
  y <- x + rnorm(200)
  data <- data.frame(x = replace(x, y > 0 & runif(200) < 0.7, NA), y, w = rep(1:2, 100))
  paths <- synthetic_rows(augment_available(data[1:2], y ~ x, method = "tree"))
  expect_lt(abs(weighted.mean(paths$y, paths$.weight) - mean(y)), 0.02)
  pooled <- augment_available(data, list(as_admg(y ~ x), as_admg(x ~ y)), weights = "w")
  expect_equal(sum(pooled$.weight), 200)
  expect_equal(with(real_rows(pooled), weighted.mean(y, .weight)), weighted.mean(y, data$w))
  boot <- boot_augmented(
    data[1:2], function(rows) augment_available(rows, y ~ x, size = 10),
    function(rows) c(n = sum(rows$.weight), slopes_of(rows, y ~ 1)),
    times = 40
  )
  expect_equal(boot$replicates[, "n"], rep(200, 40))
  expect_equal(sd(boot$replicates[, 2]), sd(y) / sqrt(200), tolerance = 0.3)
})

test_that("complete_rows() gives each row's completions its weight", {
  withr::local_seed(12)
  model <- learn_causal_model(airquality[1:3], Ozone ~ Solar.R + Wind, na_action = "available")
  table <- list(blueprint = model$blueprint, values = model$data$values, weights = rexp(153))
  completed <- complete_rows(table, model_plan(model), most = 6)
  expect_equal(as.vector(rowsum(completed$weights, completed$source)), table$weights)
  expect_lte(max(tabulate(completed$source)), 6)
  seen <- !is.na(table$values[completed$source, ])
  expect_identical(completed$values[seen], table$values[completed$source, ][seen])
  expect_false(anyNA(completed$values))
})

couples <- function(n) {
  data <- data.frame(age = runif(n, 20, 70), married = rbinom(n, 1, 0.5))
  data$spouse_age <- ifelse(data$married == 1, data$age + rnorm(n, 0, 5), NA)
  data$y <- ifelse(data$married == 1, data$spouse_age / 10, 10) + rnorm(n, 0, 0.3)
  data
}

test_that("a cell that is missing by design stays missing", {
  withr::local_seed(13)
  data <- couples(500)
  graph <- list(married ~ age, spouse_age ~ age, y ~ spouse_age)
  rows <- augment_available(data, graph, certain = TRUE)
  expect_equal(real_rows(rows)[names(data)], data)
  expect_identical(is.na(rows$spouse_age), rows$married == 0)
  expect_lt(abs(weighted.mean(rows$married, rows$.weight) - mean(data$married)), 0.01)
  expect_output(print(rows), "spouse_age is missing by design, and stays so, where married is 0")
  made <- synthetic_rows(rows)
  expect_equal(mean(made$y[made$married == 0]), 10, tolerance = 0.01)
  expect_equal(coef(lm(spouse_age ~ age, made))[[2]], 1, tolerance = 0.06)
  expect_equal(coef(lm(y ~ spouse_age, made))[[2]] * 10, 1, tolerance = 0.06)
  expect_equal(slopes_of(rows, y ~ spouse_age), coef(lm(y ~ spouse_age, data)), tolerance = 0.05)
})

test_that("a model predicts and simulates around such cells", {
  withr::local_seed(14)
  data <- couples(400)
  graph <- list(married ~ age, spouse_age ~ age + married, y ~ spouse_age + married)
  model <- learn_causal_model(data, graph, na_action = "available")
  expect_output(print(model), "missing by design")
  made <- simulate(model, 500)
  expect_identical(is.na(made$spouse_age), made$married == 0)
  new <- data.frame(age = 30, married = c(0, 1, NA), spouse_age = c(NA, NA, 30))
  expect_equal(predict(model, new, "y"), c(10, 3, 3), tolerance = 0.05)
  expect_equal(predict(model, new, "spouse_age"), c(NA, 30, 30), tolerance = 0.05)
  expect_gt(predict(model, new[3, ], "married"), 0.999)
  data$spouse_age[data$married == 0] <- 40
  expect_error(augment_graph(data, model), "missing by design")
})

test_that("design and chance are told apart, in one column and in its gate", {
  withr::local_seed(15)
  data <- couples(300)
  data$married[1:30] <- data$spouse_age[21:60] <- NA
  data$children <- rpois(300, 1)
  data$youngest <- ifelse(data$children > 0, rexp(300), NA)
  data$group <- factor(c("rare", rep(c("p", "q"), length.out = 299)))
  data$age[c(1, 100:130)] <- NA
  # The second order puts each gate after the column that it shuts.
  for (tiers in list(as.list(names(data)), as.list(rev(names(data))))) {
    rows <- augment_available(data, as_admg(tiers = tiers))
    expect_identical(is.na(rows$spouse_age), rows$married == 0)
    expect_identical(is.na(rows$youngest), rows$children == 0)
    expect_false(anyNA(rows[c("age", "married")]))
    real <- real_rows(rows)
    answered <- data$spouse_age[person_of(real, 300)]
    expect_identical(real$spouse_age[!is.na(answered)], answered[!is.na(answered)])
  }
})

test_that("completed causes bias neither a Cox model nor an interaction under skewed errors", {
  skip_if_not_installed("survival")
  withr::local_seed(16)
  shift <- function(whole, is_lost, learner, formula) {
    data <- transform(whole, x = replace(x, is_lost, NA))
    rows <- augment_available(data, as_admg(tiers = as.list(names(data))), size = 10)
    coef(fit_augmented(rows, learner, formula)) - coef(learner(formula, whole))
  }
  shifts <- replicate(10, {
    z <- rnorm(600)
    x <- z / 3 + rnorm(600)
    lives <- data.frame(z, x, time = rexp(600, exp(x + z / 2)))
    crossed <- data.frame(z, x, y = (x + z + x * z) / 2 + rexp(600))
    c(
      shift(lives, runif(600) < 0.4, survival::coxph, survival::Surv(time) ~ x + z)[["x"]],
      shift(crossed, runif(600) < plogis(crossed$y - 2), lm, y ~ x * z)[["x:z"]]
    )
  })
  expect_lt(max(abs(rowMeans(shifts))), 0.03)
})

test_that("a column that is always positive is completed with positive values", {
  withr::local_seed(17)
  x <- c(runif(150, 0, 4), runif(50, -4, 0))
  data <- data.frame(x, y = replace(x + runif(200, 0.1, 1), 151:200, NA))
  expect_gt(min(real_rows(augment_available(data, y ~ x))$y), 0)
})
