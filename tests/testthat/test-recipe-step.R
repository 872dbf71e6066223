skip_if_not_installed("recipes")
real <- learner_rows(40)[c("x", "z", "y")]
weighted <- real
weighted$w <- hardhat::importance_weights(rep(1, 40))
shift <- function(train) {
  rows <- augment_by_noise(train, sd = 0) # nolint: object_usage_linter.
  rows$y[-seq_len(nrow(train))] <- train$y + 10
  rows
}
augment_recipe <- function(data, ...) step_augment(recipes::recipe(y ~ ., data), ...)
training_rows <- function(...) recipes::bake(recipes::prep(augment_recipe(...)), NULL)

test_that("the step augments the training rows only", {
  recipe <- recipes::prep(augment_recipe(weighted, shift, lambda = 0.2))
  rows <- recipes::bake(recipe, NULL)
  expect_true(hardhat::is_importance_weights(rows$w))
  expect_equal(c(rowsum(as.double(rows$w), 1 * !rows$y %in% real$y)), c(32, 8))
  expect_equal(recipes::bake(recipe, weighted)$y, real$y)
  expect_equal(tidy(recipe, 1)$lambda, 0.2)
  expect_message(print(recipe$steps[[1]]), "lambda = 0.2")
  expect_equal(training_rows(weighted, shift, lambda = 0)$y, real$y)
})

test_that("without a column of weights the rows are resampled", {
  withr::local_seed(1)
  rows <- training_rows(real, shift, lambda = 0.2)
  expect_named(rows, names(real))
  expect_equal(mean(!rows$y %in% real$y), 0.2, tolerance = 0.4)
})

test_that("lambda holds even if the column of weights is never used", {
  withr::local_seed(1)
  for (lambda in c(0.02, 0.2, 0.9)) {
    rows <- training_rows(weighted, shift, lambda = lambda)
    synthetic <- !rows$y %in% real$y
    expect_lt(abs(mean(synthetic) - lambda), 0.02)
    expect_lt(abs(sum(as.double(rows$w)[synthetic]) / 40 - lambda), 0.02)
  }
  expect_error(training_rows(augment_by_noise(real), shift), "real rows only")
})

test_that("survey weights and columns are never lost silently", {
  weighted$w <- hardhat::importance_weights(rep(c(1, 3), 20))
  rows <- training_rows(weighted, function(train) augment_by_noise(train, weights = "w"))
  totals <- vapply(real$y[1:2], function(y) sum(as.double(rows$w)[rows$y == y]), 0)
  expect_equal(totals, c(0.25, 0.75))
  expect_error(training_rows(weighted, augment_by_noise), "ignored the case weights")
  expect_error(training_rows(real, function(train) augment_by_noise(train[-1])), "lack `x`")
  expect_error(augment_recipe(real, shift, lambda = 2), "from 0 to 1")
})

test_that("a workflow gets the weights, and tune_grid() tunes lambda on real rows", {
  for (package in c("workflows", "parsnip", "tune", "rsample", "dials")) {
    skip_if_not_installed(package)
  }
  withr::local_seed(1)
  weighted$id <- as.character(1:40)
  workflow <- function(lambda) {
    augment_recipe(weighted, function(train) shift(train[names(real)]), lambda = lambda) |>
      recipes::update_role("id", new_role = "id") |>
      workflows::workflow(parsnip::linear_reg()) |>
      workflows::add_case_weights("w")
  }
  fit <- generics::fit(workflow(0.2), weighted)
  expect_equal(predict(fit, weighted)$.pred, unname(fitted(lm(y ~ ., real))) + 2)

  tunable <- workflow(tune::tune())
  expect_equal(hardhat::extract_parameter_dials(tunable, "lambda"), augment_lambda())
  tuned <- tune::tune_grid(tunable, rsample::vfold_cv(weighted, 2),
    grid = data.frame(lambda = c(0, 0.3)), control = tune::control_grid(save_pred = TRUE)
  )
  predicted <- tune::collect_predictions(tuned)
  expect_setequal(predicted$y, real$y)
  expect_equal(c(diff(tapply(predicted$.pred, predicted$lambda, mean))), c("0.3" = 3))
  expect_equal(tune::select_best(tuned, metric = "rmse")$lambda, 0)
})
