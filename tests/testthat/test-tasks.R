test_that("two workers give the sequential result, with the session's objects and options", {
  skip_on_cran()
  real <- learner_rows(30)[c("x", "z", "y")]
  withr::defer(registry$adapters <- NULL)
  workspace <- quote({
    task_power <- 2
    task_sd <- 0.3
    task_noise <- function(n) stats::rnorm(n, sd = task_sd)
    task_learner <- function(formula, data, w = NULL) {
      do.call(stats::lm, list(formula, data, weights = w))
    }
    task_model <- function(formula, data) structure(list(2), class = "task_model")
    predict.task_model <- function(object, newdata, ...) newdata$x * task_power # nolint
    methods::setGeneric("task_size", function(x) standardGeneric("task_size"), where = globalenv())
    methods::setMethod("task_size", "numeric", function(x) x^2, where = globalenv())
    .S3method("coef", "task_model", function(object, ...) task_size(task_sd))
    list(
      model = task_model, formula = y ~ x + I(z^task_power), learner = task_learner,
      augment = function(train) {
        rows <- rbind(train, transform(train, y = y + task_noise(nrow(train))))
        transform(rows, .weight = rep(c(0.8, 0.2), each = nrow(train)))
      },
      statistic = function(rows) {
        if (rows$x[[1]] > 1) stop("too large")
        fit <- causalaug::fit_augmented(rows, task_learner, y ~ factor(x > 0), calibrate = FALSE)
        c(stats::coef(fit), stats::coef(task_model()), pid = Sys.getpid())
      }
    )
  })
  capture.output(user <- suppressMessages(eval(workspace, globalenv())))
  withr::defer(rm(list = ls(globalenv(), all.names = TRUE, pattern = "task_"), envir = globalenv()))
  register_learner(user$learner, weights = "w")
  withr::local_options(contrasts = c("contr.sum", "contr.poly"))
  run <- function() {
    withr::local_seed(1)
    expect_warning(boot <- boot_augmented(real, user$augment, user$statistic, 20), "too large")
    cv <- cv_augmented(real, list(user$augment), list(lm, user$model), user$formula,
      folds = 3, calibrate = FALSE
    )
    list(
      same = list(boot$replicates[, 1:3], boot$failures, cv$results, coef(cv$fit), runif(1)),
      processes = unique(stats::na.omit(boot$replicates[, "pid"]))
    )
  }
  sequential <- run()

  cluster <- parallel::makeCluster(c("localhost", "localhost"), master = "localhost")
  withr::defer(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, eval, call(".libPaths", .libPaths()))
  before <- future::plan(future::cluster, workers = cluster)
  withr::defer(future::plan(before))
  parallel <- run()
  expect_identical(parallel$same, sequential$same)
  contrasts <- parallel::clusterCall(cluster, getOption, "contrasts")
  expect_equal(contrasts[[1]][[1]], "contr.treatment")
  expect_length(setdiff(parallel$processes, Sys.getpid()), 2)
})

test_that("the user's kind of random numbers is left as it was", {
  withr::local_seed(1, .rng_kind = "L'Ecuyer-CMRG")
  boot_augmented(data.frame(x = 1:5), identity, function(rows) mean(rows$x), 3)
  expect_equal(RNGkind()[[1]], "L'Ecuyer-CMRG")
})

test_that("a run reports its progress", {
  # Where the bar is drawn depends on the terminal; cli's logger always prints.
  withr::local_options(cli.progress_handlers_only = "logger", cli.progress_show_after = 0)
  expect_output(boot_augmented(data.frame(x = 1:5), identity, nrow, 3), "/3")
})
