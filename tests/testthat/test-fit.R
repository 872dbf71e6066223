real <- learner_rows()[c("x", "z", "g", "y")]
uneven <- real
uneven$.weight <- rep(c(0.1, 0.5), 30)
weighted <- coef(lm(y ~ x, uneven, weights = .weight))

test_that("a dot leaves the weights out, and the model predicts without them", {
  fit <- fit_augmented(uneven, lm, y ~ . - z)
  expected <- lm(y ~ x + g, uneven, weights = .weight)
  expect_equal(predict(fit, real[c("x", "g")]), predict(expected, real))
})

test_that("a dot leaves out a label that has one value", {
  uneven$country <- "AUSTRIA"
  expect_equal(coef(fit_augmented(uneven, lm, y ~ . - z - g)), weighted)
})

test_that("SPSS's missing codes are not fitted or scored as values", {
  real$y <- structure(replace(real$y, 1:2, 99), na_values = 99, class = "haven_labelled")
  expect_equal(nobs(fit_augmented(real, lm, y ~ x)), 58)
  expect_equal(cv_augmented(real, identity, lm, y ~ x, folds = 2)$n, 58)
})

test_that("a frame without weights gets the learner's plain fit", {
  fit <- fit_augmented(real, lm, y ~ .)
  expect_identical(class(fit), "lm")
  expect_equal(vcov(fit), vcov(lm(y ~ ., real)))
})

test_that("other functions get weights if they declare them, and a resample if not", {
  wrapper <- function(formula, data, weights) lm(formula, data, weights = weights)
  expect_equal(coef(fit_augmented(uneven, wrapper, y ~ x)), weighted)
  by_matrix <- function(x, y, weights) lm.wfit(cbind("(Intercept)" = 1, x), y, weights)
  expect_equal(coef(fit_augmented(uneven, by_matrix, y ~ x)), weighted)

  seen <- fit_augmented(uneven, function(formula, data, ...) data, y ~ x)
  expect_named(seen, names(real))
  expect_true(all(real$x[uneven$.weight == 0.5] %in% seen$x))

  skip_if_not_installed("MASS")
  expect_equal(fit_augmented(uneven, MASS::rlm, y ~ x)$weights, uneven$.weight)
})

test_that("a registered adapter is used", {
  withr::defer(registry$adapters <- NULL)
  learner <- function(formula, data, w, k = 0) list(w = w, k = k)
  register_learner(learner,
    weights = "w",
    adjust = function(args, job) list(k = args$k * job$rows / job$n),
    finish = function(model, job) c(model, n = job$n)
  )
  fit <- fit_augmented(uneven, learner, y ~ x, k = 3)
  expect_equal(fit, list(w = uneven$.weight, k = 10, n = 18))
  expect_error(register_learner(learner, adjust = 1), "must be a function")
})

test_that("subset, offset and the formula's own variables work as in lm()", {
  power <- 2
  fit <- fit_augmented(uneven, lm, y ~ I(x^power), subset = g != "a", offset = z)
  expected <- lm(y ~ I(x^power), uneven, subset = g != "a", offset = z, weights = .weight)
  expect_equal(predict(fit, real[real$g == "b", ]), predict(expected, real[real$g == "b", ]))
  expect_equal(nobs(fit), sum(uneven$.weight[uneven$g != "a"]))
})

test_that("columns may be called weights or data, and outcomes may be text", {
  rows <- data.frame(weights = real$x, data = real$z, y = real$y, .weight = uneven$.weight)
  expect_equal(unname(coef(fit_augmented(rows, lm, y ~ weights))), unname(weighted))
  rows$y <- ifelse(rows$y > 0, "up", "down")
  expect_gt(coef(fit_augmented(rows, glm, y ~ ., family = binomial))[["weights"]], 0)
})

test_that("only the warning about fractional counts is silenced", {
  rows <- clone_rows(data.frame(x = 1:10, y = rep(0:1, each = 5)), 3)
  warnings <- capture_warnings(fit_augmented(rows, glm, y ~ x, family = binomial))
  expect_match(warnings, "glm.fit")
})

test_that("recognising a learner loads no other package", {
  before <- loadedNamespaces()
  for (learner in list(lm, glm, loess, sum, function(formula, data) NULL)) find_adapter(learner)
  expect_setequal(loadedNamespaces(), before)
})

test_that("bad input names its cause", {
  expect_error(fit_augmented(1:3, lm, y ~ x), "`augmented` must be a data frame")
  expect_error(fit_augmented(uneven, "lm", y ~ x), "`learner` must be a function")
  expect_error(fit_augmented(uneven, lm, ~x), "formula with an outcome")
  expect_error(fit_augmented(uneven, lm, y ~ xx), "nearest name to `xx` is `x`")
  expect_error(fit_augmented(uneven, glm, y ~ x, binomial), "must be named")
  expect_error(fit_augmented(uneven, lm, y ~ x, weights = z), "set for you")
  expect_error(fit_augmented(uneven[0, ], lm, y ~ x), "no rows")
  for (bad in list(NA, -1, Inf, "1")) {
    uneven$.weight[1] <- bad
    expect_error(fit_augmented(uneven, lm, y ~ x), "finite numbers")
  }
})

test_that("a resample gives each row its due, rounded up or down", {
  withr::local_seed(1)
  for (size in c(1, 7, 500)) {
    rows <- data.frame(id = 1:40, .weight = rexp(40) * rbinom(40, 1, 0.8))
    drawn <- resample_augmented(rows, size)
    expect_named(drawn, "id")
    expect_lt(max(abs(tabulate(drawn$id, 40) - size * rows$.weight / sum(rows$.weight))), 1)
  }
  rows <- data.frame(id = 1:3, .weight = c(1, 2, 7))
  shares <- tabulate(replicate(1000, resample_augmented(rows, 1)$id)) / 1000
  expect_equal(shares, c(0.1, 0.2, 0.7), tolerance = 0.1)
  expect_error(resample_augmented(real), "`.weight` column")
  expect_error(resample_augmented(uneven, 0), "whole number")
})

test_that("update() refits, with or without weights", {
  tilted <- transform(real, .weight = rep(c(0.75, 1.25), 30))
  for (rows in list(real, tilted, uneven)) {
    fit <- fit_augmented(rows, glm, y ~ x, family = gaussian)
    expected <- lm(y ~ x + z, rows, weights = rows$.weight)
    expect_equal(coef(update(fit, . ~ . + z)), coef(expected))
  }
})

test_that("update() keeps the parts of a formula apart", {
  skip_if_not_installed("AER")
  fit <- fit_augmented(clone_rows(real, 2), AER::ivreg, y ~ x | z)
  expected <- AER::ivreg(y ~ x + g | z + g, data = real)
  expect_equal(vcov(update(fit, . ~ . + g | . + g)), vcov(expected))
})

test_that("terms that depend on the order of the rows are refused on synthetic rows", {
  previous <- function(x) c(NA, x[-length(x)])
  formulas <- list(
    y ~ previous(x), y ~ lag(x), y ~ I(x - stats::lag(x)), y ~ cumsum(x), y ~ z + z:c(0, diff(x)),
    diff(y) ~ diff(x), y ~ seq_along(x), y ~ l(x, 1), y ~ s(previous(x)), y ~ x + offset(rev(z))
  )
  for (formula in formulas) {
    expect_error(fit_augmented(uneven, lm, formula), class = "causalaug_row_order")
  }
  expect_error(fit_augmented(uneven, lm, y ~ x, offset = cumsum(z)), class = "causalaug_row_order")
  expect_equal(coef(fit_augmented(real, lm, y ~ previous(x))), coef(lm(y ~ previous(x), real)))

  uneven$lag <- real$z
  harmless <- y ~ poly(x, 2) + scale(z) + log(lag) + ave(x, g) + cut(z, 3) + I(x - mean(x) > 0)
  expected <- lm(harmless, uneven, weights = .weight)
  expect_equal(coef(fit_augmented(uneven, lm, harmless)), coef(expected))
})
