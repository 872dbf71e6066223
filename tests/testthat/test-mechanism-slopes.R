test_that("slopes are those of two-way fixed effects, with gaps and weights", {
  withr::local_seed(1)
  level <- rnorm(30)
  data <- transform(blank_panel(30, 6), x = x + 2 * level[id], w = runif(180, 0.5, 2))
  data$y <- exp(2 * level[data$id] + rnorm(180))
  data$kind <- sample(letters[1:3], 180, TRUE)
  data <- data[sample(180, 120), ]
  mechanism <- learn_panel(data, weights = "w")
  expect_output(print(mechanism), "On a log scale: y")
  fixed <- lm(y ~ x + kind + factor(id) + factor(t), data, weights = w)
  expect_equal(coef(mechanism, "y"), coef(fixed)[2:4])
  untimed <- learn_mechanism(data[c("id", "x", "y")], "id", layers = 0)
  expect_equal(coef(untimed, "y"), coef(lm(y ~ x + factor(id), data))[2])
})

test_that("standard errors and intervals are those of the bias-reduced sandwich", {
  skip_if_not_installed("estimatr")
  mechanism <- learn_mechanism(gasoline, "country", time = "year")
  oracle <- estimatr::lm_robust(lgaspcar ~ lincomep + lrpmg + lcarpcap + factor(year), gasoline,
    fixed_effects = ~country, clusters = country
  )
  expect_equal(vcov(mechanism, "lgaspcar"), vcov(oracle)[1:3, 1:3], tolerance = 1e-6)
  expect_equal(tidy(mechanism, "lgaspcar")$df, unname(oracle$df[1:3]), tolerance = 0.05)
  expect_equal(confint(mechanism, outcome = "lgaspcar"), confint(oracle)[1:3, ], tolerance = 0.01)
})

test_that("levels that go with a predictor move neither the shared nor the domains' slopes", {
  withr::local_seed(2)
  level <- rnorm(200)
  data <- transform(blank_panel(200, 5), x = x + 2 * level[id], y = 2 * level[id] + rnorm(1000))
  mechanism <- learn_panel(data)
  expect_lt(abs(coef(mechanism, "y")), 0.1)
  expect_lt(abs(mean(tidy(mechanism, "y", "domains")$estimate)), 0.1)
})

test_that("an effect that builds up is its mean, and its interval covers", {
  withr::local_seed(3)
  data <- transform(blank_panel(20, 10), x = as.numeric(id <= 4 & t > 5))
  covers <- replicate(100, {
    y <- rnorm(20)[data$id] + lasting_errors(data) + data$x * (data$t - 5)
    fit <- fit_within(y, cbind(data$x), new_cells(data$id, data$t, rep(1, 200)))
    errors <- cluster_errors(fit)
    abs(fit$slopes - 3) < qt(0.975, errors$freedom) * sqrt(errors$covariance)
  })
  expect_gte(mean(covers), 0.92)
})

test_that("counts and classes get fixed effects too, and log odds lose their bias", {
  withr::local_seed(4)
  level <- rnorm(400)
  data <- transform(blank_panel(400, 6), x = x + level[id])
  data$n <- rpois(2400, exp(data$x / 2 - level[data$id]))
  few <- data[data$id <= 30, ]
  counted <- glm(n ~ x + factor(id) + factor(t), poisson, few)
  expect_equal(coef(learn_panel(few), "n"), coef(counted)[2], tolerance = 1e-6)
  data <- transform(blank_panel(1500, 6), level = rnorm(1500)[id])
  data <- transform(data, x = x + level, yes = runif(9000) < plogis(x - level), level = NULL)
  expect_equal(coef(learn_panel(data), "yes"), c(x = 1), tolerance = 0.1)
})

test_that("what fixed effects cannot estimate is missing, or comes from between the domains", {
  withr::local_seed(5)
  data <- transform(blank_panel(40, 8), cpi = rnorm(8)[t], rich = id %% 2, law = id == 1 & t > 4)
  data$y <- data$x + 3 * data$rich + rnorm(40, sd = 0.3)[data$id] + rnorm(320)
  expect_message(slopes <- tidy(learn_panel(data), "y"), "`lawTRUE` varies in too few domains")
  expect_identical(nrow(tidy(learn_panel(data[c("id", "t", "y")]))), 0L)
  expect_identical(slopes$term, c("x", "cpi", "lawTRUE", "rich"))
  expect_identical(is.na(slopes$estimate), c(FALSE, TRUE, FALSE, FALSE))
  expect_identical(is.na(slopes$std.error), c(FALSE, TRUE, TRUE, FALSE))
  expect_equal(slopes$estimate[4], 3, tolerance = 0.1)
})

test_that("a lagged outcome is refused, on any scale and in differences", {
  withr::local_seed(6)
  data <- blank_panel(20, 12)
  data$y <- lasting_errors(data, 0.9) + rnorm(20)[data$id]
  data <- transform(data, before = c(NA, y[-240]))[data$t > 1, ]
  for (form in list(data, transform(data, before = exp(before)), transform(data, y = y - before))) {
    expect_error(tidy(learn_panel(form), "y"), "`before` holds its other periods")
  }
  expect_identical(unique(tidy(learn_panel(data))$outcome), "x")
  ageing <- transform(data, before = t + id, y = t + id + rnorm(220, sd = 0.3))
  expect_length(coef(learn_panel(ageing), "y"), 2)
})

test_that("a target gets its own slopes, and tables can be made", {
  data <- withr::with_seed(7, simulate_series())
  mechanism <- learn_mechanism(data, "site", time = "year", graph = y ~ x)
  without <- learn_mechanism(data[-(1:15), ], "site", time = "year")
  expect_equal(
    tidy(without, "y", target = data[1:15, ])[-1], tidy(mechanism, "y", "domains")[1, -1],
    tolerance = 0.01
  )
  expect_named(coef(mechanism), "x")
  expect_error(coef(without), "must name one column")
  expect_equal(unlist(glance(mechanism, "y")[1:3]), c(nobs = 300, domains = 20, periods = 15))
  skip_if_not_installed("modelsummary")
  skip_if_not_installed("broom")
  table <- modelsummary::modelsummary(list(mechanism, without), "data.frame", outcome = "y")
  shown <- sprintf(c("%.3f", "(%.3f)"), c(coef(mechanism), sqrt(vcov(mechanism))))
  expect_identical(table[[4]][1:2], shown)
  expect_true("Num.Obs." %in% table$term)
  terms <- function(x) modelsummary::modelsummary(x, "data.frame")$term[2:3]
  expect_identical(c(terms(mechanism), terms(without)), c("x", "Num.Obs.", "x ~ y", "y ~ x"))
})
