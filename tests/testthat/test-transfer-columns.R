schools <- withr::with_seed(1, {
  site <- rep(1:40, each = 30)
  n <- length(site)
  ses <- rnorm(n)
  private <- site %% 2 == 0
  track <- factor(
    sample(c("arts", "trade", "science"), n, TRUE), c("trade", "arts", "science", "x")
  )
  level <- rnorm(40, sd = 0.7)[site]
  data.frame(site, ses, private, track,
    score = level + private + (track == "arts") + rnorm(40, 1, 0.3)[site] * ses + rnorm(n),
    passed = runif(n) < plogis(level + ses), absences = rpois(n, exp(level / 2 - ses / 2))
  )
})
sources <- schools[-(1:30), ]
target <- schools[1:10, ]
mixed <- learn_mechanism(sources, "site")

test_that("every kind of column comes back in its own type", {
  withr::local_seed(2)
  one_track <- target[target$track == target$track[1], ]
  rows <- augment_transfer(one_track, mixed)
  expect_identical(lapply(rows, class)[1:7], lapply(schools, class))
  expect_identical(levels(rows$track), levels(schools$track))
  expect_setequal(as.character(rows$track), c("arts", "trade", "science"))
  expect_true(!any(rows$private) && min(rows$absences) == 0)
  expect_equal(as.data.frame(rows)[seq_len(nrow(one_track)), 1:7], one_track, ignore_attr = TRUE)
  probabilities <- predict(mixed, target, "track")
  expect_equal(rowSums(probabilities), rep(1, 10))
  expect_s3_class(predict(mixed, target, "track", type = "class"), "factor")
  expect_length(predict(mixed, target[0, ], "score", target), 0)
})

test_that("numbers, classes and counts are predicted as lme4 predicts them", {
  skip_if_not_installed("lme4")
  known <- rbind(sources, target)
  test <- schools[11:30, ]
  agree <- function(formula, fit, ...) {
    mechanism <- learn_mechanism(sources, "site", columns = all.vars(formula), layers = 0)
    model <- suppressMessages(fit(update(formula, ~ . + (ses | site)), known, ...))
    expect_equal(
      predict(mechanism, test, all.vars(formula)[1], target),
      unname(predict(model, test, type = "response")),
      tolerance = 0.12
    )
  }
  agree(score ~ ses + private + track, lme4::lmer)
  agree(passed ~ ses, lme4::glmer, family = binomial)
  agree(absences ~ ses, lme4::glmer, family = poisson)
})

test_that("a graph's independences hold in the rows and in predictions", {
  withr::local_seed(3)
  wrong <- learn_mechanism(sources, "site", graph = list(score ~ track, passed ~ ses))
  rows <- augment_transfer(target, wrong)[-(1:10), ]
  expect_lt(abs(cor(rows$score, rows$ses)), 0.05)
  expect_gt(cor(rows$passed, rows$ses), 0.2)
  expect_identical(tidy(wrong, "score")$term, c("trackarts", "trackscience"))
  expect_error(learn_mechanism(sources, "site", graph = score ~ site), "must not name `site`")
})

test_that("missing cells and tiny domains count for what they hold", {
  withr::local_seed(4)
  holed <- transform(sources[c("site", "ses", "score")], ses = replace(ses, runif(1170) < 0.2, NA))
  expect_error(learn_mechanism(holed, "site"), "missing values")
  mechanism <- learn_mechanism(holed, "site", na_action = "available")
  expect_equal(tidy(mechanism, "score")$estimate, 1, tolerance = 0.15)
  partial <- transform(target[names(holed)], ses = replace(ses, 1:3, NA))
  expect_equal(sum(augment_transfer(partial, mechanism, na_action = "available")$.weight), 10)

  pairs <- transform(sources[names(holed)], site = seq_along(site) %/% 2)
  expect_equal(tidy(learn_mechanism(pairs, "site"), "score")$estimate, 1, tolerance = 0.15)
  one_tiny <- quick_mechanism(sources[-(2:30), names(holed)], layers = 0)
  errors <- tidy(one_tiny, "score", "domains")$std.error
  expect_identical(which.max(errors), 1L)
})

test_that("a fact about the whole domain need be given only once", {
  withr::local_seed(6)
  once <- transform(target, private = c(FALSE, rep(NA, 9)))
  rows <- augment_transfer(once, mixed, size = 20, na_action = "available")
  expect_identical(rows$private, logical(30))
  forecast <- function(rows) predict(mixed, rows[-1, ], "score", rows)
  expect_identical(forecast(once), forecast(target))
  expect_identical(predict(mixed, once[2, ], "score"), NA_real_)
})

test_that("what the sources cannot speak to is refused", {
  expect_error(
    augment_transfer(transform(target, private = c(TRUE, FALSE)), mixed), "`private` varies"
  )
  expect_error(augment_transfer(target[0, ], mixed), "must give the domain's `private`")
  expect_error(augment_transfer(transform(target, track = "x"), mixed), "a level that")
  expect_error(predict(mixed, target, "private"), "constant within every domain")
  expect_error(augment_transfer(target, mixed, at = 3), "learned with `time`")
})

test_that("cv_transfer() scores classes, with a factor that is constant in each domain", {
  withr::local_seed(5)
  data <- transform(schools[1:360, ], passed = factor(passed), private = factor(private))
  cv <- cv_transfer(data, "site", glm, passed ~ ses + private, 10,
    family = binomial, folds = 2, repeats = 1
  )
  expect_true(all(cv$results$loss > 0.1 & cv$results$loss < 0.4))
  expect_identical(cv$results$domains[1:4], rep(12, 4))
})

test_that("synthetic rows have the skew of the sources' errors", {
  withr::local_seed(7)
  data <- transform(sources[c("site", "ses")], debt = ses + rexp(1170) - 3)
  rows <- augment_transfer(data[1:30, ], learn_mechanism(data, "site", graph = debt ~ ses))
  expect_gt(mean(scale(residuals(lm(debt ~ ses, rows)))^3), 1.2)
})
