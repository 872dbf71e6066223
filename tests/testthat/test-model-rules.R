made_by <- function(data, graph, ...) synthetic_rows(augment_graph(data, graph, lambda = 0.5, ...))

test_that("one column stays at most another", {
  withr::local_seed(1)
  data <- data.frame(x = rnorm(80), tries = sample(20, 80, TRUE), start = runif(80, 0, 10))
  data <- transform(data, hits = rbinom(80, tries, plogis(1 + x)), end = start + rexp(80))
  graph <- list(hits ~ x + tries, end ~ 1, start ~ 1)
  for (method in c("sample", "tree")) {
    made <- made_by(data, graph, method = method, threshold = 1e-7)
    expect_true(all(made$hits <= made$tries, made$start < made$end))
  }
  expect_output(print(augment_graph(data, graph)), "start < end.*hits <= tries")
  roles <- tidy(learn_causal_model(data, graph, certain = TRUE))$role
  expect_identical(roles, c("cause", "cause", "rule"))
})

test_that("a value stays fixed at a level, whichever is drawn first", {
  withr::local_seed(2)
  data <- data.frame(
    school = sample(8:20, 100, TRUE), job = sample(c("none", "farm", "desk"), 100, TRUE)
  )
  data$grade <- ifelse(data$job == "none", 3L, sample(6, 100, TRUE))
  for (graph in list(list(job ~ school, grade ~ job + school), list(grade ~ school, job ~ grade))) {
    made <- made_by(data, graph, size = 40000)
    expect_true(all(made$grade[made$job == "none"] == 3))
    expect_equal(mean(made$job == "none"), mean(data$job == "none"), tolerance = 0.06)
  }
  expect_output(print(learn_causal_model(data, graph)), "grade is 3 when job is none")
})

test_that("dummies of one factor keep their shares, with or without the last", {
  withr::local_seed(3)
  level <- sample(5, 150, TRUE)
  dummies <- data.frame(diag(5)[level, ])
  for (kept in 4:5) {
    data <- cbind(dummies[seq_len(kept)], y = level + rnorm(150))
    made <- made_by(data, reformulate(names(dummies)[seq_len(kept)], "y"), size = 40000)
    expect_setequal(rowSums(made[seq_len(kept)]), (kept - 4):1)
    expect_lt(max(abs(colMeans(made[seq_len(kept)]) - colMeans(data[seq_len(kept)]))), 0.012)
  }
})

test_that("categories stay nested when the wider one is their cause", {
  withr::local_seed(4)
  data <- data.frame(town = sample(letters[1:12], 90, TRUE), x = rnorm(90))
  data$region <- c("west", "east", "south")[match(data$town, letters) %% 3 + 1]
  made <- made_by(data, town ~ region + x)
  expect_setequal(paste(made$town, made$region), paste(data$town, data$region))
  expect_output(print(learn_causal_model(data, town ~ region + x)), "town is nested in region")
})

test_that("unrelated columns rarely yield a constraint", {
  withr::local_seed(5)
  found <- replicate(200, {
    length(find_constraints(prepare_table(random_mixed_frame(sample(10:100, 1), 8)), integer()))
  })
  expect_lte(mean(found > 0), 0.03)
})

test_that("declared rules hold, and are checked against the real rows", {
  withr::local_seed(6)
  data <- data.frame(work = runif(60, 0, 12), rest = runif(60, 0, 12), x = rnorm(60))
  data <- data[data$work + data$rest <= 14, ]
  day <- 14
  graph <- no_edges(names(data))
  for (method in c("sample", "tree")) {
    made <- made_by(data, graph, rules = ~ work + rest <= day, method = method)
    expect_lte(max(made$work + made$rest), 14)
  }
  model <- learn_causal_model(data, graph, rules = list(~ work + rest <= day, ~ x < 9))
  expect_identical(model$rules[[1]], quote(work + rest <= 14))
  expect_identical(model$nodes$rest$pillow, "work")
  expect_identical(nrow(simulate(model, 3000)), 3000L)
  expect_error(made_by(data, graph, rules = ~ work < 1), "real rows break the rule `work < 1`")
  expect_error(made_by(data, graph, rules = ~ wrok < 1), "`wrok`.*`work`")
  expect_error(made_by(data, graph, rules = ~ work + 1), "TRUE or FALSE")
  expect_error(made_by(data, graph, rules = "work < 1"), "`rules` must be a formula")
  data$wave <- sin(50 * data$x)
  expect_error(made_by(data, wave ~ x, rules = ~ wave == sin(50 * x)), "Too few")
})

test_that("a table of counts stands for its total", {
  counted <- as.data.frame(UCBAdmissions)
  graph <- list(Dept ~ Gender, Admit ~ Gender + Dept)
  rows <- augment_graph(counted, graph, counts = "Freq")
  expect_equal(sum(rows$.weight), 4526)
  expect_equal(table(real_rows(rows)[1:3]), UCBAdmissions)
  expect_identical(learn_causal_model(counted, graph, counts = "Freq")$n, 4526L)
  expect_error(augment_graph(transform(counted, Freq = Freq / 2), graph, counts = "Freq"), "whole")
  expect_error(augment_graph(transform(counted, Freq = 1e9), graph, counts = "Freq"), "limit")
})
