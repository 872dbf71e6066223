real <- learner_rows(40)
numbers <- real[c("x", "z", "y")]

test_that("leave-one-out losses and their paired difference match the closed form", {
  shift <- function(train) transform(train, y = y + 1, .weight = 1)
  cv <- cv_augmented(numbers, shift, lm, y ~ ., folds = 100)
  fit <- lm(y ~ ., numbers)
  residuals <- residuals(fit) / (1 - hatvalues(fit))
  differences <- (residuals - 1)^2 - residuals^2
  expect_equal(cv$results$loss, c(mean(residuals^2), mean((residuals - 1)^2)))
  expect_equal(cv$results$difference, c(0, mean(differences)))
  expect_equal(cv$results$std.error, c(0, sd(differences) / sqrt(40)))
  expect_equal(cv$null_loss, var(numbers$y) * 40 / 39)
  expect_equal(cv$results$chosen, c(TRUE, FALSE))
  expect_equal(predict(cv, numbers), predict(fit, numbers))
  expect_output(print(cv), "Chosen: no augmentation")

  again <- cv_augmented(numbers, shift, lm, y ~ ., folds = 100, repeats = 2)
  expect_equal(tidy(again), tidy(cv))

  numbers$w <- rep(1:2, 20)
  weighted <- cv_augmented(numbers, identity, lm, y ~ 1, folds = 40, weights = "w")
  held_out <- with(numbers, y - (sum(w * y) - w * y) / (sum(w) - w))
  expect_equal(weighted$results$loss[[1]], weighted.mean(held_out^2, numbers$w))
})

test_that("each fold is augmented once, without its held-out rows, for all candidates", {
  withr::local_seed(1)
  seen <- list()
  spy <- function(train) {
    seen[[length(seen) + 1]] <<- train$x
    augment_by_noise(train)
  }
  cv <- cv_augmented(numbers, spy, lm, y ~ x,
    lambda = c(0, 0.2, 0.9), folds = 4, settings = data.frame(tol = c(1e-7, 1e-8))
  )
  expect_equal(lengths(seen), c(40, 30, 30, 30, 30))
  expect_setequal(unlist(lapply(seen, setdiff, x = numbers$x)), numbers$x)
  expect_equal(cv$results$lambda, rep(c(0, 0.2, 0.9), each = 2))
  expect_equal(cv$results$setting, rep(c("tol = 1e-07", "tol = 1e-08"), 3))
  expect_equal(cv$n, 40)
})

test_that("a helpful augmentation is chosen over a harmful one, if it clears the margin", {
  oracle <- function(train) transform(rbind(train, learner_rows(500, 3)[names(train)]), .weight = 1)
  augment <- list(harmful = function(train) augment_by_noise(train, sd = 5), helpful = oracle)
  run <- function(...) {
    withr::with_seed(1, cv_augmented(numbers, augment, lm, y ~ poly(x, z, degree = 4), ...))
  }
  cv <- run(folds = 5, margin = 0.5)
  expect_equal(cv$results$augment[cv$results$chosen], "helpful")
  expect_equal(nobs(cv$fit), 540)
  expect_equal(nobs(run(folds = 5, margin = 100)$fit), 40)
})

test_that("clusters stay together, and set the standard error", {
  numbers$school <- rep(1:8, each = 5)
  shift <- function(train) {
    stopifnot(all(table(train$school) == 5))
    transform(train, y = y + 1)
  }
  cv <- cv_augmented(numbers, shift, lm, y ~ 1, cluster = "school")
  residuals <- with(numbers, y - (sum(y) - ave(y, school, FUN = sum)) / 35)
  by_school <- tapply(1 - 2 * residuals, numbers$school, mean)
  expect_equal(cv$results$std.error[[2]], sd(by_school) / sqrt(8))
})

test_that("the Brier score matches a case worked by hand", {
  probabilities <- rbind(c(a = 0.5, b = 0.3, c = 0.2), c(1, 0, 0), c(0.5, 0.5, 0))
  expect_equal(brier_score(c("a", "b", "unseen"), probabilities), c(0.19, 1, 0.75))
})

test_that("every learner can be scored, on numbers and on classes", {
  withr::local_seed(2)
  # The signal is so strong that only misread predictions could come near the null loss.
  real <- learner_rows(90)
  real$y <- real$x + rnorm(90, sd = 0.5)
  real$two <- factor(real$y > 0, labels = c("no", "yes"))
  real$three <- cut(real$y, c(-Inf, -0.4, 0.5, Inf), c("low", "mid", "high"))
  double <- function(train) clone_rows(train, 2)
  cases <- list(
    list("stats", "glm", "two", family = "binomial"), list("mgcv", "gam", "y"),
    list("rpart", "rpart", c("y", "two")), list("nnet", "multinom", c("two", "three")),
    list("ranger", "ranger", c("y", "three"), num.trees = 20, probability = FALSE),
    list("randomForest", "randomForest", c("y", "three"), ntree = 20),
    list("glmnet", "glmnet", c("y", "two", "three"), lambda = 0.01),
    list("xgboost", "xgboost", c("y", "two", "three"), nrounds = 5, max_depth = 2, nthread = 1),
    list("MASS", "polr", "three"), list("MASS", "lda", "three"), list("quantreg", "rq", "y"),
    list("fixest", "feols", "y"), list("e1071", "svm", c("y", "two")),
    list("gbm", "gbm", "two", n.trees = 30, n.minobsinnode = 5), list("AER", "ivreg", "y"),
    list("earth", "earth", "two", glm = list(family = binomial), nprune = 2)
  )
  for (case in Filter(function(case) rlang::is_installed(case[[1]]), cases)) {
    for (outcome in case[[3]]) {
      cv <- cv_augmented(real, double, getExportedValue(case[[1]], case[[2]]),
        reformulate(c("x", "z"), outcome),
        folds = 2, settings = list(case[-(1:3)])
      )
      expect_lt(max(cv$results$loss), cv$null_loss, label = paste(case[[2]], "of", outcome))
      of_classes <- if (case[[2]] %in% c("ranger", "svm")) "error rate" else "Brier score"
      expect_equal(cv$metric, if (outcome == "y") "mean squared error" else of_classes)
    }
  }
})

test_that("text, rare levels, a rare class and missing values do not fail a fold", {
  skip_if_not_installed("nnet")
  withr::local_seed(1)
  rows <- data.frame(x = real$x, g = as.character(real$g), y = as.character(real$two))
  rows$g[1] <- "rare"
  rows$y[2] <- "rare"
  rows$x[3] <- NA
  cv <- suppressMessages(cv_augmented(rows, augment_by_noise, nnet::multinom, y ~ ., folds = 4))
  expect_equal(c(cv$n, nrow(cv$failures)), c(39, 0))
})

test_that("a user's loss is used", {
  cv <- cv_augmented(numbers, identity, lm, y ~ 1, folds = 40, loss = function(y, p) abs(y - p))
  expect_equal(cv$results$loss[[1]], mean(abs(numbers$y - mean(numbers$y))) * 40 / 39)
})

test_that("a failed fold is counted and reported", {
  fussy <- function(train) if (numbers$x[1] %in% train$x) train else stop("no {first} row")
  expect_warning(cv <- cv_augmented(numbers, fussy, lm, y ~ x, folds = 4), "1 of 4 folds failed")
  expect_equal(cv$failures$message, "no {first} row")
  expect_equal(cv$n, 30)
  expect_error(cv_augmented(numbers, identity, lm, y ~ zz), "nearest name")
})

test_that("bad input names its cause", {
  run <- function(...) cv_augmented(numbers, augment_by_noise, lm, y ~ x, ...)
  expect_error(run(lambda = 2), "from 0 to 1")
  expect_error(run(folds = 1), "`folds` must be")
  expect_error(run(settings = list(a = 1)), "list of named lists")
  expect_error(run(cluster = "school"), "no column")
  expect_error(run(loss = function(y, p) 1), "one number for each row")
  expect_error(run(subset = x > 0), "Subset `data`")
  expect_error(cv_augmented(numbers, numbers, lm, y ~ x), "function or a list of functions")
  expect_error(cv_augmented(numbers, nrow, lm, y ~ x), "must return a data frame")
  expect_error(cv_augmented(numbers[1, ], identity, lm, y ~ x), "at least two rows")
  expect_error(cv_augmented(augment_by_noise(numbers), identity, lm, y ~ x), "real rows only")
})

test_that("with graph augmentation, a wrong graph is refused and noise stays unpredictable", {
  withr::local_seed(1)
  augment <- list(wrong = function(train) augment_graph(train, list(x ~ z, y ~ 1), threads = 1))
  cv <- cv_augmented(learner_rows(80)[names(numbers)], augment, lm, y ~ ., lambda = c(0.5, 0.9))
  expect_equal(cv$results$chosen, c(TRUE, FALSE, FALSE))

  # With this many predictors, a fit that had seen the held-out rows would beat the mean by far.
  noise <- as.data.frame(matrix(rnorm(40 * 12), 40))
  graph <- reformulate(names(noise)[-1], "V1")
  cv <- cv_augmented(noise, function(train) augment_graph(train, graph, threads = 1), lm, V1 ~ .)
  expect_output(print(cv), "No candidate does better")
})

test_that("an outcome that learns from the rows is the same in every fold", {
  loss <- function(data, formula) {
    withr::with_seed(1, cv_augmented(data, identity, lm, formula, folds = 4)$results$loss)
  }
  scaled <- transform(numbers, y = c(scale(y)))
  expect_equal(loss(numbers, scale(y) ~ x), loss(scaled, y ~ x))
  expect_equal(loss(numbers, I((y - mean(y)) / sd(y)) ~ x), loss(scaled, y ~ x))
  expect_error(loss(numbers, rank(y) ~ x), "depends on the other rows")
})

test_that("predictions are on the scale that was scored", {
  withr::local_seed(1)
  plain <- glm(two ~ x, binomial, real)
  cv <- cv_augmented(real, identity, glm, two ~ x, family = binomial, folds = 2)
  expect_equal(predict(cv, real), fitted(plain))
  expect_equal(predict(cv), fitted(plain))
  expect_equal(predict(cv, real, type = "link"), predict(plain))

  odds <- function(formula, data) lm(10 * (two == "yes") ~ x, data)
  expect_error(cv_augmented(real, identity, odds, two ~ x, folds = 2), "between 0 and 1")
})

test_that("several learners are scored on the same folds, each with its own arguments", {
  skip_if_not_installed("glmnet")
  wide <- withr::with_seed(1, cbind(real[c("two", "x")], noise = matrix(rnorm(40 * 8), 40)))
  run <- function(learner, ...) {
    double <- function(train) clone_rows(train, 2)
    withr::local_seed(1)
    suppressWarnings(cv_augmented(wide, double, learner, two ~ ., ..., folds = 4))
  }
  learners <- list(logit = glm, ridge = glmnet::glmnet)
  ridge <- data.frame(alpha = 0, lambda = c(0.3, 1))
  cv <- run(learners, settings = list(logit = list(family = binomial), ridge = ridge))
  alone <- function(...) run(...)$results$loss
  loss <- split(cv$results$loss, cv$results$learner)
  expect_equal(loss$logit, alone(glm, family = binomial))
  expect_equal(loss$ridge, alone(glmnet::glmnet, settings = ridge))
  expect_output(print(cv), "Chosen: ridge: no augmentation")
  expect_s3_class(cv$fit, "glmnet")
  expect_equal(alone(learners, family = "binomial", settings = ridge), cv$results$loss)

  tuned <- run(list(logit = glm, ridge = glmnet::cv.glmnet), family = "binomial", nfolds = 3)
  expect_equal(tuned$results$learner, c("logit", "ridge", "logit"))
})

test_that("the copies in a bootstrap sample keep their marks, and share a fold", {
  withr::local_seed(1)
  drawn <- rep(1:20, 2)
  seen <- list()
  spy <- function(train) {
    seen[[length(seen) + 1]] <<- copy_origins(train)
    train
  }
  cv_augmented(mark_copies(numbers[drawn, ], drawn), spy, lm, y ~ x, folds = 4)
  expect_equal(lengths(seen), c(40, 30, 30, 30, 30))
  for (origins in seen) expect_true(all(table(origins) == 2))
})

test_that("the unaugmented candidate counts a row's completions as one person", {
  withr::local_seed(1)
  data <- airquality[1:60, c("Wind", "Temp", "Ozone")]
  rows <- augment_graph(data, Ozone ~ Wind + Temp, na_action = "available")
  expect_equal(sum(candidate_rows(rows, 0, data, rep(1, 60))$.weight), 60)
})
