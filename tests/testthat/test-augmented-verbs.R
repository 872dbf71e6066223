real <- data.frame(id = 1:6, x = c(3, 1, 4, 1.5, 5, 9), g = rep(c("a", "b"), 3))
rows <- withr::with_seed(1, augment_by_noise(real[-1]))
rows$position <- c(1:6, rep(NA, 6))

expect_tracked <- function(x, columns = NULL, whole = FALSE) {
  testthat::expect_s3_class(x, "augmented")
  testthat::expect_identical(real_row_index(x), x$position)
  testthat::expect_identical(attr(x, "augmentation"), attr(rows, "augmentation"))
  testthat::expect_identical(!is.null(augmentation_info(x)), whole)
  if (!is.null(columns)) testthat::expect_named(x, columns)
}

test_that("base R keeps the weights, and knows which real row is which", {
  kept <- c("position", ".weight")
  expect_tracked(rows["position"], kept, whole = TRUE)
  expect_tracked(rows[, c("x", "position")], c("x", kept), whole = TRUE)
  expect_tracked(rows[-3], c("x", "g", kept), whole = TRUE)
  expect_tracked(rows[c(9, 2, 2), "position", drop = FALSE], kept)
  expect_tracked(subset(rows, x > 2, position), kept)
  expect_tracked(rows[order(rows$x), ][c("2", "8", "1"), ])
  expect_tracked(rows[c(2, 1, 3:12), ])
  expect_tracked(rows[12:1, ][12:1, ])
  expect_tracked(subset(rows, select = position), kept, whole = TRUE)
  expect_output(print(rows, n = 6), "6 real rows")
  expect_tracked(split(rows, rows$g)$b)
  expect_tracked(na.omit(rows))
  expect_tracked(transform(rows, z = 2 * x), whole = TRUE)
  expect_tracked(within(rows, z <- 2 * x), whole = TRUE)
  expect_tracked(cbind(z = 1, tail(rows, 8)))
  expect_identical(rows[, "x"], rows$x)
  expect_null(real_row_index(rbind(rows, rows)))
  expect_null(real_row_index(transform(rows, .weight = 1)))
})

test_that("dplyr does too", {
  skip_if_not_installed("dplyr")
  kept <- c("position", ".weight")
  expect_tracked(dplyr::select(rows, position), kept, whole = TRUE)
  expect_tracked(dplyr::transmute(rows, position), kept, whole = TRUE)
  two <- 2
  expect_tracked(dplyr::mutate(rows, position, z = two * x, .keep = "none"), whole = TRUE)
  expect_tracked(dplyr::relocate(dplyr::rename(rows, z = x), g), whole = TRUE)
  expect_tracked(dplyr::arrange(dplyr::filter(rows, x > 2), -x))
  expect_tracked(dplyr::slice(rows, c(2, 1, 3:12)))
  expect_tracked(dplyr::slice_max(rows, x, n = 3))
  grouped <- dplyr::group_by(rows, g)
  expect_tracked(dplyr::select(grouped, g, position), c("g", kept), whole = TRUE)
  expect_tracked(dplyr::ungroup(dplyr::filter(grouped, x > mean(x))))
  expect_identical(dplyr::group_vars(dplyr::mutate(grouped, z = 1)), "g")

  expect_identical(class(dplyr::count(rows, g, wt = .weight)), "data.frame")
  expect_equal(dplyr::summarise(grouped, n = sum(.weight))$n, c(3, 3))
  joined <- dplyr::left_join(rows, data.frame(g = c("a", "b"), z = 1:2), by = "g")
  for (x in list(joined, vctrs::vec_slice(rows, c(2, 1, 3:12)), dplyr::bind_rows(rows, rows))) {
    expect_null(real_row_index(x))
    expect_named(x["x"], c("x", ".weight"))
  }
})

test_that("code that expects exactly the columns that it asked for still works", {
  changed <- rows
  expect_no_warning(changed[c("x", "g")] <- lapply(changed[c("x", "g")], factor))
  expect_no_warning(changed[, -(1:3)] <- changed[, -(1:3), drop = FALSE])
  expect_tracked(changed, names(rows), whole = TRUE)
  expect_identical(changed$g, factor(rows$g))
  expect_equal(nrow(expect_no_warning(unique(changed["g"]))), 2)

  skip_if_not_installed("dplyr", "1.1.0")
  expect_equal(dim(dplyr::reframe(rows, x = range(x), .by = g)), c(4, 2))
  expect_equal(dplyr::distinct(rows, g), data.frame(g = c("a", "b")))
})

test_that("a selection or a resample still counts the real rows, and lost weights are an error", {
  withr::local_seed(1)
  rows <- augment_graph(gss[1:50, ], gss_graph, size = 200)
  count <- function(x, ...) nobs(fit_augmented(x, lm, occ ~ educ, ...))
  expect_equal(count(rows[c("occ", "educ")]), 50)
  drawn <- resample_augmented(rows, 400)
  for (x in list(drawn, drawn[c("occ", "educ")], as.data.frame(drawn), resample_augmented(drawn))) {
    expect_equal(count(x), 50)
  }
  expect_equal(count(drawn[1:200, ], calibrate = FALSE), 25)
  rows$.weight <- NULL
  expect_error(count(rows), "lost their")
})

test_that("augmented rows never pass for real ones", {
  withr::local_seed(1)
  plain <- as.data.frame(rows)
  disguises <- list(
    rows, rows[-1, "x", drop = FALSE], plain, plain[-1, ], resample_augmented(rows),
    utils::read.csv(text = capture.output(utils::write.csv(rows))), clone_rows(real, 3)
  )
  if (rlang::is_installed("tibble")) disguises <- c(disguises, list(tibble::as_tibble(rows)))
  for (x in disguises) {
    expect_error(boot_augmented(x, identity, nrow), class = "causalaug_augmented_rows")
    expect_error(cv_augmented(x, identity, lm, x ~ 1, weights = ".weight"), "real rows only")
  }
  surveyed <- transform(real, .weight = c(0.3, 0.9, 0.55, 1.1, 0.7, 0.2))
  for (x in list(real, surveyed, rows[1:6, ])) expect_identical(check_not_augmented(x, NULL), x)
})

test_that("the rows can be written for Stata and SPSS", {
  expect_error(as.data.frame(rows, weight = "x"), "already have")
  skip_if_not_installed("haven")
  file <- withr::local_tempfile()
  haven::write_dta(as.data.frame(rows, weight = "weight"), file)
  expect_equal(haven::read_dta(file)$weight, rows$.weight, ignore_attr = TRUE)
  haven::write_sav(as.data.frame(rows, weight = "weight"), file)
  expect_equal(haven::read_sav(file)$weight, rows$.weight, ignore_attr = TRUE)
})

test_that("rows that were saved in the first format open whole", {
  saved <- readRDS(test_path("fixtures", "augmented-format-1.rds"))
  expect_output(print(saved), "20 real rows and 40 synthetic rows")
  expect_identical(real_row_index(saved[c(30, 4), ]), c(NA, 4L))
  expect_equal(sum(set_lambda(saved, 0.25)$.weight[1:20]), 15)
  expected <- coef(lm(occ ~ educ, saved, weights = .weight))
  expect_equal(coef(fit_augmented(saved[c("occ", "educ")], lm, occ ~ educ)), expected)
})

test_that("a fit to converted rows is the calibrated one, or is refused", {
  withr::local_seed(1)
  rows <- augment_graph(gss[1:50, ], gss_graph)
  slopes <- function(x, ...) coef(fit_augmented(x, lm, income ~ father_educ + siblings, ...))
  saved <- utils::read.csv(text = capture.output(utils::write.csv(rows)))
  drawn <- resample_augmented(rows)
  for (x in list(as.data.frame(rows), saved, saved[saved$educ > 9, ], drawn[1:200, ])) {
    expect_error(slopes(x), "which of these rows are real")
  }
  expect_equal(slopes(saved, calibrate = FALSE), slopes(rows, calibrate = FALSE))
  for (x in list(drawn, resample_augmented(drawn))) expect_equal(slopes(x), slopes(rows))
})
