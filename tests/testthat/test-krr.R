curved_rows <- function(n, d = 2) {
  x <- matrix(rnorm(n * d), n, dimnames = list(NULL, paste0("x", seq_len(d))))
  data.frame(x, y = sin(2 * x[, 1]) + x[, d] + rnorm(n, sd = 0.3))
}

predictors <- function(data) as.matrix(data[names(data) != "y"])

dense_kernel <- function(a, b, bandwidth) {
  exp(-(outer(rowSums(a^2), rowSums(b^2), "+") - 2 * tcrossprod(a, b)) / (2 * bandwidth^2))
}

# The textbook formulas on the whole kernel matrix `k`; `new` holds the kernel of the new rows.
dense_prediction <- function(k, y, w, new, ridge, penalty) {
  if (penalty == "coefficients") {
    return(drop(new %*% solve(crossprod(k, w * k) + diag(ridge, nrow(k)), crossprod(k, w * y))))
  }
  system <- rbind(cbind(w * k + diag(ridge, nrow(k)), w), c(rep(1, nrow(k)), 0))
  drop(cbind(new, 1) %*% solve(system, c(w * y, 0)))
}

dense_problem <- function(train, test, w, penalty) {
  x <- predictors(train)
  spread <- if (penalty == "rkhs") sqrt(diag(cov.wt(x, w, method = "ML")$cov)) else rep(1, ncol(x))
  x <- scale(x, FALSE, spread)
  bandwidth <- median(dist(x))
  list(
    bandwidth = bandwidth, k = dense_kernel(x, x, bandwidth),
    new = dense_kernel(scale(predictors(test), FALSE, spread), x, bandwidth)
  )
}

test_that("two rows give the fit worked by hand", {
  rows <- data.frame(x = c(0, 2), y = c(1, 5))
  k <- exp(-1 / 2)
  fit <- krr(y ~ x, rows, ridge = 0.5)
  expect_equal(fitted(fit), 3 + c(-2, 2) * (1 - k) / (1.5 - k))
  expect_equal(residuals(fit), rows$y - fitted(fit))
  expect_equal(fit$path$loo_mse, 16)

  published <- krr(y ~ x, rows, "coefficients", ridge = 0.5)
  kept <- c(1 + k, 1 - k)^2 / (c(1 + k, 1 - k)^2 + 0.5)
  expect_equal(published$bandwidth, 2)
  expect_equal(predict(published), 3 * kept[[1]] + c(-2, 2) * kept[[2]])
})

test_that("predictions equal the dense formulas, at full and at low rank", {
  withr::local_seed(1)
  for (penalty in c("rkhs", "coefficients")) {
    for (shape in list(c(7, 3), c(41, 8), c(300, 1), c(333, 2))) {
      train <- curved_rows(shape[[1]], shape[[2]])
      test <- curved_rows(600, shape[[2]])
      w <- runif(nrow(train), 0.2, 3)
      dense <- dense_problem(train, test, w, penalty)
      for (ridge in c(2^-10, 2)) {
        fit <- krr(y ~ ., train, penalty, weights = w, ridge = ridge)
        expect_equal(fit$bandwidth, dense$bandwidth)
        expected <- dense_prediction(dense$k, train$y, w, dense$new, ridge, penalty)
        expect_equal(predict(fit, test), unname(expected), tolerance = 1e-3)
      }
    }
    expect_lt(nrow(fit$centres), 150)
  }
})

test_that("the path equals refitting without each scored row", {
  withr::local_seed(2)
  train <- curved_rows(15)
  w <- runif(15, 0.2, 3)
  scored <- c(2, 3, 9, 15)
  for (penalty in c("rkhs", "coefficients")) {
    k <- dense_problem(train, train, w, penalty)$k
    loo_mse <- function(ridge) {
      predictions <- vapply(scored, function(i) {
        dense_prediction(k, train$y, replace(w, i, 0), k[i, , drop = FALSE], ridge, penalty)
      }, 0)
      weighted.mean((train$y[scored] - predictions)^2, w[scored])
    }
    fit <- krr(y ~ ., train, penalty, weights = w, scored = scored)
    expected <- vapply(2^(-10:10), loo_mse, 0)
    expect_equal(fit$path$loo_mse, expected, tolerance = 1e-6)
    expect_equal(fit$ridge, (2^(-10:10))[which.min(expected)])
  }
})

test_that("rows in several blocks give the same answer in any order", {
  withr::local_seed(3)
  train <- curved_rows(4500, 1)
  fit <- krr(y ~ ., train, bandwidth = 1)
  reversed <- krr(y ~ ., train[4500:1, ], bandwidth = 1)
  expect_equal(reversed$path, fit$path, tolerance = 1e-6)
  expect_equal(min(fit$path$loo_mse), 0.09, tolerance = 0.1)
  expect_equal(krr(y ~ ., train)$bandwidth, sqrt(2) * qnorm(0.75), tolerance = 0.05)
})

test_that("many rows are fitted as if any could be a centre, rare and outlying ones too", {
  withr::local_seed(8)
  train <- curved_rows(30000, 1)
  train$kind <- replace(rep("common", 30000), 14001:14003, "rare")
  train$x1[c(14001:14003, 2:3)] <- c(0, 0, 0, 12, 12.01)
  train$y[c(14001:14003, 2:3)] <- 20
  fit <- krr(y ~ ., train, bandwidth = 1)
  expect_equal(fitted(fit)[c(14001, 2)], c(20, 20), tolerance = 0.05)
  expect_equal(min(fit$path$loo_mse), 0.09, tolerance = 0.05)
  usual <- data.frame(x1 = seq(-2, 2, 0.1), kind = "common")
  expect_lt(max(abs(predict(fit, usual) - sin(2 * usual$x1) - usual$x1)), 0.03)
})

test_that("the real rows alone choose the ridge of augmented ones", {
  withr::local_seed(9)
  real <- transform(curved_rows(40), y = x1 + rnorm(40))
  rows <- augment_graph(real, list(y ~ x1, ~x2), method = "tree", threshold = 1e-6)
  fit <- krr(y ~ x1 + x2, rows)
  expect_equal(fit$ridge, krr(y ~ x1 + x2, real, bandwidth = fit$bandwidth)$ridge)
  expect_equal(fitted(fit), fitted(krr(y ~ x1 + x2, rows, ridge = fit$ridge)))
  expect_identical(fit$path, data.frame(ridge = 2^(-10:10), loo_mse = NA_real_))
  # The synthetic rows repeat the real ones' noise, which a small ridge would fit.
  expect_lt(krr(y ~ x1 + x2, rows, scored = seq_len(nrow(rows)))$ridge, fit$ridge / 4)

  expect_equal(fit_augmented(rows, krr, y ~ x1 + x2)$ridge, fit$ridge)

  unmarked <- data.frame(as.list(rows))
  expect_equal(fitted(krr(y ~ x1 + x2, unmarked, real = 1:40)), fitted(fit))
  expect_warning(krr(y ~ x1 + x2, unmarked), "synthetic ones chose `ridge`")
  expect_no_warning(krr(y ~ x1 + x2, unmarked, ridge = 1))
  expect_error(krr(y ~ x1, rows, real = 0), "`real` must")
})

test_that("clones add nothing, and weights act as repeated rows", {
  withr::local_seed(4)
  train <- curved_rows(20)
  fit <- krr(y ~ ., train)
  cloned <- krr(y ~ ., cbind(train[rep(1:20, 31), ], .weight = 1 / 31))
  expect_equal(cloned$path, fit$path)
  expect_equal(predict(cloned, train), fitted(fit))

  times <- sample(0:3, 20, replace = TRUE)
  repeated <- krr(y ~ ., train[rep(1:20, times), ], ridge = 0.1)
  expect_equal(fitted(krr(y ~ ., train, weights = times, ridge = 0.1)), predict(repeated, train))
})

test_that("whole observations that happen to be equal are left out one at a time", {
  train <- data.frame(x = c(0, 0, 0, 1, 1, 3), y = c(1, 1, 2, 0, 0, 4))
  spread <- sqrt(mean((train$x - mean(train$x))^2))
  k <- dense_kernel(cbind(train$x), cbind(train$x), spread)
  errors <- vapply(1:6, function(i) {
    train$y[[i]] - dense_prediction(k, train$y, as.double(1:6 != i), t(k[i, ]), 0.3, "rkhs")
  }, 0)
  expect_equal(krr(y ~ x, train, ridge = 0.3, bandwidth = 1)$path$loo_mse, mean(errors^2))
})

test_that("weights can be a vector or a column, and are never a predictor", {
  withr::local_seed(5)
  train <- curved_rows(20)
  given <- runif(20)
  expected <- fitted(krr(y ~ ., train, weights = given))
  expect_equal(predict(krr(y ~ ., cbind(train, w = given), weights = w), train), expected)
  expect_equal(predict(krr(y ~ ., cbind(train, w = given), weights = "w"), train), expected)
  expect_equal(predict(krr(y ~ ., cbind(train, .weight = given)), train), expected)
})

test_that("units, origins and constant predictors do not matter by default", {
  withr::local_seed(6)
  train <- curved_rows(30)
  moved <- data.frame(x1 = 1e6 * train$x1 - 5, x2 = train$x2 / 100, z = 7, y = 3 * train$y + 1000)
  fit <- krr(y ~ ., moved)
  moved$z <- 8
  expect_equal(predict(fit, moved), 3 * fitted(krr(y ~ ., train)) + 1000)
  expect_equal(fitted(krr(y ~ z, moved)), rep(mean(moved$y), 30))
})

test_that("factors, odd names and transformed terms carry over to new data", {
  flowers <- setNames(iris[c(1, 3, 5)], c("y", "petal {cm}", "kind"))
  fit <- krr(log(y) ~ poly(`petal {cm}`, 2) + kind, flowers)
  new <- flowers[c(101, 1, 51), -1]
  new$kind <- as.character(new$kind)
  expect_equal(predict(fit, new), fitted(fit)[c(101, 1, 51)])
  expect_length(predict(fit, new[0, ]), 0)
  new$kind <- c(NA, "setosa", "unseen")
  expect_equal(is.na(predict(fit, new)), c(TRUE, FALSE, FALSE))
  expect_equal(fitted(krr(y ~ . - kind, flowers)), fitted(krr(y ~ `petal {cm}`, flowers)))
  expect_output(print(fit), "150 rows")
})

test_that("the median distance ignores ties and matches median()", {
  withr::local_seed(7)
  for (n in c(2:12, 97, 200)) {
    x <- rbind(matrix(round(rnorm(2 * n) * sample(c(1, 1000), 1)), n), 0.5)
    distances <- dist(x)
    expect_equal(causalaug:::median_distance(x), median(distances[distances > 0]))
  }
})

test_that("bad input is refused by name", {
  train <- data.frame(x = c(1, 2, 4), y = c(1, 0, 2), kind = c("a", "b", "a"))
  expect_error(krr(~x, train), "formula with an outcome")
  expect_error(krr(y ~ 1, train), "no predictors")
  expect_error(krr(y ~ x + offset(x), train), "Offsets")
  expect_error(krr(y ~ kinds, train), "nearest name to `kinds` is `kind`")
  expect_error(krr(kind ~ x, train), "outcome `kind` must be numeric")
  expect_error(krr(y ~ x, transform(train, x = c(1, NA, 2))), "`x` has missing")
  expect_error(krr(log(y) ~ x, train), "`log\\(y\\)` has missing")
  expect_error(krr(y ~ x, train[1, ]), "Too few rows")
  expect_error(krr(y ~ x, train[0, ]), "Too few rows")
  expect_error(krr(y ~ x, train, weights = c(1, -1, 1)), "`weights` must")
  expect_error(krr(y ~ x, train, weights = 1), "`weights` must")
  expect_error(krr(y ~ x, train, ridge = 0), "`ridge` must")
  expect_error(krr(y ~ x, train, bandwidth = 0), "`bandwidth` must")
  expect_error(krr(y ~ x, train, scored = 4), "`scored` must")
  expect_error(krr(y ~ x, train, penalty = "lasso"), "`penalty` must")
  expect_error(krr(y ~ x, data.frame(x = 1:200001, y = 0)), "past the limit")
  expect_error(krr(y ~ x, data.frame(x = paste0("id", 1:201), y = 0)), "201 categories")

  fit <- krr(y ~ x, train)
  expect_error(predict(fit, data.frame(x = "1")), "must be numeric")
  expect_error(predict(fit, train["y"]), "no column `x`")
  expect_error(predict(fit, new_data = train), "must be empty")
  fit$coefficients <- 1
  expect_error(predict(fit, train), "coefficients")
})

test_that("all transferred rows choose the ridge", {
  withr::local_seed(1)
  panel <- gasoline[names(gasoline) != "year"]
  target <- transform(panel[1:6, ], lgaspcar = lgaspcar + c(-0.05, 0.05))
  rows <- augment_transfer(target, learn_mechanism(panel[-(1:19), ], "country"))
  formula <- lgaspcar ~ lincomep + lrpmg + lcarpcap
  ridge <- krr(formula, rows, scored = seq_len(nrow(rows)))$ridge
  expect_equal(krr(formula, rows)$ridge, ridge)
  expect_equal(fit_augmented(rows, krr, formula)$ridge, ridge)
  expect_gt(krr(formula, data.frame(as.list(rows)), real = 1:6)$ridge, ridge)
})
