panel <- withr::with_seed(1, simulate_panel(domains = 10, rows = 20))
attr(panel, "components") <- NULL

transfer <- function(data, ..., target = data[1:6, ]) {
  withr::local_seed(2)
  augment_transfer(target, quick_mechanism(data, ...), size = 200)
}

numbers <- function(rows) lapply(unname(as.list(rows)[-1]), as.double)

clean <- transfer(panel)

test_that("dates, times, counts and one-column matrices keep their class", {
  data <- withr::with_seed(3, transform(panel,
    a = as.Date("2020-01-01") + round(100 * a), b = as.integer(pmax(round(4 * b), 0)),
    c = as.POSIXct("2020-01-01", tz = "Asia/Tokyo") + 1e4 * c
  ))
  data$d <- withr::with_seed(4, scale(rnorm(200)))
  data$site <- factor(data$site, c("unused", unique(data$site)))
  attr(data$b, "label") <- "Visits"
  target <- data[1:6, ]
  attr(target$b, "label") <- "Visits"
  rows <- suppressMessages(transfer(data, target = target))
  expect_identical(lapply(rows, class)[1:5], lapply(data, class))
  expect_identical(levels(rows$site), levels(data$site))
  expect_identical(c(attr(rows$b, "label"), attr(rows$c, "tzone")), c("Visits", "Asia/Tokyo"))
  expect_true(min(rows$b) >= 0 && all(unclass(rows$a) %% 1 == 0))
})

test_that("a target's column may be constant, two-valued or whole by chance", {
  rows <- transfer(panel, target = transform(panel[1:6, ], a = 1, b = c(0, 2)))
  expect_gt(min(sapply(as.list(rows)[2:3], function(x) length(unique(x)))), 100)
  expect_equal(mean(rows$a), 1, tolerance = 0.3)
})

test_that("a column of mostly zeros works", {
  data <- transform(panel, a = pmax(a - quantile(a, 0.8), 0))
  expect_true(all(is.finite(as.matrix(transfer(data)[-1]))))
})

test_that("awkward names are kept exactly", {
  data <- setNames(panel, c("site", "my {x}", "weights", "\u00e9t\u00e9"))
  expect_named(transfer(data), c(names(data), ".weight"))
  expect_identical(numbers(transfer(data)), numbers(clean))
  squared <- cbind(data, y = data[[2]]^2)
  expect_error(transfer(squared, epochs = 2), "derived from `my {x}`", fixed = TRUE)
  expect_error(transfer(cbind(data, `{z}` = 1)), "`{z}` is constant", fixed = TRUE)
})

test_that("the domain may be numbers, a factor or dates, in any row order", {
  index <- match(panel$site, unique(panel$site))
  for (site in list(100 - index, factor(panel$site), as.Date("2001-01-01") + index)) {
    expect_identical(numbers(transfer(replace(panel, "site", list(site)))), numbers(clean))
  }
  mixed <- panel[order(rep(1:20, 10)), ]
  expect_equal(numbers(transfer(mixed, target = panel[1:6, ])), numbers(clean))
})

test_that("missing values are refused, or their rows dropped", {
  holes <- rbind(panel, data.frame(site = c("site2", NA), a = c(NA, 1), b = 0, c = 0))
  expect_error(transfer(holes), "missing values")
  expect_equal(suppressMessages(transfer(holes, na_action = "drop")), clean)
  mechanism <- quick_mechanism(panel)
  target <- transform(panel[1:6, ], b = replace(b, 2, NA))
  expect_message(rows <- augment_transfer(target, mechanism, na_action = "drop"), "Left out 1 row")
  expect_equal(sum(rows$.weight), 5)
})

test_that("lists, wide matrices and an undeclared .weight are refused by name", {
  expect_error(transfer(replace(panel, "a", list(as.list(panel$a)))), "`a` is a list")
  expect_error(transfer(replace(panel, "a", list(cbind(panel$a, 1)))), "`a` is a matrix")
  expect_error(transfer(cbind(panel, .weight = 1)), "already has a column `.weight`")
  weighted <- cbind(panel, .weight = 2)
  withr::local_seed(2)
  mechanism <- quick_mechanism(weighted, weights = ".weight")
  expect_equal(augment_transfer(weighted[1:6, ], mechanism, 200, weights = ".weight"), clean)
})

test_that("tibbles, grouped frames and data.tables work, and are not changed", {
  skip_if_not_installed("dplyr")
  skip_if_not_installed("data.table")
  for (data in list(dplyr::group_by(panel, site), data.table::as.data.table(panel))) {
    before <- serialize(data, NULL)
    expect_identical(transfer(data), clean)
    expect_identical(serialize(data, NULL), before)
  }
})

test_that("a pdata.frame's index gives the domain, and its time is no variable", {
  skip_if_not_installed("plm")
  data <- transform(panel, site = factor(site, unique(site)), year = 2001:2020)
  for (drop in c(FALSE, TRUE)) {
    indexed <- plm::pdata.frame(data, c("site", "year"), drop.index = drop)
    withr::local_seed(2)
    mechanism <- learn_mechanism(indexed, time = FALSE, ensemble = 2, threads = 1)
    expect_identical(mechanism$columns, c("a", "b", "c"))
    expect_silent(rows <- augment_transfer(indexed[1:6, ], mechanism, size = 200))
    expect_equal(as.double(rows$b), clean$b)
    expect_error(augment_transfer(indexed[19:22, ], mechanism), "more than one domain")
  }
})

test_that("SPSS and Stata files keep their labels, and missing codes count as missing", {
  skip_if_not_installed("haven")
  data <- panel
  data$a <- haven::labelled(data$a, c(Refused = 99), label = "Score")
  file <- withr::local_tempfile()
  haven::write_dta(data, file)
  rows <- transfer(haven::read_dta(file))
  expect_s3_class(rows$a, "haven_labelled")
  expect_identical(attr(rows$a, "label"), "Score")
  expect_equal(numbers(rows), numbers(clean))

  data$a <- haven::labelled_spss(replace(panel$a, 30, 99), c(Refused = 99), na_values = 99)
  haven::write_sav(data, file)
  expect_error(transfer(haven::read_sav(file, user_na = TRUE)), "NA.*`a` \\(1\\)")

  data$a <- haven::labelled(findInterval(panel$a, -1:1) + 1, c(A = 1, B = 2, C = 3, D = 4))
  expect_error(transfer(data, epochs = 2), "`a` is not numeric but discrete")
  expect_s3_class(transfer(data, types = c(a = "numeric"))$a, "haven_labelled")
})

test_that("the empty column that a trailing comma leaves is left out", {
  expect_message(rows <- transfer(cbind(panel, X = NA), target = panel[1:6, ]), "empty column")
  expect_identical(numbers(rows), numbers(clean))
})
