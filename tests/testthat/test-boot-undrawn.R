# A bootstrap of calibrated fits draws no synthetic rows, and must not show it.

people <- withr::with_seed(1, {
  data <- data.frame(x = rnorm(80), g = factor(sample(3, 80, TRUE)), w = runif(80, 1, 2))
  data$m <- data$x + rnorm(80)
  transform(data, y = m + (g == 2) + 0.25 * x + rnorm(80))
})
augment <- function(data) augment_graph(data, list(m ~ x, y ~ m + g), weights = "w")
regress <- function(rows) fit_augmented(rows, lm, y ~ x * g)

# The replicates, and how often synthetic rows were drawn.
counted_boot <- function(augment, statistic, ...) {
  draws <- 0
  count <- function() draws <<- draws + 1
  suppressMessages(trace("draw_rows", bquote(.(count)()), print = FALSE, where = augment_graph))
  withr::defer(suppressMessages(untrace("draw_rows", where = augment_graph)))
  boot <- withr::with_seed(2, boot_augmented(people, augment, statistic, times = 30, ...))
  list(replicates = boot$replicates, draws = draws)
}

# The same samples, augmented in full.
by_hand <- function(augment, statistic) {
  withr::local_seed(2)
  augment(people)
  t(sapply(sample.int(.Machine$integer.max, 30), function(seed) {
    set.seed(seed)
    rows <- sample.int(80, replace = TRUE)
    coef(statistic(augment(mark_copies(people[rows, ], rows))))
  }))
}

test_that("replicates without draws are those with them", {
  logit <- function(rows) fit_augmented(rows, glm, I(y > 0) ~ x, family = quasibinomial)
  for (statistic in c(regress, logit)) {
    quick <- counted_boot(augment, statistic)
    expect_identical(quick$draws, 1)
    expect_equal(quick$replicates, by_hand(augment, statistic), tolerance = 1e-6)
  }
})

test_that("whatever needs the synthetic rows gets them", {
  statistics <- list(
    function(rows) lm(y ~ x, rows, weights = .weight),
    function(rows) fit_augmented(rows, lm, y ~ x, calibrate = FALSE),
    function(rows) c(coef(regress(rows)), rows = nrow(rows)),
    function(rows) regress(transform(rows, y = 2 * y))
  )
  for (statistic in statistics) expect_identical(counted_boot(augment, statistic)$draws, 31)
})

test_that("a sample or a graph that changes is augmented afresh", {
  centred <- function(data) augment(transform(data, y = y - mean(y)))
  expect_identical(counted_boot(centred, regress)$draws, 31)
  chosen <- function(data) {
    graph <- if (mean(data$x) > mean(people$x)) list(m ~ x, y ~ m + g + x) else y ~ m + g + x
    augment_graph(data, graph, weights = "w")
  }
  quick <- counted_boot(chosen, regress)
  expect_true(quick$draws > 1 && quick$draws < 31)
  expect_equal(quick$replicates, by_hand(chosen, regress), tolerance = 1e-6)
})
