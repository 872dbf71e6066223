real <- cloning_rows()
# Rows have unequal numbers of copies, so that a correction cannot pass by ignoring the weights.
# Learners that count rows to size their steps, or draw them, can match only when all are alike.
copies <- rep(c(4, 8, 12), 30)
uneven <- transform(real[rep(1:90, copies), ], .weight = rep(1 / copies, copies))
even <- clone_rows(real, 8)
count_rows <- c("rpart", "gbm", "ranger", "randomForest", "lda", "qda", "svm", "loess", "xgboost")

# The statistic's numbers, or its error.
attempt <- function(statistic, model) {
  tryCatch(
    {
      utils::capture.output(value <- suppressWarnings(suppressMessages(statistic(model))))
      unname(c(unlist(value)))
    },
    error = identity
  )
}

expect_right_or_refused <- function(statistic, name, fit, plain, case) {
  optional <- !name %in% case$works
  value <- attempt(statistic, fit)
  # The statistic belongs to a suggested package that is absent.
  if (inherits(value, "packageNotFoundError")) {
    return()
  }
  withheld <- inherits(value, "causalaug_counts_rows") || is.atomic(value) && all(is.na(value))
  if (optional && withheld) {
    return()
  }
  expected <- attempt(statistic, plain)
  if (optional && (inherits(expected, "error") || !length(expected))) {
    return()
  }
  testthat::expect_false(inherits(expected, "error"), label = name)
  testthat::expect_equal(value, expected, tolerance = case$tolerance, label = name)
}

for (case in cloning_cases()) {
  title <- paste(case$learner[[2L]], deparse1(case$formula), toString(case$args))
  test_that(paste("on clones, all is right or refused:", title), {
    skip_if_not_installed(case$learner[[1L]])
    # Before R 4.4, a glm's own intervals come from MASS.
    if (case$learner[[2L]] == "glm") skip_if_not_installed("MASS")
    withr::local_seed(1)
    # Several of mgcv's families look for its functions on the search path.
    if (case$learner[[1L]] == "mgcv") suppressMessages(withr::local_package("mgcv"))
    clones <- if (case$learner[[2L]] %in% count_rows) even else uneven
    learner <- getExportedValue(case$learner[[1L]], case$learner[[2L]])
    environment(case$formula) <- environment()
    plain <- rlang::call2(case$learner[[2L]], case$formula,
      data = quote(real), !!!case$args, !!!case$plain, .ns = case$learner[[1L]]
    )
    inputs <- c(list(case$formula), case$args)
    if (is.null(case$plain)) plain <- rlang::expr(fit_augmented(real, learner, !!!inputs))
    plain <- suppressMessages(allow_fractional_counts(eval(plain)))
    fit <- rlang::inject(fit_augmented(clones, learner, !!!inputs))
    statistics <- c(cloning_statistics, case$own, case$also)
    for (i in seq_along(statistics)) {
      expect_right_or_refused(statistics[[i]], names(statistics)[[i]], fit, plain, case)
    }

    # Neither the number of rows nor degrees of freedom near it are ever shown.
    shown <- c(capture.output(print(fit)), attempt(function(m) capture.output(summary(m)), fit))
    counts <- paste(nrow(clones) - 0:25, collapse = "|")
    expect_no_match(unlist(Filter(is.character, shown)), sprintf("(^|[ =:(])(%s)($|[ ,)])", counts))
  })
}
