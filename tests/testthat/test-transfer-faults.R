draw_site <- function(site, n, slope = 1, curve = 0, unevenness = 0.3) {
  x <- rnorm(n, rnorm(1, 0, 0.3), exp(rnorm(1, 0, unevenness)))
  data.frame(site, x, y = slope * x + curve * x^2 + rnorm(n) * exp(rnorm(1, 0, unevenness)))
}
sources <- withr::with_seed(1, do.call(rbind, lapply(1:12, draw_site, n = 50)))
both_kinds <- function(data, graph) {
  list(
    flow = quick_mechanism(data, layers = 0),
    regressions = learn_mechanism(data, "site", graph = graph)
  )
}
mechanisms <- both_kinds(sources, y ~ x)

last_slope <- function(target, mechanism, formula) {
  utils::tail(coef(fit_augmented(augment_transfer(target, mechanism), lm, formula)), 1)
}

test_that("a target that plainly differs keeps its own slope", {
  withr::local_seed(2)
  gap <- 6 / sqrt(30)
  for (mechanism in mechanisms) {
    shares <- replicate(30, {
      target <- draw_site(0, 30, 1 - gap, unevenness = 0)
      (last_slope(target, mechanism, y ~ x) - 1) / (coef(lm(y ~ x, target))[[2]] - 1)
    })
    expect_gt(mean(shares), 0.85)
  }
})

test_that("a slope of the opposite sign is kept from twenty rows", {
  withr::local_seed(8)
  for (mechanism in mechanisms) {
    gaps <- replicate(60, {
      target <- draw_site(0, 20, -1)
      last_slope(target, mechanism, y ~ x) - coef(lm(y ~ x, target))[[2]]
    })
    expect_lt(mean(gaps), 0.1)
  }
})

test_that("a target of no rows gets those of a new domain", {
  withr::local_seed(9)
  for (mechanism in mechanisms) {
    rows <- augment_transfer(sources[0, ], mechanism)
    expect_equal(sum(rows$.weight), 1)
    expect_equal(cov(rows[c("x", "y")]), cov(sources[c("x", "y")]), tolerance = 0.2)
  }
})

test_that("a curve that the sources lack is learned from the target, and none is invented", {
  withr::local_seed(3)
  curved <- draw_site(0, 100, curve = 1, unevenness = 0)
  own <- lm(y ~ x + I(x^2), curved)
  for (mechanism in mechanisms) {
    expect_gt(last_slope(curved, mechanism, y ~ x + I(x^2)) / coef(own)[3], 0.85)
    new <- data.frame(x = c(-2, 0, 2))
    expect_equal(predict(mechanism, new, "y", curved), unname(predict(own, new)), tolerance = 0.1)
    rows <- augment_transfer(draw_site(0, 100), mechanism)
    expect_gt(summary(rows)$lambda, 0.8)
    expect_output(print(rows), "Correlations moved \\d+% of the way")
  }
})

test_that("a predictor that is constant in the target gets the sources' slope", {
  withr::local_seed(4)
  within <- coef(lm(y ~ x + factor(site), sources))["x"]
  target <- data.frame(x = 0.5, y = rnorm(5))
  for (mechanism in mechanisms) {
    expect_equal(last_slope(target, mechanism, y ~ x), within, tolerance = 0.1)
  }
})

test_that("positive columns and shares stay so, at the target's own scale", {
  withr::local_seed(5)
  towns <- do.call(rbind, lapply(1:30, function(site) {
    people <- round(rlnorm(1, 9, 2) * rlnorm(12, 0, 0.2)) + 1
    data.frame(site, people, budget = people * rlnorm(12, 3, 0.3), share = rbeta(12, 4, 1))
  }))
  smallest <- towns$site == towns$site[which.min(towns$people)]
  target <- towns[smallest, ][1:6, ]
  mechanisms <- both_kinds(towns[!smallest, ], list(budget ~ people, share ~ people))
  for (mechanism in mechanisms) {
    rows <- augment_transfer(target, mechanism)
    expect_true(min(rows[2:4]) > 0 && max(rows$share) < 1)
    expect_equal(mean(rows$budget), mean(target$budget), tolerance = 0.2)
  }
  components <- to_components(mechanisms$flow, target, log_det = TRUE)
  expect_equal(from_components(mechanisms$flow, components), target[-1], ignore_attr = TRUE)
  expect_equal(diff(attr(components, "log_det")), -diff(log(target$people * target$budget)))
})

test_that("the seed moves no coefficient visibly", {
  withr::local_seed(6)
  demand <- lgaspcar ~ lincomep + lrpmg + lcarpcap
  others <- gasoline[-(1:19), ]
  for (mechanism in list(
    learn_mechanism(others, "country", columns = all.vars(demand), layers = 0),
    learn_mechanism(others, "country", time = "year")
  )) {
    slopes <- replicate(5, {
      coef(fit_augmented(augment_transfer(gasoline[1:6, ], mechanism), lm, demand))[-1]
    })
    expect_lt(max(apply(slopes, 1, sd)), 0.005)
  }
})

test_that("messages advise only what exists", {
  holed <- transform(sources[1:2, ], x = c(NA, 1))
  expect_error(to_components(mechanisms$flow, holed), "Only complete rows")
  error <- expect_error(augment_transfer(sources[1:6, 1:2], mechanisms$flow), "`y` is missing")
  expect_false(grepl("site", conditionMessage(error)))
})

test_that("a nonlinear flow predicts the curve that the sources share", {
  withr::local_seed(7)
  data <- simulate_panel(domains = 12, rows = 100, d = 2, mix = mix_with_curve)
  mechanism <- quick_mechanism(data[-(1:100), ], epochs = 150)
  new <- data.frame(a = mean(data$a[1:6]) + c(-0.5, 0, 0.5))
  curvature <- function(m) diff(predict(m, new, "b", data[1:6, ]), differences = 2) / 0.5
  expect_equal(curvature(mechanism), 1, tolerance = 0.5)
})

test_that("a fit to transferred rows has estimates, and no uncertainty of its own", {
  withr::local_seed(1)
  data <- simulate_panel()
  mechanism <- quick_mechanism(data[data$site != "site1", ])
  rows <- augment_transfer(data[1:4, ], mechanism)
  fit <- fit_augmented(rows, lm, c ~ a + b)
  expect_equal(coef(fit), coef(lm(c ~ a + b, rows, weights = .weight)))
  for (statistic in list(confint, vcov, summary, AIC)) {
    expect_error(statistic(fit), class = "causalaug_counts_rows")
  }
  expect_named(tidy(fit), c("term", "estimate"))
  expect_error(augment_transfer(rows, mechanism), "augmented")
  skip_if_not_installed("ggplot2")
  expect_identical(ggplot2::autoplot(rows, type = "scatter")$labels$y, "a")
})
