real <- learner_rows()
real$x[3] <- NA
clones <- clone_rows(real)
new <- learner_rows(5, seed = 2)

expect_same <- function(fit, plain, read) {
  value <- testthat::expect_no_warning(suppressMessages(read(fit)))
  testthat::expect_equal(value, suppressMessages(read(plain)), tolerance = 1e-4, ignore_attr = TRUE)
}

expect_same_inference <- function(fit, plain) {
  for (read in list(nobs, df.residual, vcov, confint, AIC, BIC, sigma, deviance)) {
    expect_same(fit, plain, read)
  }
  expect_same(fit, plain, function(model) coef(summary(model)))
  expect_same(fit, plain, function(model) predict(model, new, se.fit = TRUE))
}

test_that("an lm on clones reports what the lm on the real rows does", {
  fit <- fit_augmented(clones, lm, y ~ x + g + z)
  plain <- lm(y ~ x + g + z, real)
  expect_same_inference(fit, plain)
  expect_same(fit, plain, anova)
  expect_same(fit, plain, function(model) anova(update(model, . ~ . - z), model))
  expect_same(fit, plain, function(model) summary(model)[c("adj.r.squared", "fstatistic")])
  expect_same(fit, plain, function(model) predict(model, new, interval = "confidence"))
  expect_same(fit, plain, function(model) predict(model, new, interval = "prediction"))
  expect_output(print(summary(fit)), "those of 59 real rows")
})

test_that("a glm on clones reports what the glm on the real rows does", {
  skip_if_not_installed("MASS")
  cases <- list(
    list(y ~ x + g, gaussian, "F"), list(two ~ x + g, binomial, "Chisq"),
    list(count ~ x + g, poisson, "Chisq"), list(count ~ x + g, quasipoisson, "F"),
    list(cbind(count, 3) ~ x + g, binomial, "Chisq"), list(exp(y) ~ x + g, Gamma("log"), "F")
  )
  control <- glm.control(1e-12)
  for (case in cases) {
    fit <- fit_augmented(clone_rows(real, 3), glm, case[[1]], family = case[[2]], control = control)
    plain <- glm(case[[1]], case[[2]], real, control = control)
    expect_same_inference(fit, plain)
    expect_same(fit, plain, function(model) anova(model, test = case[[3]]))
  }
})

test_that("functions built on lm are corrected where possible, and otherwise refuse", {
  wrapper <- function(formula, data, weights) lm(formula, data, weights = weights)
  expect_same(fit_augmented(clones, wrapper, y ~ x), lm(y ~ x, real), vcov)
  unweighted <- function(formula, data) lm(formula, data)
  for (learner in list(unweighted, aov)) {
    expect_error(summary(fit_augmented(clones, learner, y ~ x)), class = "causalaug_counts_rows")
  }
  expect_error(vcov(fit_augmented(clones, lm, cbind(y, z) ~ x)), class = "causalaug_counts_rows")
})

test_that("broom sees the real rows", {
  skip_if_not_installed("broom")
  tidy_all <- function(model) broom::tidy(model, conf.int = TRUE)
  for (learner in list(lm, glm)) {
    expect_same(fit_augmented(clones, learner, y ~ x), learner(y ~ x, data = real), tidy_all)
    expect_same(fit_augmented(clones, learner, y ~ x), learner(y ~ x, data = real), broom::glance)
  }
})

test_that("car's tests see the real rows", {
  skip_if_not_installed("car")
  expect_same(fit_augmented(clones, lm, y ~ x + g), lm(y ~ x + g, real), car::Anova)
  fit <- fit_augmented(clones, glm, count ~ x + g, family = poisson)
  expected <- car::Anova(glm(count ~ x + g, poisson, real), test.statistic = "Wald")
  expect_equal(car::Anova(fit), expected, tolerance = 1e-4)
  expect_error(car::Anova(fit, test.statistic = "LR"), class = "causalaug_counts_rows")
})

test_that("methods that can only count rows refuse", {
  for (learner in list(lm, glm)) {
    fit <- fit_augmented(clones, learner, y ~ x + z)
    for (method in list(step, drop1, add1, simulate, hatvalues)) {
      expect_error(method(fit), class = "causalaug_counts_rows")
    }
  }
  skip_if_not_installed("sandwich")
  expect_error(sandwich::vcovHC(fit, "HC1"), class = "causalaug_counts_rows")
  expect_error(sandwich::vcovCL(fit), class = "causalaug_counts_rows")
})

test_that("more coefficients than real rows leave no standard errors", {
  rows <- real[4:60, ]
  rows$.weight <- 3 / 57
  fit <- fit_augmented(rows, lm, y ~ x + z + g, calibrate = FALSE)
  expect_false(any(is.finite(suppressWarnings(coef(summary(fit)))[, "Std. Error"])))
})
