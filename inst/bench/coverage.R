# Coverage and width of 95% intervals for a target domain's slopes, on simulated panels.
# Run from the package root:
#   Rscript inst/bench/coverage.R [--runs=40] [--times=59] [--seed=0]

library(causalaug)
source(file.path("inst", "bench", "common.R"))

runs <- as.integer(bench_option("runs", 40L))
times <- as.integer(bench_option("times", 59L))
# The default type of interval was chosen with --seed=100000.
seed <- as.integer(bench_option("seed", 0L))

slopes <- function(rows) coef(fit_augmented(rows, lm, y ~ .))[-1L]

interval_rows <- function(method, limits, estimate, truth) {
  terms <- names(truth)
  data.frame(
    method,
    term = terms, truth, error = estimate[terms] - truth,
    covered = limits[terms, 1L] <= truth & truth <= limits[terms, 2L],
    width = limits[terms, 2L] - limits[terms, 1L]
  )
}

boot_intervals <- function(label, data, augment, truth, ...) {
  boot <- suppressWarnings(boot_augmented(data, augment, slopes, times, ...))
  cbind(
    interval_rows(label, confint(boot), coef(boot), truth), failed = nrow(boot$failures) / times
  )
}

summarise_runs <- function(scenario, runs, run) {
  rows <- do.call(rbind, lapply(seq_len(runs), function(i) withr::with_seed(seed + i, run())))
  groups <- split(rows, list(rows$term, factor(rows$method, unique(rows$method))))
  result <- do.call(rbind, lapply(groups, function(group) {
    data.frame(
      scenario, group[1L, c("method", "term")],
      truth = mean(group$truth), runs, times, coverage = mean(group$covered),
      width = median(group$width), bias = mean(group$error), rmse = sqrt(mean(group$error^2)),
      failed = mean(group$failed)
    )
  }))
  cat(scenario, "\n")
  print(round(xtabs(coverage ~ method + term, result), 2L))
  result
}

# Domains share a linear mixing of independent components, whose means and spreads differ. Site 0
# is the target, and its own regression slopes are the truth.
draw_panel <- function(target_rows, domains = 12L, rows = 20L) {
  mixing <- rbind(c(1, 0.5, 0.5), c(-0.3, 1, 0.5), c(-0.3, -0.3, 1))
  site <- rep(0:domains, c(target_rows, rep(rows, domains)))
  means <- matrix(rnorm(3L * (domains + 1L)), ncol = 3L)
  spreads <- matrix(exp(rnorm(3L * (domains + 1L), sd = 0.5)), ncol = 3L)
  values <- (means[site + 1L, ] + spreads[site + 1L, ] * rnorm(3L * length(site))) %*% mixing
  covariance <- crossprod(spreads[1L, ] * mixing)
  list(
    data = data.frame(site, a = values[, 1L], b = values[, 2L], y = values[, 3L]),
    truth = setNames(solve(covariance[1:2, 1:2], covariance[1:2, 3L]), c("a", "b"))
  )
}

transfer_run <- function(target_rows) {
  panel <- draw_panel(target_rows)
  learn <- function(data) learn_mechanism(data[data$site != 0L, ], "site", threads = 1L)
  target <- panel$data[panel$data$site == 0L, -1L]
  mechanism <- learn(panel$data)
  fixed <- function(train) augment_transfer(train, mechanism, threads = 1L)
  relearned <- function(data) {
    augment_transfer(data[data$site == 0L, -1L], learn(data), threads = 1L)
  }
  rbind(
    boot_intervals("unaugmented", target, identity, panel$truth),
    boot_intervals("fixed mechanism", target, fixed, panel$truth),
    boot_intervals("relearned mechanism", panel$data, relearned, panel$truth, strata = "site")
  )
}

write_result(do.call(rbind, lapply(c(8L, 30L), function(n) {
  summarise_runs(sprintf("%d target rows", n), runs, function() transfer_run(n))
})), "coverage_transfer")
