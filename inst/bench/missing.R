# Coefficients, imputed cells and time beside mice, and the coverage of boot_augmented().
#
#   Rscript inst/bench/missing.R [--part=accuracy|coverage|mice] [--set=reported|tuning]
#     [--designs=a,b] [--samples=100] [--times=39] [--cache=folder]
#
# Each design's results are kept in the cache folder, so a run can be split by design. The reported
# results give each design's --samples.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("missing-designs.R"))

set <- bench_option("set", "reported")
part <- bench_option("part", "accuracy")
samples <- as.integer(bench_option("samples", "100"))
designs <- if (set == "tuning") tuning_designs() else reported_designs()
chosen <- strsplit(bench_option("designs", paste(names(designs), collapse = ",")), ",")[[1L]]

cached <- function(label, value) {
  path <- file.path(bench_option("cache", tempdir()), paste0(set, "-", label, ".rds"))
  if (!file.exists(path)) saveRDS(value, path)
  readRDS(path)
}

slopes <- function(design, data) {
  stats::coef(stats::glm(design$formula, design$family, data))[-1L]
}

truth_of <- function(design) {
  withr::with_seed(0, slopes(design, design$make(3e5)))
}

draw_sample <- function(design, seed) {
  set.seed(seed)
  whole <- design$make(design$n)
  list(whole = whole, data = design$remove(whole))
}

augment <- function(design, data, ...) {
  augment_graph(data, design$graph, na_action = "available", threads = 1L, ...)
}

our_slopes <- function(design, rows) {
  stats::coef(fit_augmented(rows, stats::glm, design$formula, family = design$family))[-1L]
}

# The mean squared error of the missing numbers' mean imputations, in their columns' variances.
cell_error <- function(sample, means) {
  numeric <- vapply(sample$whole, is.numeric, NA)
  truth <- as.matrix(sample$whole[numeric])
  errors <- scale(means - truth, FALSE, apply(truth, 2L, stats::sd))
  mean(errors[is.na(sample$data[numeric])]^2)
}

run_mice <- function(design, seed) {
  sample <- draw_sample(design, seed)
  seconds <- cpu_seconds(imputed <- mice::mice(sample$data, m = 20L, printFlag = FALSE))
  tables <- mice::complete(imputed, "all")
  means <- Reduce(`+`, lapply(tables, function(x) as.matrix(Filter(is.numeric, x)))) / 20
  estimates <- rowMeans(do.call(cbind, lapply(tables, slopes, design = design)))
  c(seconds = seconds, cells = cell_error(sample, means), estimates)
}

run_ours <- function(design, seed) {
  sample <- draw_sample(design, seed)
  seconds <- cpu_seconds(rows <- augment(design, sample$data))
  # A person's completions are adjacent, and their weights add up to one person's.
  real <- as.data.frame(rows)[seq_len(nrow(rows) - summary(rows)$n_synthetic), ]
  share <- real$.weight * design$n / sum(real$.weight)
  numbers <- as.matrix(Filter(is.numeric, real[names(sample$data)]))
  means <- rowsum(numbers * share, ceiling(cumsum(share) - 1e-6))
  c(seconds = seconds, cells = cell_error(sample, means), our_slopes(design, rows))
}

over_samples <- function(run, design) {
  t(sapply(seq_len(samples), function(seed) run(design, seed)))
}

mice_results <- function(name) {
  cached(paste("mice", name, samples, sep = "-"), over_samples(run_mice, designs[[name]]))
}

# Errors are in units of mice's RMSE for each slope. Biases are the largest among the slopes, in
# standard deviations of mice's estimate, and have a standard error of about 1 / sqrt(samples).
compare <- function(name) {
  design <- designs[[name]]
  runs <- list(ours = over_samples(run_ours, design), mice = mice_results(name))
  truth <- truth_of(design)
  errors <- lapply(runs, function(x) sweep(x[, -(1:2), drop = FALSE], 2L, truth))
  losses <- lapply(errors, function(x) drop(x^2 %*% (1 / colMeans(errors$mice^2))) / ncol(x))
  ratio <- mean(losses$ours)
  bias <- function(x) max(abs(colMeans(x)) / apply(errors$mice, 2L, stats::sd))
  data.frame(
    design = name, graph_informs = design$informs, samples = samples, rmse_ratio = sqrt(ratio),
    rmse_ratio_se = stats::sd(losses$ours - ratio * losses$mice) / sqrt(4 * ratio * samples),
    bias = bias(errors$ours), mice_bias = bias(errors$mice),
    cell_rmse_ratio = sqrt(mean(runs$ours[, "cells"]) / mean(runs$mice[, "cells"])),
    seconds = mean(runs$ours[, "seconds"]), mice_seconds = mean(runs$mice[, "seconds"])
  )
}

cover <- function(name) {
  design <- designs[[name]]
  truth <- truth_of(design)
  times <- as.integer(bench_option("times", "39"))
  covered <- over_samples(design = design, function(design, seed) {
    boot <- boot_augmented(
      draw_sample(design, seed)$data, function(data) augment(design, data, size = 10L),
      function(rows) our_slopes(design, rows),
      times = times
    )
    limits <- stats::confint(boot)
    limits[, 1L] <= truth & truth <= limits[, 2L]
  })
  data.frame(design = name, samples = samples, times = times, coverage = mean(covered))
}

if (part == "mice") {
  for (name in chosen) mice_results(name)
} else {
  measure <- if (part == "accuracy") compare else cover
  result <- do.call(rbind, lapply(chosen, function(name) {
    if (set == "tuning") measure(name) else cached(paste(part, name, sep = "-"), measure(name))
  }))
  print(result, digits = 3L)
  if (set == "reported") write_result(result, paste0("missing-", part))
}
