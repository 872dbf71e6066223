augment_all <- function(data, ...) {
  augment_graph(data, chain_graph(setdiff(names(data), list(...)$weights)), size = 200, ...)
}

survey_columns <- function(n = 40) {
  withr::local_seed(1)
  data.frame(
    score = structure(rnorm(n), label = "Test score"),
    region = factor(sample(c("west", "east", "mid"), n, TRUE), c("west", "none", "east", "mid")),
    grade = factor(sample(3, n, TRUE), 3:1, c("high", "mid", "low"), ordered = TRUE),
    job = sample(c("clerk", "nurse", "smith"), n, TRUE), voted = runif(n) < 0.5,
    day = as.Date("2021-03-01") + sample(300, n),
    time = as.POSIXct("2021-03-01", tz = "Asia/Tokyo") + sample(1e6, n),
    wait = as.difftime(runif(n), units = "hours"), same = 7L
  )
}

test_that("classes, levels, labels and time zones come back", {
  data <- survey_columns()
  for (method in c("sample", "tree")) {
    rows <- augment_all(data, method = method)
    expect_identical(lapply(as.list(rows)[names(data)], attributes), lapply(data, attributes))
    expect_identical(lapply(as.list(rows)[names(data)], typeof), lapply(data, typeof))
    expect_true(all(rows$region %in% data$region, rows$job %in% data$job, rows$same == 7L))
    expect_equal(unclass(rows$day), round(unclass(rows$day)))
  }
})

test_that("types are inferred, printed and can be overridden", {
  withr::local_seed(2)
  data <- data.frame(x = rnorm(30), code = rep(c(1, 5, 9), 10), dummy = rbinom(30, 1, 0.5))
  types <- function(rows) summary(rows)$columns$type
  expect_equal(types(augment_all(data)), c("numeric", "count", "binary"))
  expect_output(print(augment_all(data, types = c(code = "categorical"))), "code +categorical")
  freed <- augment_all(data, types = c(code = "numeric"))
  expect_false(all(freed$code == round(freed$code)))
  expect_error(augment_all(data, types = c(x = "count")), "`x`.*fractional")
  expect_error(augment_all(data, types = c(code = "binary")), "`code`.*more than two")
  expect_error(augment_all(data, types = c(cod = "count")), "`cod`.*`code`")
  expect_error(augment_all(data, types = "count"), "named")
})

test_that("SPSS and Stata files keep their labels, and declared codes are missing", {
  skip_if_not_installed("haven")
  withr::local_seed(3)
  parties <- c(left = 1, centre = 2, right = 7)
  data <- data.frame(x = rnorm(40))
  data$party <- haven::labelled(sample(unname(parties), 40, TRUE), parties, label = "Vote")
  data$age <- haven::labelled(as.double(sample(18:89, 40)), c("89 or older" = 89))
  path <- withr::local_tempfile()
  haven::write_dta(data, path)
  stata <- haven::read_dta(path)
  rows <- augment_all(stata)
  expect_identical(lapply(as.list(rows)[names(stata)], attributes), lapply(stata, attributes))
  expect_equal(summary(rows)$columns$type, c("numeric", "categorical", "count"))

  data$age <- haven::labelled_spss(c(98, 99, -1, 21:57), na_values = -1, na_range = c(98, 99))
  haven::write_sav(data, path)
  spss <- haven::read_sav(path, user_na = TRUE)
  expect_error(augment_all(spss), "`age` \\(3\\)")
  expect_message(rows <- augment_all(spss, na_action = "drop"), "3 rows")
  expect_equal(range(unclass(rows$age)), c(21, 57))
})

test_that("missing codes count without haven's methods", {
  x <- structure(c(1:9, 99), na_values = 99, class = "unknown_to_r")
  expect_error(prepare_table(new_frame(list(x = x))), "`x` \\(1\\)")
})

test_that("missing values are refused, dropped or used", {
  withr::local_seed(4)
  x <- rnorm(600)
  # y is missing where x is large, so complete rows alone would understate both means.
  data <- data.frame(x, y = ifelse(x > 0 & runif(600) < 0.8, NA, x + rnorm(600)))
  expect_error(augment_all(data), sprintf("`y` \\(%d\\)", sum(is.na(data$y))))
  expect_message(dropped <- augment_all(data, na_action = "drop"), "missing values")
  expect_equal(sum(dropped$.weight), sum(!is.na(data$y)))
  used <- synthetic_rows(augment_graph(data, y ~ x, na_action = "available"))
  expect_lt(max(abs(colMeans(used[1:2]))), 0.2)
  expect_lt(mean(dropped$x), -0.4)
  expect_error(augment_all(transform(data, y = NA), na_action = "drop"), "`y` is empty")
  expect_error(augment_all(data.frame(a = c("p", "q", "", " ", "p"))), "`a` \\(2\\)")
})

test_that("a column of 80% zeros works in both methods", {
  withr::local_seed(5)
  data <- data.frame(x = c(rep(0, 40), rexp(10)), y = rnorm(50))
  for (method in c("sample", "tree")) {
    rows <- augment_all(data, method = method)
    expect_equal(weighted.mean(rows$x == 0, rows$.weight), 0.8)
  }
})

test_that("other kinds of data frame give the same rows and are not changed", {
  skip_if_not_installed("dplyr")
  skip_if_not_installed("data.table")
  skip_if_not_installed("plm")
  graph <- list(lgaspcar ~ lincomep + country, lincomep ~ country)
  rows <- function(data) suppressMessages(withr::with_seed(1, augment_graph(data, graph)))
  kinds <- list(
    dplyr::as_tibble(gasoline), dplyr::group_by(gasoline, country),
    data.table::as.data.table(gasoline), plm::pdata.frame(gasoline, c("country", "year"))
  )
  for (data in kinds) {
    before <- serialize(data, NULL)
    expect_identical(rows(data), rows(gasoline))
    expect_identical(serialize(data, NULL), before)
  }
})

test_that("a scaled column works, and wider or nested columns are refused by name", {
  data <- gss[1:40, c("educ", "occ")]
  data$educ <- scale(data$educ)
  fit <- lm(occ ~ educ, augment_all(data), weights = .weight)
  expect_length(predict(fit, data), 40)
  data$pair <- cbind(1:40, 2)
  expect_error(augment_all(data), "`pair` is a matrix")
  data$pair <- as.list(1:40)
  expect_error(augment_all(data), "`pair` is a list")
  data$pair <- complex(40)
  expect_error(augment_all(data), "`pair` has type complex")
})

test_that("awkward names are kept exactly", {
  data <- setNames(gss[1:30, ], c("my var", "\u00e2ge", "y", "w", "weights", "{x}`"))
  expect_named(augment_all(data), c(names(data), ".weight"))
  data[1, 6] <- NA
  expect_error(augment_all(data), "{x}`", fixed = TRUE)
  expect_error(prepare_table(setNames(gss[1:2], c("a", "a"))), "more than one column named `a`")
})

test_that("columns outside the graph are left out with a message", {
  data <- cbind(gss[1:30, ], id = 1:30, notes = NA)
  expect_message(rows <- augment_graph(data, gss_graph), "`id`, `notes`")
  expect_named(rows, c(names(gss), ".weight"))
})

test_that("survey weights enter the real rows, the donors and the models", {
  withr::local_seed(6)
  x <- rnorm(2000)
  heavy <- rep(c(TRUE, FALSE), 1000)
  data <- data.frame(x = x + heavy, y = ifelse(heavy, x, -x) + rnorm(2000), w = 1 + 8 * heavy)
  rows <- augment_graph(data, y ~ x, weights = "w", lambda = 0.5)
  expect_named(rows, c("x", "y", ".weight"))
  expect_equal(real_rows(rows)$.weight, data$w / 10)
  made <- synthetic_rows(rows)
  expect_equal(mean(made$x), weighted.mean(data$x, data$w), tolerance = 0.02)
  expect_equal(coef(lm(y ~ x, made)), coef(lm(y ~ x, data, weights = w)), tolerance = 0.1)

  names(data)[[3]] <- ".weight"
  expect_error(augment_graph(data, y ~ x), "already has a column `.weight`")
  expect_equal(sum(augment_graph(data, y ~ x, weights = ".weight")$.weight), 2000)
  expect_error(augment_graph(transform(data[1:2], w = -1), y ~ x, weights = "w"), "`w`.*negative")
})

test_that("numbers as text, ids and misspelt categories are refused by name", {
  withr::local_seed(7)
  refuse <- function(column, pattern) {
    expect_error(augment_all(data.frame(x = rnorm(60), bad = column)), paste0("`bad`.*", pattern))
  }
  refuse(sample(c("1,5", "2,25", "3"), 60, TRUE), "numbers as text")
  refuse(factor(sample(c("1,5", "2,25", "3"), 60, TRUE)), "numbers as text")
  refuse(c("n/a", sample(30, 59, TRUE)), "numbers as text")
  refuse(sprintf("P%03d", 1:60), "looks like an id")
  refuse(sample(c("male", "Male", "female"), 60, TRUE), "letter case")
  expect_error(augment_all(data.frame(x = rnorm(60), person_id = 1:60)), "`person_id`.*an id")
  years <- data.frame(x = rnorm(60), year = factor(rep(2001:2015, 4)))
  expect_s3_class(augment_all(years)$year, "factor")
})

test_that("a file with accents and empty rows reads as the clean one does", {
  skip_if_not(l10n_info()[["UTF-8"]])
  lines <- paste0(c(3, 1, 4, 1, 5, 9, 2, 6), c(",Z\u00fcrich", ",Gen\u00e8ve"))
  rows <- function(lines) {
    path <- withr::local_tempfile(lines = c("x,city", lines))
    withr::with_seed(1, augment_all(read.csv(path)))
  }
  expect_identical(rows(c(lines[1:3], ",", lines[4:8], ",")), rows(lines))
})

test_that("sizes past the limits are refused", {
  expect_error(prepare_table(as.data.frame(matrix(0, 2, 1001))), "limit of 1,000 columns")
  expect_error(prepare_table(new_frame(list(x = seq_len(2e7)))), "limit of 10,000,000 rows")
  expect_error(prepare_table(data.frame(x = paste0("c", rep(1:201, 5)))), "limit of 200 categories")
  expect_error(prepare_table(data.frame(x = c(1e200, 1, 2))), "`x`.*change its unit")
})
