# Boosted trees, with the number of rounds and the L2 penalty chosen by 3-fold cross-validation.
# Every fold is augmented from its own training rows and scored on real rows.

# `thrifty` abandons hopeless runs, and bins the predictors of more than 500 rows.
booster_grid <- function(rounds, penalties, thrifty) {
  list(rounds = rounds, penalties = penalties, thrifty = thrifty)
}

# `augment(train)` returns rows with a `.weight` column. The result describes the final fit.
tuned_booster <- function(train, test, target, augment, grid) {
  fold <- sample(rep_len(1:3, nrow(train)))
  tasks <- lapply(1:3, function(k) {
    boosting_task(augment(train[fold != k, ]), train[fold == k, ], target, grid)
  })
  # Before any boosting, since some versions of xgboost draw from R's random numbers.
  rows <- augment(train)
  best <- list(mse = Inf)
  for (penalty in grid$penalties) {
    best <- try_penalty(tasks, penalty, grid, best)
  }
  task <- boosting_task(rows, test, target, grid)
  errors <- boost(task, start_run(task), best$penalty, best$rounds)$errors
  list(mse = mean(errors), rounds = best$rounds, penalty = best$penalty, rows = nrow(rows))
}

# One run for each fold serves every number of rounds.
try_penalty <- function(tasks, penalty, grid, best) {
  runs <- lapply(tasks, start_run)
  last <- list(rounds = 0, mse = Inf)
  for (rounds in stopping_points(grid)) {
    runs <- Map(boost, tasks, runs, penalty, rounds - last$rounds)
    now <- list(mse = mean(unlist(lapply(runs, `[[`, "errors"))), rounds = rounds)
    if (rounds %in% grid$rounds && now$mse < best$mse) {
      best <- c(now, penalty = penalty)
    }
    if (grid$thrifty && is_hopeless(last, now, max(grid$rounds), best$mse)) {
      break
    }
    last <- now
  }
  best
}

stopping_points <- function(grid) {
  extra <- if (grid$thrifty) 2 * grid$rounds
  sort(unique(c(grid$rounds, extra[extra < max(grid$rounds)])))
}

# Even at its latest rate of fall, the error would not gain 0.1% on the best setting so far.
is_hopeless <- function(last, now, max_rounds, best_mse) {
  rate <- max(0, (last$mse - now$mse) / (now$rounds - last$rounds))
  is.finite(rate) && now$mse - rate * (max_rounds - now$rounds) > 0.999 * best_mse
}

# The outcome is standardised, so that boosting starts from its mean in every xgboost version.
boosting_task <- function(rows, held_out, target, grid) {
  predictors <- setdiff(names(held_out), target)
  # Augmented rows would keep `.weight` among the selected columns.
  x <- data.matrix(as.data.frame(rows)[predictors])
  y <- as.numeric(rows[[target]])
  weight <- rows$.weight
  centre <- stats::weighted.mean(y, weight)
  spread <- max(stats::sd(y), 1e-8)
  method <- list(tree_method = "exact")
  if (grid$thrifty && length(y) > 500L) {
    method <- list(tree_method = "hist", max_bin = 64L)
  }
  list(
    train = xgboost::xgb.DMatrix(
      unname(x + 0), label = (y - centre) / spread, weight = weight, nthread = 1L
    ),
    held_out = xgboost::xgb.DMatrix(unname(data.matrix(held_out[predictors]) + 0), nthread = 1L),
    truth = (as.numeric(held_out[[target]]) - centre) / spread,
    spread = spread,
    params = c(method, max_depth = 6L, eta = 0.3, base_score = 0, nthread = 1L)
  )
}

start_run <- function(task) {
  list(train = numeric(nrow(task$train)), held_out = numeric(nrow(task$held_out)))
}

# Adds `rounds` trees to a run. A run is only its predictions, so no model is ever copied.
boost <- function(task, run, penalty, rounds) {
  xgboost::setinfo(task$train, "base_margin", run$train)
  xgboost::setinfo(task$held_out, "base_margin", run$held_out)
  model <- xgboost::xgb.train(c(task$params, lambda = penalty), task$train, rounds, verbose = 0)
  held_out <- stats::predict(model, task$held_out)
  list(
    train = stats::predict(model, task$train),
    held_out = held_out,
    errors = (task$spread * (held_out - task$truth))^2
  )
}

with_weight <- function(weight) {
  function(train) cbind(train, .weight = weight)
}
