# What a user would fit instead of a causal model. Each is function(x, y, new), on numeric matrices.

penalised <- function(alpha, family = "gaussian") {
  function(x, y, new) {
    fit <- glmnet::cv.glmnet(x, y, alpha = alpha, family = family, grouped = FALSE)
    drop(stats::predict(fit, new, s = "lambda.min", type = "response"))
  }
}

# A linear plus a Gaussian kernel, with both variances and the length scale by marginal likelihood.
gaussian_process <- function(x, y, new) {
  spread <- pmax(apply(x, 2L, stats::sd), 1e-8) * sqrt(ncol(x))
  points <- scale(rbind(x, new), colMeans(x), spread)
  seen <- seq_along(y)
  products <- tcrossprod(points, points[seen, ])
  distances <- outer(rowSums(points^2), rowSums(points[seen, ]^2), "+") - 2 * products
  kernel <- function(logs, rows) {
    exp(logs[[1L]]) * products[rows, ] + exp(logs[[2L]] - distances[rows, ] * exp(-logs[[3L]]))
  }
  centred <- y - mean(y)
  loss <- function(logs) {
    root <- chol(kernel(logs, seen) + diag(length(y)))
    sum(log(diag(root))) + length(y) / 2 * log(sum(backsolve(root, centred, transpose = TRUE)^2))
  }
  logs <- stats::optim(c(0, 0, 1), loss, method = "L-BFGS-B", lower = -6, upper = 8)$par
  mean(y) + drop(kernel(logs, -seen) %*% solve(kernel(logs, seen) + diag(length(y)), centred))
}

numeric_rivals <- list(
  lm = function(x, y, new) {
    slopes <- stats::lm.fit(cbind(1, x), y)$coefficients
    drop(cbind(1, new) %*% replace(slopes, is.na(slopes), 0))
  },
  ridge = penalised(0),
  lasso = penalised(1),
  ranger = function(x, y, new) {
    fit <- ranger::ranger(x = x, y = y, num.threads = 1L)
    stats::predict(fit, new, num.threads = 1L)$predictions
  },
  bart = function(x, y, new) {
    fit <- dbarts::bart(x, y, new, ndpost = 500L, nskip = 200L, verbose = FALSE)
    fit$yhat.test.mean
  },
  gp = gaussian_process
)

binary_rivals <- list(
  ridge = penalised(0, "binomial"),
  ranger = function(x, y, new) {
    fit <- ranger::ranger(x = x, y = factor(y), probability = TRUE, num.threads = 1L)
    stats::predict(fit, new, num.threads = 1L)$predictions[, "1"]
  }
)

outcome_as_number <- function(x) {
  if (is.factor(x)) as.integer(x) - 1 else as.double(x)
}

# Each rival's mean squared error on one split, which for a binary outcome is the Brier score.
rival_errors <- function(parts, outcome, rivals) {
  both <- droplevels(rbind(parts$train, parts$test))
  x <- stats::model.matrix(~., both[names(both) != outcome])[, -1L]
  y <- outcome_as_number(both[[outcome]])
  seen <- seq_len(nrow(parts$train))
  vapply(rivals, function(rival) {
    mean((suppressWarnings(rival(x[seen, ], y[seen], x[-seen, ])) - y[-seen])^2)
  }, 0)
}
