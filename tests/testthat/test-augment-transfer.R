panel <- withr::with_seed(1, simulate_panel(domains = 15, rows = 40))
sources <- panel[panel$site != "site1", ]
target <- panel[1:5, ]
linear <- withr::with_seed(2, quick_mechanism(sources))
published <- withr::with_seed(3, quick_mechanism(sources, "contrastive", epochs = 5, ensemble = 1))

synthetic_part <- function(rows) as.data.frame(rows)[is_synthetic(rows), ]

sorted_rows <- function(x) {
  x <- round(unname(as.matrix(x)), 7)
  x[do.call(order, as.data.frame(x)), ]
}

test_that("unsmoothed rows are exactly all combinations of the components", {
  for (mechanism in list(linear, published)) {
    rows <- augment_transfer(target, mechanism, smooth = FALSE)
    combinations <- expand.grid(as.data.frame(to_components(mechanism, target)))
    expected <- from_components(mechanism, combinations)
    expect_equal(sorted_rows(synthetic_part(rows)[2:4]), sorted_rows(expected))
    expect_equal(rows$.weight, c(rep(0.5, 5), rep(2.5 / 125, 125)))
  }
})

test_that("each member of an ensemble makes all its combinations", {
  withr::local_seed(4)
  mechanism <- quick_mechanism(sources, "contrastive", epochs = 2)
  expected <- lapply(1:2, function(member) {
    components <- as.data.frame(to_components(mechanism, target, member))
    from_components(mechanism, expand.grid(components), member)
  })
  rows <- synthetic_part(augment_transfer(target, mechanism))
  expect_equal(sorted_rows(rows[2:4]), sorted_rows(do.call(rbind, expected)))
})

test_that("sampled rows draw each component independently, by weight", {
  withr::local_seed(5)
  many <- transform(panel[1:40, ], w = rep(c(1, 3), 20))
  rows <- augment_transfer(many, published, size = 20000, weights = "w")
  real <- to_components(published, many)
  made <- to_components(published, synthetic_part(rows))
  donors <- sapply(1:3, function(j) match(round(made[, j], 8), round(real[, j], 8)))
  expect_equal(colMeans(donors %% 2 == 0), rep(0.75, 3), tolerance = 0.02)
  expect_lt(max(abs(cor(donors) - diag(3))), 0.03)
  expect_equal(rows$.weight[1:2], c(0.25, 0.75))
})

test_that("weights equal a bootstrap's copies", {
  copy <- function(data, rows) mark_copies(data[rows, ], rows)
  weighted <- transform(target, w = c(3, 1, 2, 1, 1))
  repeated <- copy(target, rep(1:5, weighted$w))
  for (smooth in c(FALSE, TRUE)) {
    run <- function(...) {
      withr::local_seed(6)
      rows <- synthetic_part(augment_transfer(..., linear, smooth = smooth, replicate = FALSE))
      cbind(as.matrix(rows[2:4]), proportions(rows$.weight))
    }
    expect_equal(run(weighted, weights = "w"), run(repeated), ignore_attr = TRUE)
  }
  rows <- synthetic_part(augment_transfer(weighted, linear, smooth = FALSE, weights = "w"))
  expect_equal(weighted.mean(rows$b, rows$.weight), mean(repeated$b))

  counts <- rep(1:3, length.out = nrow(sources))
  learn <- function(...) to_components(withr::with_seed(7, quick_mechanism(...)), target)
  expect_equal(
    learn(cbind(sources, counts), weights = "counts"),
    learn(copy(sources, rep(seq_along(counts), counts)))
  )
})

test_that("smoothing helps a few rows, and gives way to many", {
  withr::local_seed(8)
  errors <- replicate(20, {
    data <- simulate_panel(domains = 1, rows = 206)
    train <- data[1:6, ]
    rows <- augment_transfer(train, linear)
    fits <- list(lm(c ~ a + b, train), lm(c ~ a + b, rows, weights = .weight))
    sapply(fits, function(fit) mean((predict(fit, data[-(1:6), ]) - data$c[-(1:6)])^2))
  })
  expect_lt(exp(mean(log(errors[2, ] / errors[1, ]))), 0.85)

  # This target has another mechanism, far from the sources.
  other <- data.frame(matrix(rnorm(9000), ncol = 3) %*% matrix(rnorm(9), 3) + 50)
  rows <- synthetic_part(augment_transfer(setNames(other, letters[1:3]), linear))[1:3]
  expect_equal(cov(rows), cov(other), tolerance = 0.05, ignore_attr = TRUE)
  expect_equal(colMeans(rows), colMeans(other), tolerance = 1e-3, ignore_attr = TRUE)
})

test_that("a chain of one regression gives a mixed model's slope", {
  skip_if_not_installed("nlme")
  withr::local_seed(9)
  site <- rep(1:201, c(6, rep(30, 200)))
  x <- rnorm(length(site))
  y <- (1 + rnorm(201, sd = 0.3))[site] * x + rnorm(length(site), sd = 0.7)
  y[1:6] <- 1.5 * x[1:6] + c(0.7, -0.7)
  panel <- new_panel(cbind(x, y)[-(1:6), ], rep(1, 6000), site[-(1:6)] - 1L)
  regression <- .Call(C_fit_chains, panel, c(diag(2)), 1L)[5:8]
  mixed <- nlme::lme(y ~ x, random = ~ 0 + x | site, data.frame(x, y, site)[-(1:6), ])
  expect_equal(regression[1], mixed$sigma^2, tolerance = 0.05)
  expect_equal(regression[3], nlme::fixef(mixed)[["x"]], tolerance = 0.02)
  # A Student law's scale is somewhat below its standard deviation.
  expect_equal(1 / sqrt(regression[4]), 0.85 * sqrt(nlme::getVarCov(mixed)[1]), tolerance = 0.1)
})

test_that("smoothed rows stay near a target that the network has never seen", {
  withr::local_seed(10)
  mechanism <- quick_mechanism(simulate_panel(rows = 80, mix = mix_with_curve), epochs = 200)
  far <- transform(target, a = 40 * a + 100, c = c - 300)
  rows <- augment_transfer(far, mechanism)
  reach <- 5 * sqrt((4 * sapply(far[-1], var) + 3 * mechanism$parts$flow$spread^2) / 7)
  expect_true(all(abs(t(as.data.frame(rows)[2:4]) - colMeans(far[-1])) <= reach))
})

test_that("size and lambda are kept to", {
  rows <- augment_transfer(target, linear, size = 77, lambda = 0.3)
  expect_identical(nrow(rows), 82L)
  expect_equal(c(sum(rows$.weight[1:5]), sum(rows$.weight)), c(3.5, 5))
  expect_identical(nrow(augment_transfer(target, linear)), 1005L)
  expect_identical(nrow(augment_transfer(target, linear, size = 0)), 5L)
  expect_output(print(rows), "5 real rows and 77 synthetic.*Sampled from the 5\\^3")
  expect_error(augment_transfer(target, linear, size = 1e9), "past the limit")
  expect_error(augment_transfer(target, linear, size = 2.5), "`size` must be")
  expect_error(augment_transfer(target, linear, lambda = 2), "`lambda` must be")
  expect_error(augment_transfer(target, published, smooth = TRUE), "likelihood")
  expect_error(augment_transfer(target, linear, filter = TRUE), "filter = TRUE")
})

test_that("columns are matched by name, and the domain is kept", {
  run <- function(x) as.data.frame(withr::with_seed(11, augment_transfer(x, linear)))
  rows <- run(target)
  expect_identical(unique(rows$site), "site1")
  expect_identical(run(target[c(4, 2, 1, 3)]), rows[c(4, 2, 1, 3, 5)])
  expect_identical(run(target[-1]), rows[-1])
  expect_message(expect_identical(run(cbind(target, note = "x")), rows), "Left out note")
  expect_identical(to_components(linear, target[4:1]), to_components(linear, target))
  chosen <- quick_mechanism(sources, columns = c("c", "a"))
  expect_silent(expect_named(augment_transfer(target, chosen), c("site", "a", "c", ".weight")))
})

test_that("the filter keeps the rows that e1071 accepts", {
  skip_if_not_installed("e1071")
  withr::local_seed(12)
  mechanism <- quick_mechanism(sources, "contrastive", epochs = 2, ensemble = 1, filter = TRUE)
  wide <- panel[c(1, 50, 90, 130, 170, 210, 250, 290), -1] * 1.6
  all <- synthetic_part(augment_transfer(wide, mechanism, filter = FALSE))[1:3]
  standard <- function(x) with(mechanism$parts$flow, base::scale(x, centre, scale))
  svm <- e1071::svm(standard(sources[-1]), type = "one-classification", nu = 0.1, scale = FALSE)
  accepted <- predict(svm, standard(all))
  expect_true(any(accepted) && !all(accepted))
  kept <- synthetic_part(augment_transfer(wide, mechanism))[1:3]
  expect_equal(nrow(kept), sum(accepted), tolerance = 0.02)
  expect_gt(mean(predict(svm, standard(kept))), 0.98)
  expect_identical(augment_transfer(wide + 100, mechanism)$.weight, rep(1, 8))
})

test_that("bad targets are refused with the cause", {
  refuse <- function(x, pattern) expect_error(augment_transfer(x, linear), pattern)
  refuse(setNames(target, c("site", "a", "B", "c")), "`b` is missing.*`B`")
  refuse(transform(target, b = letters[1:5]), "`b` holds categories, but held numbers")
  refuse(transform(target, b = Sys.Date() + 1:5), "`b` holds dates")
  refuse(transform(target, b = c(NA, 1:4)), "NA.*`b` \\(1\\)")
  refuse(transform(target, b = Inf), "`b` has infinite")
  expect_error(augment_transfer(target[1, ], published), "too few rows")
  expect_error(augment_transfer(target[0, ], published), "too few rows")
  refuse(panel[39:42, ], "more than one domain")
  refuse(augment_transfer(target, linear), "already has a column `.weight`")
  refuse(1:3, "must be a data frame")
  expect_error(augment_transfer(linear, target), "must be a mechanism")
  expect_error(to_components(linear, target, member = 3), "`member` must be")
  expect_error(from_components(linear, diag(2)), "must have 3 columns")
  expect_error(from_components(linear, matrix(NA_real_, 2, 3)), "missing")
})

test_that("random panels give finite rows, with weights that sum to n", {
  withr::local_seed(13)
  for (i in 1:25) {
    d <- sample(2:6, 1)
    data <- simulate_panel(domains = sample(3:9, 1), rows = sample(c(4, 9, 40), 1), d = d)
    data$a <- exp(data$a) * 10^runif(1, -8, 8)
    data$b[data$site == "site2"] <- 0
    method <- sample(c("likelihood", "contrastive"), 1)
    epochs <- if (method == "contrastive" || i %% 2) 5
    mechanism <- suppressMessages(suppressWarnings(
      quick_mechanism(data, method, sample(names(core$map), 1), epochs = epochs)
    ))
    real <- data[sample(which(data$site == sample(data$site, 1)), sample(2:8, 1), TRUE), ]
    rows <- augment_transfer(real, mechanism, size = sample(c(1, 50, 700), 1))
    expect_true(all(is.finite(as.matrix(rows[-1]))) && all(rows$.weight > 0))
    expect_equal(sum(rows$.weight), nrow(real))
    expect_equal(real_rows(rows)[names(real)], real, ignore_attr = TRUE)
  }
})
