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
  expect_cause(c(-9, 1:3, Inf), "infinite")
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
  data$lrpmg[1:3] <- -999
  expect_error(learn_mechanism(data, "country"), "code for a")
  expect_error(discover_lingam(data[-1]), "code for a")
  expect_error(check_graph(data = data, graph = lgaspcar ~ lrpmg + lincomep), "code for a")
})

test_that("nothing is guessed about new rows", {
  withr::local_seed(1)
  data <- gasoline[names(gasoline) != "year"]
  mechanism <- learn_mechanism(data, "country", ensemble = 1, epochs = 1)
  model <- learn_causal_model(data[-1], lgaspcar ~ .)
  coded <- transform(data[1:19, -1], lrpmg = replace(lrpmg, 1:3, -999))
  for (new in list(coded, rbind(data[1:19, -1], colSums(data[1:19, -1])))) {
    expect_no_condition(predict(model, new, "lgaspcar"))
    expect_no_condition(prepare_table(new, known = mechanism$blueprint))
    expect_no_error(augment_transfer(new, mechanism, size = 10))
  }
})

test_that("what chance could explain is not refused", {
  withr::local_seed(1)
  by_chance <- list(
    c(11, 2, 127, 17, 55, 42), c(rep(0:3, c(12, 8, 5, 4)), 8, 8, 8), c(12, 18, 25, 31, 34, 97),
    c(-3, round(rlnorm(199, 2.5, 0.5) + 1, 2)), c(99, 99, 98, 91:80), c(-1, -1, runif(8)),
    rep(c(1:6, 8:9), c(3, 6, 2, 1, 1, 5, 6, 6))
  )
  for (x in by_chance) expect_no_error(suppressMessages(prepare_table(data.frame(x))))
  expect_message(prepare_table(data.frame(x = c(60:62, 64:66, 99, 99))), "Chance could explain")
  expect_no_error(suppressMessages(prepare_table(data.frame(x = c(20, 100, rep(20, 4)), y = 1:6))))
  # Columns in proportion repeat one coincidence.
  twice <- data.frame(x = by_chance[[1]], y = 2 * by_chance[[1]])
  expect_no_error(suppressMessages(prepare_table(twice)))
  refusals <- replicate(500, {
    counts <- data.frame(x = rpois(30, 1.5), y = rnbinom(30, 0.5, mu = 2))
    inherits(try(suppressMessages(prepare_table(counts)), silent = TRUE), "try-error")
  })
  expect_false(any(refusals))
})

test_that("a few rows from many groups are no ids", {
  withr::local_seed(1)
  read <- function(x) prepare_table(data.frame(x))
  expect_message(read(sample(state.name, 20)), "like an id", class = "causalaug_suspect_data")
  expect_error(read(sprintf("case %d", 12:1)), "like an id")
  expect_error(read(c(outer(letters, letters[1:4], paste0))), "like an id")
  expect_error(read(factor(state.name)[-(1:3)]), "like an id")
  # Three draws from four kinds differ in 4 * 3 * 2 of 64 ways, and are all alike in 4.
  expect_equal(exp(c(distinct_chance(3, 3, 4), distinct_chance(2, 3, 4))), c(24, 60) / 64)
})

test_that("the chance of an outlier is that of a tail of unknown scale", {
  # Rows lie 0.5 to 9.5 beyond the edge of the tail. Integrate over an exponential's rate.
  given_rate <- function(rate) 11 * dexp(29.5, rate) * dgamma(rate, 10, 50)
  chance <- outlier_chance(-20, 1L, 0:30, rep(1L, 31))
  expect_equal(exp(chance), integrate(given_rate, 0, Inf)$value, tolerance = 1e-3)
  expect_equal(vapply(list(c(3, 20), c(0.25, 1), pi), recorded_unit, 0), c(1, 0.01, pi * 1e-7))
})

test_that("empty and Surv columns get their true cause", {
  data <- cbind(pay_table(), u = NA, blank = "")
  for (action in c("fail", "drop", "available")) {
    expect_error(learn_causal_model(data, pay ~ u, na_action = action), '`u` is empty.*"u"')
  }
  expect_error(learn_causal_model(data, pay ~ blank), "`blank` is empty")
  expect_message(table <- prepare_table(data), "empty columns `u` and `blank`")
  expect_named(table$blueprint, names(pay_table()))
  skip_if_not_installed("survival")
  data$s <- survival::Surv(data$school, rep(0:1, 30))
  expect_error(learn_causal_model(data, s ~ pay), "`s` is a `Surv`")
  data[1, c("pay", "school")] <- NA
  expect_no_error(suppressMessages(learn_causal_model(data, pay ~ school, na_action = "drop")))
})

test_that("accented text from a plain file is fitted, in whatever encoding it was saved", {
  data <- transform(pay_table(), region = rep(c("Qu\u00e9bec", "Ontario"), 30))
  slopes <- function(data) {
    fit <- fit_augmented(augment_graph(data, pay_graph), lm, pay ~ region)
    unname(predict(fit, data))
  }
  for (encoding in c("UTF-8", "latin1")) {
    saved <- data
    saved$region <- iconv(data$region, "UTF-8", encoding)
    Encoding(saved$region) <- "unknown"
    expect_equal(slopes(saved), slopes(data))
  }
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
  data <- data.frame(age = c(20:99, rep(99, 8)), kids = rep(c("0", "1", "2", "3+"), 22))
  expect_identical(nrow(prepare_table(data)$values), 88L)
  rows <- setdiff(c(1:20, 81:88), 4 * 1:22)
  expect_error(prepare_table(data[rows, "age", drop = FALSE]), "code for a")
  expect_equal(prepare_table(mark_copies(data[rows, ], rows))$values[, "age"], data$age[rows])
  in_fold <- function() {
    local_fold()
    prepare_table(data[rows, ])
  }
  expect_equal(in_fold()$values[, "age"], data$age[rows])
  expect_error(prepare_table(data[rows, ]), "code for a")
})
