rmse <- function(mechanism, own, known) {
  sqrt(mean((predict(mechanism, own[-known, ], "y", own[known, ]) - own$y[-known])^2))
}
covers <- function(limits, truth) mean(limits$lwr <= truth & truth <= limits$upr)
wide <- withr::with_seed(1, {
  data <- blank_panel(300, 12)
  effects <- 3 * rnorm(300)[data$id] + rnorm(12)[data$t]
  transform(data, y = effects + x + lasting_errors(data) + rnorm(3600) / 4)
})
past <- wide[wide$t <= 8 | wide$id > 200, ]
future <- wide[wide$t > 8 & wide$id <= 200, ]
learned <- learn_panel(past)

test_that("many domains are predicted at once, known or new, as each would be alone", {
  rows <- future[c(5, 1, 6, 9), ]
  rows$id[4] <- 999L
  alone <- c(
    predict(learned, rows[c(1, 3), -2], "y", past[9:16, -2]),
    predict(learned, rows[2, -2], "y", past[1:8, -2]), predict(learned, rows[4, -2], "y")
  )
  expect_equal(predict(learned, rows, "y"), alone[c(1, 3, 2, 4)])
  coded <- transform(rows, id = factor(id))
  expect_equal(predict(learned, coded, "y", past[1:16, ]), alone[c(1, 3, 2, 4)])
  # A later row joins those that were learned from, and earlier ones replace them.
  stranger <- function(known) predict(learned, wide[10, -2], "y", wide[known, -2])
  expect_equal(predict(learned, wide[10, ], "y", wide[9, ]), stranger(1:9))
  expect_equal(predict(learned, wide[10, ], "y", wide[1:3, ]), stranger(1:3))
  expect_error(predict(learned, rows, "y", past[1:8, -2]), "Cannot match the domains")
})

test_that("intervals cover a row, a mean over periods, and a mean over domains", {
  limits <- function(...) predict(learned, future, "y", interval = "prediction", level = 0.9, ...)
  expect_equal(covers(limits(), future$y), 0.9, tolerance = 0.04)
  means <- limits(by = "id")
  expect_named(means, c("id", "fit", "lwr", "upr"))
  expect_equal(means$fit, c(tapply(limits()$fit, future$id, mean)), ignore_attr = TRUE)
  expect_equal(covers(means, tapply(future$y, future$id, mean)), 0.9, tolerance = 0.05)
  whole <- limits(by = character())
  expect_equal(whole$upr - whole$lwr, mean(means$upr - means$lwr) / sqrt(200), tolerance = 0.5)
  # Beyond the sources' periods all domains err together.
  late <- predict(learned, transform(future, t = t + 6), "y", interval = "prediction", by = "t")
  expect_gt(min(late$upr - late$lwr), 2)
})

test_that("the variance of a mean of lasting errors is that of dense matrices", {
  law <- list(persistence = 0.7, lasting = 2, momentum = 0.5, noise = 0.4)
  fit <- list(law = law, known = list(times = c(0, 1, 3), weights = c(1, 2, 1)))
  rows <- list(times = c(2, 5, 5, 7), groups = rep(1L, 4))
  times <- c(fit$known$times, rows$times)
  rates <- -log(c(0.7, 0.35))
  lags <- abs(outer(times, times, "-"))
  all <- 2 * (rates[2] * exp(-rates[1] * lags) - rates[1] * exp(-rates[2] * lags)) / diff(rates)
  known <- all[1:3, 1:3] + diag(0.4 / fit$known$weights)
  left <- all[4:7, 4:7] - all[4:7, 1:3] %*% solve(known, all[1:3, 4:7])
  variance <- group_variances(1:4 + 0, rows$times, rows$groups, diag(left), lasting_total(fit))
  expect_equal(variance, sum(left * tcrossprod(1:4)))
})

test_that("a school's mean is covered, for numbers, logarithms, shares and counts", {
  withr::local_seed(2)
  data <- transform(blank_panel(200, 30)[-1], level = rnorm(200, sd = 0.7)[id])
  outcomes <- with(data, list(
    level + x + rnorm(6000), exp(2 * level + x / 4 + rnorm(6000) / 3),
    runif(6000) < plogis(level + x), rpois(6000, exp(level + x / 2))
  ))
  is_known <- seq_len(6000) %% 3 == 0
  for (y in outcomes) {
    mechanism <- learn_mechanism(cbind(data[1:2], y)[is_known, ], "id", graph = y ~ x)
    limits <- function(kind) {
      predict(mechanism, data[!is_known, 1:2], "y", interval = kind, level = 0.9, by = "id")
    }
    rows <- limits("prediction")
    means <- tapply(y[!is_known], data$id[!is_known], mean)
    expect_equal(covers(rows, means), 0.9, tolerance = 0.06)
    expect_lt(mean(with(limits("confidence"), upr - lwr) / (rows$upr - rows$lwr)), 0.9)
  }
})

test_that("no empty column is needed, and a misspelt one is not passed over", {
  outcome_only <- learn_panel(past[c("id", "t", "y")])
  bare <- future[1:8, c("id", "t")]
  expected <- predict(outcome_only, bare, "y", interval = "prediction")
  expect_equal(predict(learned, bare, "y", interval = "prediction"), expected)
  stranger <- transform(past[1:8, c("t", "y")], y = y + 1)
  expect_equal(
    predict(learned, future[1:4, -2], "y", stranger),
    predict(outcome_only, future[1:4, -2], "y", stranger)
  )
  blank <- predict(learned, cbind(bare, x = NA), "y", interval = "prediction")
  expect_equal(blank$upr - blank$lwr, expected$upr - expected$lwr, tolerance = 0.25)
  expect_error(predict(learned, cbind(bare, X = 1), "y"), "`x` is missing")
  expect_identical(dim(augment_transfer(past[1:8, -3], outcome_only, size = 9)), c(17L, 4L))
})

test_that("domains load differently on shared movements, and keep trends of their own", {
  withr::local_seed(3)
  data <- blank_panel(30, 24)[1:2]
  cycles <- transform(data, y = rnorm(30)[id] + 2 * rnorm(30)[id] * sin(t) + rnorm(720) / 4)
  own <- transform(cycles[1:24, ], y = 3 * sin(t) + rnorm(24) / 4)
  expect_lt(rmse(learn_panel(cycles[-(1:24), ]), own, 1:16), 0.8)
  trends <- transform(data, y = rnorm(30)[id] + 0.3 * rnorm(30)[id] * t + rnorm(720) / 2)
  later <- trends[trends$t > 14, ]
  errors <- predict(learn_panel(trends[trends$t <= 14, ]), later, "y") - later$y
  expect_lt(sqrt(mean(errors^2)), 0.8)
})

test_that("an interaction with a fact about the domain is weighed, however little it explains", {
  withr::local_seed(4)
  effects <- replicate(4, {
    data <- transform(blank_panel(20, 200)["id"], z = rnorm(20)[id], a = rbinom(4000, 1, 0.5))
    data$y <- rnorm(20, 0, 0.5)[data$id] + data$a * (0.3 + 0.3 * data$z) + rnorm(4000)
    diff(predict(learn_mechanism(data, "id"), data.frame(z = 1.5, a = 0:1), "y"))
  })
  expect_equal(mean(effects), 0.75, tolerance = 0.2)
})

test_that("a curve that does not hold in other domains gets no weight", {
  withr::local_seed(5)
  data <- transform(blank_panel(6, 200)[-1], y = c(3, 0, 0, 0, 0, 0)[id] * x^2 + rnorm(1200))
  expect_null(learn_mechanism(data, "id", graph = y ~ x)$parts$regressions$outcomes[[2]]$curve)
})

test_that("a lagged outcome does not compete with the lasting error", {
  data <- blank_panel(40, 15)[1:2]
  data$y <- withr::with_seed(6, c(replicate(40, cumsum(rnorm(15)))))
  data <- transform(data, before = c(NA, y[-600]))[data$t > 1, ]
  new <- data.frame(t = 9, before = 0:1)
  expect_gt(diff(predict(learn_panel(data), new, "y", data[1:5, -2])), 0.7)
})

test_that("a log scale's mean is sane in a domain of which nothing is known", {
  skip_if_not_installed("AER")
  utils::data("Fatalities", package = "AER", envir = environment())
  is_home <- Fatalities$state == "ca"
  columns <- c("fatal", "pop", "unemp")
  mechanism <- learn_mechanism(Fatalities[!is_home, ], "state", time = "year", columns = columns)
  expect_equal(predict(mechanism, Fatalities[is_home, ], "fatal"), rep(5000, 7), tolerance = 0.3)
})

test_that("one zero, one mistyped value or a shared index does not spoil a forecast", {
  withr::local_seed(4)
  data <- transform(blank_panel(12, 10), n = round(100 * exp(rnorm(120))))
  data$y <- rpois(120, data$n * exp(0.3 * data$x + 0.3 * rnorm(12)[data$id]) / 5)
  own <- data[data$id == 11, ]
  expect_identical(min(own$y), 0L)
  expect_lt(rmse(learn_panel(data[data$id != 11, ]), own, 1:6), 8)

  for (column in c("x", "y")) {
    mistyped <- wide[1:12, -2]
    mistyped[2, column] <- 1000
    expect_warning(error <- rmse(learned, mistyped, 1:6), sprintf("`%s` = 1000", column))
    expect_equal(error, rmse(learned, wide[c(1, 3:12), -2], 1:5))
    expect_warning(learn_panel(rbind(wide[13:240, ], cbind(mistyped, id = 1))), "1000.*domain 1")
  }

  errors <- replicate(10, {
    data <- transform(blank_panel(20, 12), cpi = 1.03^t, y = x + rnorm(20)[id] + rnorm(240) / 2)
    sapply(list(y ~ x, y ~ x + cpi), function(graph) {
      rmse(learn_panel(data[-(1:12), ], graph = graph), data[1:12, ], 1:4)
    })
  })
  expect_equal(mean(errors[2, ]), mean(errors[1, ]), tolerance = 0.05)
})

test_that("periods are read as people write them", {
  months <- seq(as.Date("1999-01-01"), by = "month", length.out = 24)
  year <- 1999 + 0:23 %/% 12
  quartered <- 1995 + 0:23 %/% 4
  fiscal <- sprintf("FY%02d", 1989:2012 %% 100)
  spellings <- list(
    as.integer(format(months, "%Y%m")), year + 1:12 / 100, format(months, "%Y-%m"),
    factor(paste(month.abb, year)), paste(year, month.name), paste0(year, "m", 1:12),
    paste0(1:12, "/", year), paste0(quartered, "Q", 1:4), paste0("Q", 1:4, " ", quartered),
    10 * quartered + 1:4, quartered + 1:4 / 10, sprintf("%d-%02d", 1990:2013, 1991:2014 %% 100),
    fiscal, ordered(fiscal, fiscal),
    ordered(1:24, labels = paste("T", 24:1)), as.integer(format(months[1] + 7 * 4:27, "%Y%m%d")),
    1989:2012 %% 100
  )
  for (written in spellings) {
    periods <- learn_periods(written[1:12], rep(1L, 12), "t", NULL)
    expect_equal(period_times(written, periods, "t", NULL), 0:23, info = toString(written[1:2]))
  }
  for (plain in list(c(0, 7, 30, 60, 90), 2000 + 0:4 / 4, 2000 + 0:4 / 10, 80:99)) {
    periods <- learn_periods(plain, rep(1L, length(plain)), "t", NULL)
    expect_equal(period_times(plain, periods, "t", NULL), (plain - plain[1]) / periods$step)
  }
  seasons <- factor(c("spring", "summer", "autumn"))
  expect_error(learn_periods(seasons, rep(1L, 3), "t", NULL), "Cannot tell when")
  coded <- transform(wide[1:120, ], t = 201906L + t + 88L * (t > 6))
  rows <- augment_transfer(coded[1:3, ], learn_panel(coded[-(1:12), ]), size = 12)
  expect_identical(rows$t, coded$t[c(1:3, 1:12)])
})

test_that("the fit runs until it settles", {
  rounds <- sapply(learned$parts$regressions$outcomes, function(node) node$fits[[1]]$rounds)
  expect_true(all(rounds > 2 & rounds < 40))
})

test_that("cv_transfer()'s rivals keep an offset", {
  withr::local_seed(1)
  data <- transform(blank_panel(12, 10), o = rnorm(120, sd = 2))
  data$y <- data$o + data$x + rnorm(12)[data$id] + rnorm(120) / 2
  results <- cv_transfer(data, "id", lm, y ~ x + offset(o), time = "t", folds = 3)$results
  expect_lt(max(results$ratio[-(1:3)]), 1.5)
  alone <- cv_transfer(data, "id", lm, y ~ 1, time = "t", folds = 2)$results
  expect_true("fixed effects" %in% alone$method)
})

test_that("the odds between levels that a target lacks do not hang on where its rows lie", {
  withr::local_seed(3)
  data <- blank_panel(20, 30)[-1]
  slopes <- rnorm(20, sd = 2)[data$id]
  data$kind <- cut(slopes * data$x + rlogis(600), c(-Inf, 0, 2, Inf), letters[1:3])
  learned <- learn_mechanism(data, "id")
  odds <- function(x) {
    known <- data.frame(x = x, kind = factor("c", letters[1:3]))
    chances <- predict(learned, data.frame(x = 0.5), "kind", known, type = "prob")
    chances[, "b"] / chances[, "a"]
  }
  expect_equal(odds(c(2, 3)), odds(c(-0.5, 0.5)))
})
