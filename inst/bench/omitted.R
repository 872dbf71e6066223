# What does a wrongly omitted arrow cost?
#
#   Rscript inst/bench/omitted.R [--samples=500] [--boots=50]
#
# The graph says t -> m -> y, and the truth adds t -> y, whose size is in standard errors of its own
# estimate. The model is y ~ t + m on 200 rows. Size 0 is the right graph, where `certain` shows
# the gain that weighing gives up.

library(causalaug)
source("inst/bench/common.R")
options(causalaug.threads = 1L, cli.progress_show_after = Inf)
n <- 200L

one_sample <- function(k, size, boots) {
  set.seed(k)
  truth <- size * sqrt(2 / n)
  data <- data.frame(t = stats::rnorm(n))
  data$m <- data$t + stats::rnorm(n)
  data$y <- truth * data$t + 0.5 * data$m + stats::rnorm(n)
  augment <- function(x, ...) augment_graph(x, list(m ~ t, y ~ m), size = 1L, ...)
  fit <- function(rows) fit_augmented(rows, stats::lm, y ~ t + m)
  covers <- function(x) prod(stats::confint(x)["t", ] - truth) <= 0
  fits <- lapply(list(data, augment(data), augment(data, certain = TRUE)), fit)
  c(
    (vapply(fits, function(x) stats::coef(x)[["t"]], 0) - truth)^2, covers(fits[[2L]]),
    if (k <= boots) covers(boot_augmented(fits[[2L]], times = 99L)) else NA
  )
}

results <- do.call(rbind, lapply(c(0, 1, 2, 3, 4, 5, 6), function(size) {
  samples <- seq_len(as.integer(bench_option("samples", 500L)))
  runs <- sapply(samples, one_sample, size, as.integer(bench_option("boots", 50L)))
  means <- rowMeans(runs, na.rm = TRUE)
  data.frame(
    size = size, rmse_ratio = sqrt(means[[2L]] / means[[1L]]),
    rmse_ratio_if_certain = sqrt(means[[3L]] / means[[1L]]), own_coverage = means[[4L]],
    boot_coverage = means[[5L]]
  )
}))
print(write_result(results, "omitted"))
