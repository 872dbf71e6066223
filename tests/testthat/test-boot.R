real <- learner_rows(40)[c("x", "g", "y")]
mean_y <- function(rows) mean(rows$y)

test_that("without augmentation the standard error of a mean is the textbook one", {
  withr::local_seed(1)
  boot <- boot_augmented(real, identity, mean_y, times = 2000)
  expect_equal(coef(boot), c(value = mean(real$y)))
  expect_equal(tidy(boot)$std.error, sd(real$y) * sqrt(39) / 40, tolerance = 0.05)
  expect_equal(drop(vcov(boot)), tidy(boot)$std.error^2)
  expect_equal(c(confint(boot, type = "normal")), c(t.test(real$y)$conf.int), tolerance = 0.03)
  expect_output(print(boot), "2,000 replicates, 0 failed")
})

test_that("intervals match a case worked by hand", {
  boot <- structure(
    list(estimate = c(a = 40, b = 0), replicates = cbind(a = c(1:99, NA), b = 0), units = 1e12),
    class = "boot_augmented"
  )
  limits <- function(type) c(confint(boot, "a", level = 0.9, type = type))
  expect_equal(limits("percentile"), c(5, 95))
  expect_equal(limits("basic"), c(-15, 75))
  expect_equal(limits("normal"), 40 + qnorm(c(0.05, 0.95)) * sd(1:99))
  expect_equal(dimnames(confint(boot)), list(c("a", "b"), c("2.5 %", "97.5 %")))
  expect_equal(tidy(boot, conf.level = 0.9)$conf.high, c(95, 0))
  expect_error(confint(boot, "c"), "must pick from")

  # With ten rows, 90% needs t = 1.8331, which leaves 3.339% in each tail.
  boot$units <- 10
  expect_equal(limits("percentile"), c(3.339, 96.661), tolerance = 1e-4)
})

test_that("each sample is augmented afresh, and a model gives its coefficients", {
  withr::local_seed(1)
  seen <- list()
  spy <- function(train) {
    seen[[length(seen) + 1]] <<- train
    augment_by_noise(train)
  }
  boot <- boot_augmented(real, spy, function(rows) fit_augmented(rows, lm, y ~ x), times = 5)
  expect_equal(colnames(boot$replicates), c("(Intercept)", "x"))
  expect_length(unique(seen), 6)
  for (sample in seen) expect_equal(nrow(merge(sample, real)), 40)
})

test_that("clusters are drawn whole, and strata keep their sizes", {
  withr::local_seed(1)
  rows <- data.frame(id = 1:12, school = rep(1:4, c(1, 2, 4, 5)), region = rep(1:2, c(3, 9)))
  count_ids <- function(rows) tabulate(rows$id, 12)
  draws <- function(...) boot_augmented(rows, identity, count_ids, times = 30, ...)$replicates
  first <- !duplicated(rows$school)
  counts <- draws(cluster = "school")
  expect_equal(counts, counts[, first][, rows$school], ignore_attr = TRUE)
  expect_true(all(rowSums(counts[, first]) == 4) && any(counts > 1))
  expect_true(all(rowSums(draws(strata = "region")[, 1:3]) == 3))
  expect_true(all(rowSums(draws(cluster = "school", strata = "region")[, 1:2]) == 2))
  expect_error(draws(strata = "school"), "two rows in each stratum")
})

test_that("failures and warnings are counted, and terms are matched by name", {
  withr::local_seed(1)
  failed <- 0
  fussy <- function(rows) {
    if (real$x[1] %in% rows$x) {
      return(1)
    }
    failed <<- failed + 1
    stop("no first row")
  }
  expect_warning(boot <- boot_augmented(real, identity, fussy, 30), "of 30 replicates failed")
  expect_equal(nrow(boot$failures), failed)
  expect_equal(which(is.na(boot$replicates)), boot$failures$index)

  rows <- data.frame(g = c("a", rep("b", 9)), y = c(1, rep(2, 9)))
  means <- function(rows) c(tapply(rows$y, rows$g, mean))
  expect_warning(boot <- boot_augmented(rows, identity, means, 30), "No value for a")
  expect_setequal(boot$replicates[, "a"], c(1, NA))
  expect_setequal(boot$replicates[, "b"], 2)

  noisy <- function(rows) if (anyDuplicated(rows)) nchar(warning("careful")) else 0
  expect_warning(boot_augmented(real, identity, noisy, 5), "5 of 5 replicates gave warnings")
})

test_that("a mechanism's uncertainty enters only if it is learned inside", {
  withr::local_seed(1)
  panel <- simulate_panel(domains = 8, rows = c(rep(8, 7), 6))
  target <- panel[panel$site == "site8", ]
  learn <- function(data) quick_mechanism(data[data$site != "site8", ], layers = 0)
  mechanism <- learn(panel)
  # The target is a cluster that every sample holds twice, which leaves only the mechanism to vary.
  panel$unit <- ifelse(panel$site == "site8", 0, seq_len(nrow(panel)))
  twin <- transform(panel[panel$site == "site8", ], unit = -1)
  spread <- function(mechanism, smooth = FALSE) {
    slope <- function(rows) coef(fit_augmented(rows, lm, a ~ b))[["b"]]
    augment <- function(data) {
      data$unit <- NULL
      rows <- data[data$site == "site8", ]
      augment_transfer(rows[sample(nrow(rows)), ], mechanism(data), smooth = smooth, threads = 1)
    }
    boot <- boot_augmented(rbind(panel, twin), augment, slope, 30, "unit", "site")
    tidy(boot)$std.error
  }
  expect_lt(spread(function(data) mechanism), 1e-8)
  expect_gt(spread(learn), 1e-3)

  # Smoothing's pull is drawn afresh in replicates, and only there.
  smoothed <- function() augment_transfer(target, mechanism, smooth = TRUE, threads = 1)
  slope <- function() coef(fit_augmented(smoothed(), lm, a ~ b))[["b"]]
  expect_gt(spread(function(data) mechanism, TRUE), 3 * sd(replicate(30, slope())))
})

test_that("an `augment` that takes its rows from elsewhere is an error", {
  withr::local_seed(1)
  unread <- function(rows) augment_by_noise(real)
  glanced_at <- function(rows) augment_by_noise(real[names(rows)])
  for (augment in list(unread, glanced_at)) {
    expect_error(boot_augmented(real, augment, mean_y, 5), class = "causalaug_fixed_rows")
    expect_error(cv_augmented(real, augment, lm, y ~ x, folds = 3), "must augment the rows")
  }
})

test_that("a p-value is the level at which the interval reaches zero", {
  withr::local_seed(1)
  boot <- boot_augmented(real, identity, function(rows) mean(rows$x) + c(0, -0.1, 5), times = 200)
  for (type in c("percentile", "basic", "normal")) {
    p <- tidy(boot, type = type)$p.value
    for (j in 1:2) expect_lt(min(abs(confint(boot, j, 1 - p[[j]], type = type))), 1e-8)
    expect_lt(p[[3]], 1e-10)
  }
  expect_equal(tidy(boot, type = "normal")$p.value[[1]], t.test(real$x)$p.value, tolerance = 0.15)
  expect_equal(tidy(boot_augmented(real, identity, function(rows) 0, 9))$p.value, 1)
})

test_that("a bootstrap counts the real rows that its model used", {
  withr::local_seed(1)
  real$x[1] <- NA
  double <- function(rows) clone_rows(rows, 2)
  boot <- boot_augmented(real, double, function(rows) fit_augmented(rows, lm, y ~ x), 5, "g")
  expect_equal(glance(boot), data.frame(nobs = 39, replicates = 5, failed = 0, clusters = 3))
  by_hand <- function(rows) lm(y ~ 1, rows, weights = .weight)
  expect_equal(nobs(boot_augmented(real, double, by_hand, 5)), 40)
})

test_that("a mixed model gives its fixed effects", {
  skip_if_not_installed("lme4")
  withr::local_seed(1)
  mixed <- function(rows) fit_augmented(rows, lme4::lmer, y ~ x + (1 | g))
  boot <- boot_augmented(real, function(rows) clone_rows(rows, 2), mixed, 3)
  expect_equal(coef(boot), lme4::fixef(mixed(real)), tolerance = 1e-5)
})

test_that("bad input names its cause", {
  expect_error(boot_augmented(real, identity, mean_y, times = 1), "`times` must be")
  expect_error(boot_augmented(real, identity, names), "must return numbers")
  expect_error(boot_augmented(real, identity, function(rows) NA), "no finite value")
  expect_error(boot_augmented(real, real, mean_y), "`augment` must be a function")
  expect_error(boot_augmented(real, identity, mean_y, cluster = "gg"), "nearest name")
})
