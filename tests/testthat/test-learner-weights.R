# Real rows with weights near 1. The answer comes from unweighted software: whole copies of each row
# in proportion to its weight, or the same model written another way.
real <- cloning_rows()
copies <- rep(c(2, 5, 5, 4), length.out = 90)
copies[89:90] <- 4
tilted <- transform(real, .weight = copies / 4)
repeated <- real[rep(1:90, copies), ]
shared <- transform(repeated, .weight = 1 / 4)

test_that("regressions read weights near 1 as frequencies, and return their own model", {
  event <- survival::Surv(time, two == "yes") ~ x
  cases <- list(
    list("stats", "glm", hit ~ x, family = binomial), list("MASS", "glm.nb", many ~ x),
    list("MASS", "polr", three ~ x), list("nnet", "multinom", three ~ x, trace = FALSE),
    list("MASS", "rlm", y ~ x), list("quantreg", "rq", y ~ x, tau = 0.31),
    list("survival", "survreg", event), list("survival", "coxph", event, ties = "breslow"),
    list("fixest", "feols", y ~ x | g | w ~ v), list("AER", "ivreg", y ~ w | v),
    list("estimatr", "lm_robust", y ~ x)
  )
  for (case in Filter(function(case) rlang::is_installed(case[[1]]), cases)) {
    learner <- getExportedValue(case[[1]], case[[2]])
    fit <- expect_no_warning(do.call(fit_augmented, c(list(tilted, learner), case[-(1:2)])))
    plain <- do.call(learner, c(case[-(1:2)], list(data = repeated)))
    expect_identical(class(fit), class(plain))
    expect_equal(coef(fit), coef(plain), tolerance = 2e-3, label = case[[2]])
  }
})

test_that("a logit's likelihood does not round the weights", {
  fit <- fit_augmented(tilted, glm, hit ~ x, family = binomial)
  expect_equal(c(logLik(fit)), c(logLik(glm(hit ~ x, binomial, repeated))) / 4)
})

test_that("coxph keeps the user's ties", {
  skip_if_not_installed("survival")
  event <- survival::Surv(ceiling(time)) ~ x
  expected <- survival::coxph(event, tilted, weights = .weight, ties = "efron")
  expect_equal(coef(fit_augmented(tilted, survival::coxph, event, ties = "efron")), coef(expected))
})

test_that("glmer maximises the weighted likelihood", {
  skip_if_not_installed("lme4")
  # Each group's random effect is integrated out on a fine grid.
  grid <- seq(-6, 6, by = 0.05)
  deviance <- function(par) {
    link <- outer(par[[1]] + par[[2]] * real$x, par[[3]] * grid, "+")
    logs <- rowsum(tilted$.weight * plogis((2 * real$hit - 1) * link, log.p = TRUE), real$unit)
    -2 * sum(log(exp(logs) %*% dnorm(grid)))
  }
  best <- optim(c(0, 1, 1), deviance, control = list(reltol = 1e-12))$par
  for (rows in list(tilted, shared)) {
    fit <- fit_augmented(rows, lme4::glmer, hit ~ x + (1 | unit), family = binomial, nAGQ = 15)
    expect_equal(unname(lme4_estimates(fit)), best^c(1, 1, 2), tolerance = 2e-3)
  }
  laplace <- fit_augmented(tilted, lme4::glmer, hit ~ x + (1 | unit), family = binomial)
  expect_equal(unname(lme4_estimates(laplace)), best^c(1, 1, 2), tolerance = 0.05)
})

test_that("lmer gives one answer for weights near 1 and for light copies", {
  skip_if_not_installed("lme4")
  read <- function(rows) lme4_estimates(fit_augmented(rows, lme4::lmer, y ~ x + (1 | unit)))
  expect_equal(read(shared), read(tilted), tolerance = 1e-4)
})

test_that("plm's within estimator is weighted least squares with an indicator for each unit", {
  skip_if_not_installed("plm")
  index <- c("unit", "period")
  fit <- fit_augmented(tilted, plm::plm, y ~ x + g, index = index)
  dummies <- lm(y ~ x + g + unit, tilted, weights = .weight)
  expect_equal(coef(fit), coef(dummies)[2:4])
  expect_equal(vcov(fit), vcov(dummies)[2:4, 2:4])
  expect_equal(predict(fit, real), predict(dummies, real), ignore_attr = TRUE)
  expect_output(print(summary(fit)), "Std. Error")

  both <- fit_augmented(tilted, plm::plm, y ~ x, index = index, effect = "twoways")
  dummies <- lm(y ~ x + unit + factor(period), tilted, weights = .weight)
  expect_equal(predict(both, real), fitted(dummies), ignore_attr = TRUE)

  tilted$before <- ave(tilted$x, tilted$unit, FUN = function(x) c(NA, x[-length(x)]))
  lagged <- fit_augmented(plm::pdata.frame(tilted, index), plm::plm, y ~ lag(x))
  expected <- coef(lm(y ~ before + unit, tilted, weights = .weight))[["before"]]
  expect_equal(unname(coef(lagged)), expected)
})

test_that("a learner that ignores weights gets a resample fine enough for them", {
  skip_if_not_installed("MASS")
  withr::local_seed(1)
  fit <- fit_augmented(tilted, MASS::lda, two ~ x + z)
  expect_equal(fit$means, MASS::lda(two ~ x + z, repeated)$means, tolerance = 1e-6)
})
