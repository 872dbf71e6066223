pay_table <- function(n = 60) {
  withr::local_seed(1)
  data <- data.frame(region = sample(c("North", "South"), n, TRUE), school = sample(8:18, n, TRUE))
  data$pay <- 2500 * data$school + rnorm(n, 0, 5000)
  data
}

pay_graph <- list(school ~ region, pay ~ school)

# `values` are recycled to 60 rows.
check_values <- function(values, ...) {
  prepare_table(new_frame(list(bad = rep(values, length.out = 60))), ...)
}

expect_cause <- function(values, cause) {
  expect_error(check_values(values), paste0("`bad`.*", cause))
}

expect_accepted <- function(values, ...) {
  expect_identical(nrow(check_values(values, ...)$values), 60L)
}

test_that("labels that differ only in spacing, case or Unicode form are refused", {
  twins <- list(
    c("Qu\u00e9bec", "Que\u0301bec"), c("Qu\u00e9bec", "QU\u00c9BEC"), c("North", "North "),
    c("New York", "New  York"), c("New York", "New\u00a0York"), c("New York", "NewYork"),
    c("North", "North\u200b"), c("North", "\uff2eorth"), c("no", "No"), c("m", "M"),
    c("don't", "don\u2019t"), c("18-24", "18\u201324"), c("Mr", "Mr."), c("1 2", "1  2"),
    c("North", "<b>North</b>&nbsp;"), c("North", "**North**"), c("North", "\033[32mNorth\033[0m")
  )
  for (pair in twins) {
    for (as in list(identity, factor, ordered)) expect_cause(as(c(pair, "other")), "differ only")
    expect_accepted(c(pair, "other"), types = c(bad = "categorical"))
  }
  expect_error(check_values(twins[[1]]), "Que\\u{301}bec", fixed = TRUE)
  expect_accepted(c("*", "**", "***"))
  expect_accepted(c("AA", "Aa", "aa"))
  expect_accepted(c("a 1 12", "a 11 2", "resume", "r\u00e9sum\u00e9"))
})

test_that("dates and times held as text are named, however many there are", {
  formats <- c(
    "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%d%b%Y",
    "%Y-%m", "%b %Y", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%a, %d %b %Y", "%H:%M"
  )
  withr::local_locale(c(LC_TIME = "C"))
  times <- as.POSIXct("2023-01-05", tz = "UTC") + 2.8e6 * (1:60)
  for (format in formats) {
    for (count in c(4, 60)) expect_cause(format(times[1:count], format), "dates or times as text")
  }
  expect_cause(factor(format(times, "%F")), "dates or times as text")
  expect_accepted(factor(format(times[1:4], "%F")))
  expect_accepted(c("18-24", "25-34", "35-44", "45-54"))
})

test_that("numbers held as text are named, however they are dressed", {
  for (format in c("(%.2f)", "$%.2f", "%.1f \u20ac", "%.1f%%", "\u2212%.1f", "%.0f kg", "'%.0f")) {
    expect_cause(sprintf(format, 1:60 + 0.25), "numbers as text")
    expect_cause(sprintf(format, 1:12 + 0.25), "numbers as text")
  }
  expect_cause(c("1", "2", "3", "4"), "numbers as text")
  expect_cause(c("1", "2", "3", "."), 'numbers as text, such as "[.]"')
  expect_accepted(c("01", "02", "03"))
  expect_accepted(c("0", "1", "2", "3 or more"))
  expect_accepted(c("1st", "2nd", "3rd"))
})

test_that("a row of totals is refused wherever it is, and with or without a label", {
  data <- pay_table()
  total <- data.frame(region = "Total", school = sum(data$school), pay = sum(data$pay))
  refused <- function(data, row, graph = pay_graph) {
    expect_error(augment_graph(data, graph), paste0("Rows? ", row, ".* of totals"))
  }
  refused(rbind(data, total), 61)
  refused(rbind(total, data), 1)
  refused(rbind(data[1:9, ], transform(total, region = NA), data[-(1:9), ]), 10)
  refused(rbind(data, transform(total, region = "North", pay = signif(pay, 3))), 61)
  refused(rbind(data, total), 61, pay ~ 1)
  refused(rbind(data, data.frame(region = "TOTAL:", school = 13, pay = 3e4)), 61, pay ~ school)
  parts <- aggregate(cbind(school, pay) ~ region, data, sum)
  parts$region <- paste(parts$region, "total")
  refused(rbind(data[1:9, ], parts, data[-(1:9), ]), 10)
  refused(rbind(transform(data, pay = -pay), transform(total, region = "", pay = -pay)), 61)

  data$region <- rep(c("Partial", "Total"), 30)
  expect_identical(nrow(prepare_table(data)$values), 60L)
  expect_accepted(c(rep(0, 55), 1, 1, 1, 1, 4))
})

test_that("a likely missing code is refused, and a value that belongs is not", {
  pay <- pay_table()$pay
  coded <- list(
    c(rep(-8, 8), pay[1:52]), c(-9, pay[-1]), c(999999, pay[-1]), c(-1, -1, -1, 0, pay[1:56]),
    c(99, 18:36), c(1:5, 9), c(1:5, 98, 99), c(0, 1, 9), c(-9, -8, -2, -1, 0:10), c(-1, 1:5),
    c(999.9, pay[-1] / 1000), c(-99, scale(pay)[-1])
  )
  for (values in coded) {
    expect_cause(values, "code for a")
    expect_accepted(values, types = c(bad = "numeric"))
  }
  expect_error(check_values(c(1:5, 98, 99)), "98 and 99 in 16 rows")
  real <- list(
    -1:1, c(-1, 1), c(-2, -1, 1, 2), -9:9, 40:99, 0:9, c(1, 2, 4, 8), c(-5, 0, 5, 10),
    c(-1, 0, 2, 4), c(rep(0:3, c(30, 20, 8, 1)), 9), c(rep(0, 20), pay[1:40])
  )
  for (values in real) expect_accepted(values)
  for (word in c("N/A", "NA", ".", "?", "-99")) expect_cause(c("yes", "no", word), "code for a")
  expect_accepted(c("NA", "ZA", "BW"))
  expect_accepted(c("+", "-"))
})

test_that("a class that cannot be restored is refused by name", {
  paired <- structure(1:60 + 0.5, error = 60:1, class = "measurement")
  expect_error(prepare_table(new_frame(list(x = paired))), "`x` has class <measurement>")
  data <- pay_table()
  data$school <- asS4(structure(data$school + 0, minute = 1, class = "minutes"))
  expect_error(augment_graph(data, pay_graph), "`school` has class <minutes>")
  indexed <- structure(1:60 + 0.5, index = 1:60, class = "zoo")
  expect_identical(prepare_table(new_frame(list(bad = indexed))), check_values(1:60 + 0.5))
})

test_that("every function that takes a table makes the same check", {
  data <- transform(gasoline[names(gasoline) != "year"], country = as.character(country))
  mechanism <- learn_mechanism(data, "country", ensemble = 1, epochs = 1)
  data$lrpmg[1:3] <- -999
  expect_error(learn_mechanism(data, "country"), "code for a")
  expect_error(check_mechanism(mechanism, data), "code for a")
  expect_error(augment_transfer(data[1:19, ], mechanism), "code for a")
  expect_error(discover_lingam(data[-1]), "code for a")
  expect_error(check_graph(data = data, graph = lgaspcar ~ lrpmg + lincomep), "code for a")
})

test_that("a domain column is checked, and empty rows are skipped", {
  panel <- transform(gasoline[names(gasoline) != "year"], country = as.character(country))
  learn <- function(data) {
    withr::with_seed(1, learn_mechanism(data, "country", ensemble = 1, epochs = 1))
  }
  relabel <- function(label) transform(panel, country = replace(country, 1:4, label))
  for (label in c("AUSTRIA ", "Austria")) expect_error(learn(relabel(label)), "differ only")
  expect_error(learn(relabel("n/a")), "code for a")
  expect_error(learn(relabel("")), "missing values")
  totals <- aggregate(panel[-1], gasoline["year"], sum)[-1]
  expect_error(learn(rbind(panel, cbind(country = "Total", totals))), "rows of totals")
  unnamed <- data.frame(country = NA, t(colSums(panel[-1])))
  expect_error(learn(rbind(panel, unnamed)), "row of totals")
  padded <- panel
  padded[nrow(panel) + 1:2, ] <- NA
  expect_identical(to_components(learn(padded), panel), to_components(learn(panel), panel))
})

test_that("periods must have an order, and groups need none", {
  key <- function(x, ...) read_key(data.frame(key = x), "key", NULL, ...)
  for (text in list(c("9", "10", "11"), c("1/2/2020", "1/3/2020", "1/1/2021"))) {
    expect_identical(key(text), text)
    expect_error(key(text, ordered = TRUE), "as text")
  }
  expect_identical(key(c(1:5, 99, 99)), c(1:5, 99, 99))
  expect_error(key(c(1:5, -99, -99)), "code for a")
  expect_error(key(c(2001:2005, 9999), ordered = TRUE), "code for a")
})

test_that("a resample is not refused for what chance made of it", {
  data <- data.frame(age = c(60:99, 99, 99), kids = rep(c("0", "1", "2", "3+"), length.out = 42))
  expect_identical(nrow(prepare_table(data)$values), 42L)
  rows <- c(1:3, 5:7, 41, 42)
  expect_error(prepare_table(data[rows, "age", drop = FALSE]), "code for a")
  expect_identical(prepare_table(mark_copies(data[rows, ], rows))$values[, "age"], data$age[rows])
  in_fold <- function() {
    local_fold()
    prepare_table(data[rows, ])
  }
  expect_identical(in_fold()$values[, "age"], data$age[rows])
  expect_error(prepare_table(data[rows, ]), "code for a")
})
