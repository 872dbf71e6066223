# Domains are alike but for their level, so every conditional law is known.
chained <- withr::with_seed(1, {
  data <- data.frame(site = rep(1:30, each = 60), x = rnorm(1800))
  data$z <- data$x + rnorm(1800)
  transform(data, y = 2 * z + rnorm(1800))
})
known <- chained[1:40, ]
mechanisms <- list(
  quick_mechanism(chained[-(1:60), ], layers = 0),
  learn_mechanism(chained[-(1:60), ], "site", graph = list(z ~ x, y ~ z))
)

test_that("an incomplete row comes back as completions, given its causes and its effects", {
  withr::local_seed(2)
  holed <- rbind(known, data.frame(site = 1L, x = 1, z = NA, y = -3))
  for (mechanism in mechanisms) {
    rows <- augment_transfer(holed, mechanism, lambda = 0.5, na_action = "available")
    expect_identical(summary(rows)$n_real, 41L)
    own <- as.data.frame(rows)[rows$x == 1 & rows$y == -3, ]
    expect_equal(sum(own$.weight), 0.5)
    # The precisions are 1 from x and 4 from y.
    moments <- cov.wt(own["z"], own$.weight, method = "ML")
    expect_equal(c(moments$center, sqrt(moments$cov)), c(z = -1, sqrt(1 / 5)), tolerance = 0.2)
  }
})

test_that("a target may lack a column altogether", {
  withr::local_seed(6)
  for (mechanism in mechanisms) {
    rows <- augment_transfer(transform(known, y = NA), mechanism, na_action = "available")
    expect_named(rows, c(names(known), ".weight"))
    expect_equal(coef(fit_augmented(rows, lm, y ~ z))[["z"]], 2, tolerance = 0.05)
    expect_error(
      augment_transfer(replace(known, -1, NA), mechanism, na_action = "available"), "missing values"
    )
  }
})

test_that("a missing predictor is averaged over, given the row's other columns", {
  new <- data.frame(x = c(-1, 1, NA, 0), z = c(NA, NA, NA, 1), y = 100)
  for (mechanism in mechanisms) {
    guess <- withr::with_seed(3, predict(mechanism, new, "y", known))
    expect_equal(guess, c(-2, 2, 0, 2), tolerance = 0.15)
    expect_identical(withr::with_seed(4, predict(mechanism, new[2, ], "y", known)), guess[2])
  }
})

test_that("categories and counts are completed, and predicted from incomplete rows", {
  withr::local_seed(5)
  data <- transform(chained[1:2], kind = runif(1800) < 0.5)
  data <- transform(data, visits = rpois(1800, exp(2.5 * kind - 1)), high = x + 2 * kind > 1)
  data$x <- NULL
  mechanism <- learn_mechanism(data[-(1:60), ], "site")
  new <- data.frame(kind = NA, visits = c(0L, 8L))
  expect_equal(predict(mechanism, new, "high", data[1:60, ]), pnorm(c(-1, 1)), tolerance = 0.15)
  holed <- rbind(data[1:20, ], data.frame(site = 1L, new[2, ], high = NA))
  rows <- as.data.frame(augment_transfer(holed, mechanism, size = 0, na_action = "available"))
  expect_true(all(rows$kind[-(1:20)]) && sum(rows$.weight[-(1:20)]) == 1)
})

test_that("the published method says that it leaves incomplete rows out", {
  holed <- transform(known[1:5, ], x = c(NA, 1:4))
  expect_message(
    rows <- augment_transfer(holed, mechanisms[[1]], smooth = FALSE, na_action = "available"),
    "Left out 1 row"
  )
  expect_equal(sum(rows$.weight), 4)
})
