mediated_rows <- function(n, direct = 0) {
  data <- data.frame(t = rnorm(n))
  data$m <- 0.7 * data$t + rnorm(n)
  data$y <- 0.6 * data$m + direct * data$t + rnorm(n)
  data
}
mediation <- list(m ~ t, y ~ m)
errors_of <- function(fit) sqrt(diag(as.matrix(vcov(fit))))

test_that("under a certain chain the standard error is Sobel's", {
  withr::local_seed(1)
  data <- mediated_rows(4000)
  a <- coef(summary(lm(m ~ t, data)))[2, ]
  b <- coef(summary(lm(y ~ m, data)))[2, ]
  fit <- fit_augmented(augment_graph(data, mediation, size = 1, certain = TRUE), lm, y ~ t)
  sobel <- sqrt((a[[1]] * b[[2]])^2 + (b[[1]] * a[[2]])^2)
  expect_equal(errors_of(fit)[[2]] / sobel, 1, tolerance = 0.03)
})

test_that("each row's part in the graph's move is its derivative", {
  withr::local_seed(2)
  data <- transform(mediated_rows(300), g = factor(sample(3, 300, TRUE)))
  data$w <- data$y + (data$g == 2) + rnorm(300)
  rows <- augment_graph(data, list(m ~ t, y ~ m, w ~ y + g), size = 1, certain = TRUE)
  problem <- calibration_problem(augmentation_info(rows)$calibration, data, w ~ t + g)
  left <- c(0, 1, 0.5, -1)
  right <- c(1, -0.3, 0, 0.2)
  # The moves are in the sample's units, which change with the weights too.
  move <- function(weights) {
    problem$table$weights <- weights / mean(weights)
    spread <- function(w) sqrt(diag(cov.wt(problem$terms$values, w, method = "ML")$cov))
    units <- spread(weights) / spread(rep(1, 300))
    c(crossprod(left * units, implied_moves(problem)$moves %*% (right * units)))
  }
  found <- .Call(
    C_move_variance, problem$table, problem$plans[[1]], problem$terms, cbind(left), cbind(right),
    identity
  )
  ones <- rep(1, 300)
  slopes <- vapply(1:40, function(i) (move(replace(ones, i, 1.01)) - move(ones)) / 0.01, 0)
  expect_gt(cor(slopes, found$influence[1:40]), 0.98)
  expect_equal(sd(slopes) / sd(found$influence[1:40]), 1, tolerance = 0.05)
})

test_that("intervals are shorter than the plain ones, and cover over the arrows that graphs omit", {
  withr::local_seed(3)
  runs <- replicate(400, {
    direct <- rnorm(1, 0, sample(c(0, 0.015, 0.04, 0.09), 1, prob = c(0.25, 0.2, 0.35, 0.2)))
    data <- mediated_rows(300, direct)
    fit <- fit_augmented(augment_graph(data, mediation, size = 1), lm, y ~ t + m)
    limits <- confint(fit)["t", ]
    c(prod(limits - direct) < 0, diff(limits) / diff(confint(lm(y ~ t + m, data))["t", ]))
  })
  expect_gt(mean(runs[1, ]), 0.92)
  expect_lt(mean(runs[2, ]), 0.8)
})

test_that("a coefficient that a certain graph puts at zero is not called significant", {
  withr::local_seed(4)
  rows <- augment_graph(mediated_rows(200), mediation, size = 1, certain = TRUE)
  table <- coef(summary(fit_augmented(rows, lm, y ~ t + m)))
  expect_true(table["t", 2] > 0 && table["t", 2] < 0.01 && table["t", 4] > 0.9)
})

test_that("overdispersed counts get the wider error, and so does a group without events", {
  withr::local_seed(5)
  data <- data.frame(t = rnorm(1000), x = rnorm(1000))
  data$y <- rnbinom(1000, mu = exp(2 + data$t / 5), size = 1)
  fit <- fit_augmented(augment_graph(data, y ~ t + x, size = 1), glm, y ~ t, family = poisson)
  expect_lt(max(abs(errors_of(fit) / errors_of(glm(y ~ t, quasipoisson, data)) - 1)), 0.15)
  data <- transform(data, t = rep(0:1, c(950, 50)), y = rep(1:0, c(19, 981)))
  fit <- fit_augmented(augment_graph(data, y ~ t + x, size = 1), glm, y ~ t, family = binomial)
  expect_lt(prod(confint(fit)["t", ]), 0)
})

test_that("a linear model's methods all give the one variance, with aliased terms too", {
  withr::local_seed(6)
  data <- mediated_rows(150)
  fit <- fit_augmented(augment_graph(data, mediation, size = 1), lm, y ~ t + I(2 * t) + I(t^2))
  errors <- errors_of(fit)[-3]
  expect_true(is.na(errors_of(fit)[[3]]))
  expect_equal(coef(summary(fit))[, 2], errors)
  expect_equal(confint(fit)[-3, 2] - coef(fit)[-3], qt(0.975, 147) * errors)
  expect_equal(confint(object = fit, "t"), confint(fit)["t", , drop = FALSE])
  predicted <- suppressWarnings(predict(fit, data.frame(t = 0), se.fit = TRUE))
  expect_equal(unname(predicted$se.fit), errors[[1]])
  expect_output(print(summary(fit)), "count the graph's gain")
  expect_equal(vcov(unserialize(serialize(fit, NULL))), vcov(fit))
  skip_if_not_installed("broom")
  expect_equal(tidy(fit)$std.error[-3], unname(errors))
})

test_that("every learner with an interval gets the graph's gain, as its bootstrap shows it", {
  for (package in c("MASS", "nnet", "mgcv", "survival", "fixest", "AER", "plm", "lme4", "broom")) {
    skip_if_not_installed(package)
  }
  withr::local_seed(7)
  n <- 600
  data <- data.frame(g = factor(rep(1:30, 20)), x = rnorm(n), z = rnorm(n))
  data$t <- data$z + rnorm(n)
  data$y <- 0.2 * data$t + 1.5 * data$x + rnorm(30, 0, 0.3)[data$g] + rnorm(n) / 2
  graph <- list(t ~ z, y ~ t + z + x + g)
  rows <- augment_graph(data, graph, size = 1, certain = TRUE)
  cases <- list(
    list(glm, y > 0 ~ t, family = binomial), list(MASS::glm.nb, round(exp(y / 3)) ~ t),
    list(MASS::polr, ordered(findInterval(y, -1:1)) ~ t),
    list(nnet::multinom, factor(findInterval(y, c(-1, 1))) ~ t), list(mgcv::gam, y ~ t + s(z)),
    list(survival::coxph, survival::Surv(exp(y)) ~ t),
    list(survival::survreg, survival::Surv(exp(y)) ~ t, dist = "lognormal"),
    list(fixest::feols, y ~ t | g), list(fixest::fepois, exp(y / 2) ~ t | g),
    list(AER::ivreg, y ~ t | z), list(plm::plm, y ~ t, index = "g"),
    list(lme4::lmer, y ~ t + (1 | g)), list(lme4::glmer, y > 0 ~ t + (1 | g), family = binomial)
  )
  for (case in cases) {
    fit_to <- function(rows) {
      suppressWarnings(suppressMessages(do.call(fit_augmented, c(list(rows), case))))
    }
    fit <- fit_to(rows)
    label <- deparse1(case[[2]])
    errors <- errors_of(fit)
    slope <- utils::tail(grep("(^|:)t$", names(errors)), 1)
    plain <- errors_of(plain_fit(guard_of(fit)$refit))
    expect_lt(errors[[slope]], 0.9 * plain[[slope]], label = label)
    table <- suppressWarnings(tidy(fit, parametric = TRUE))
    expect_equal(utils::tail(table$std.error[table$term == "t"], 1)[[1]], errors[[slope]],
      tolerance = 1e-6, label = label
    )
    if (inherits(unseal(fit), c("merMod", "gam"))) next
    spread <- errors_of(suppressWarnings(boot_augmented(fit, times = 200)))
    ratio <- errors[[slope]] / utils::tail(spread[grep("(^|:)t$", names(spread))], 1)[[1]]
    expect_equal(ratio, 1, tolerance = 0.3, label = label)
  }
})

test_that("a table that reads a model's parts gets that variance too", {
  skip_if_not_installed("fixest")
  withr::local_seed(10)
  fit <- fit_augmented(augment_graph(mediated_rows(100), mediation, size = 1), fixest::feols, y ~ t)
  expect_equal(fit$coeftable[, 2], errors_of(fit), ignore_attr = TRUE)
  expect_match(unlist(fixest::etable(fit)), sprintf("%.4f", errors_of(fit)[[2]]), all = FALSE)
})

test_that("a later change to a formula's variable does not change the variance", {
  skip_if_not_installed("survival")
  withr::local_seed(8)
  rows <- augment_graph(mediated_rows(100), mediation, size = 1)
  cut_off <- 0
  fits <- replicate(2, simplify = FALSE, {
    fit_augmented(rows, survival::coxph, survival::Surv(exp(y)) ~ I(t > cut_off))
  })
  before <- vcov(fits[[1]])
  cut_off <- 1
  expect_equal(vcov(fits[[2]]), before)
})

test_that("survey weights and pooled graphs keep the gain", {
  withr::local_seed(9)
  data <- transform(mediated_rows(1000), w = rlnorm(1000, 0, 0.7), x = rnorm(1000))
  data$y <- data$y + 2 * data$x
  graphs <- list(list(m ~ t, y ~ m + x), list(m ~ t, y ~ m + t + x))
  rows <- augment_graph(data, graphs, size = 2, weights = "w", certain = TRUE)
  fit <- fit_augmented(rows, lm, y ~ t)
  expect_lt(max(abs(errors_of(fit) / errors_of(boot_augmented(fit, times = 200)) - 1)), 0.15)
  expect_equal(confint(fit)[, 2] - coef(fit), qt(0.975, df.residual(fit)) * errors_of(fit))
})
