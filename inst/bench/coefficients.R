# Under a right graph, does fit_augmented() keep coefficients unbiased, and what does it gain?
#
#   Rscript inst/bench/coefficients.R [--half=tuning] [--samples=200] [--boots=4] [--cache=FOLDER]
#
# The truth is the plain fit on 200,000 rows. `shift` is the mean move from the plain estimate, and
# `by_hand` the same for the synthetic rows passed without calibration, both in standard deviations
# of the plain estimate. Bootstrap intervals take 99 replicates, on the first `boots` samples, and
# a quarter as many samples at 2,000 rows.

library(causalaug)
source("inst/bench/common.R")
source(bench_file("coefficient-designs.R"))
options(causalaug.threads = 1L, cli.progress_show_after = Inf)

fit_design <- function(design, rows, ...) {
  extra <- list(...)
  fit <- function(learner, formula, ...) {
    do.call(fit_augmented, c(list(rows, learner, formula, ...), extra))
  }
  learners[[design$learner]](fit, design$formula)
}

# Calibration uses no synthetic row, so one is enough where only it is measured.
augment_design <- function(design, data, size = 1L, ...) {
  augment_graph(data, design$graph, size = size, weights = design$weights, ...)
}

plain_rows <- function(design, data) {
  if (is.null(design$weights)) data else transform(data, .weight = data$w / mean(data$w))
}

covers <- function(limits, truth) limits[[1L]] <= truth & truth <= limits[[2L]]

one_sample <- function(design, data, truth, with_boot) {
  term <- design$term
  estimate <- function(...) stats::coef(fit_design(design, ...))[[term]]
  rows <- augment_design(design, data, size = if (!with_boot) 1L)
  fit <- fit_design(design, rows)
  boot <- function() boot_augmented(fit, times = 99L)
  c(
    plain = estimate(plain_rows(design, data)), calibrated = stats::coef(fit)[[term]],
    certain = estimate(augment_design(design, data, certain = TRUE)),
    by_hand = if (with_boot) estimate(rows, calibrate = FALSE) else NA,
    own = covers(stats::confint(fit)[term, ], truth),
    boot = if (with_boot) covers(stats::confint(boot(), term), truth) else NA
  )
}

score_design <- function(design, n, samples, boots) {
  set.seed(1L)
  truth <- stats::coef(fit_design(design, plain_rows(design, design$make(2e5))))[[design$term]]
  runs <- do.call(rbind, lapply(seq_len(samples), function(k) {
    set.seed(1000L + k)
    tryCatch(
      suppressWarnings(one_sample(design, design$make(n), truth, k <= boots)),
      error = function(error) NULL
    )
  }))
  mean_of <- function(x) mean(x, na.rm = TRUE)
  errors <- runs[, c("plain", "calibrated", "certain")] - truth
  spread <- stats::sd(runs[, "plain"])
  moves <- (runs[, c("calibrated", "by_hand")] - runs[, "plain"]) / spread
  data.frame(
    learner = design$learner, informs = design$informs, n = n, samples = nrow(runs),
    shift = mean(moves[, 1L]), shift_se = stats::sd(moves[, 1L]) / sqrt(nrow(runs)),
    by_hand = mean_of(moves[, 2L]), rmse_ratio = sqrt(mean(errors[, 2L]^2) / mean(errors[, 1L]^2)),
    rmse_ratio_if_certain = sqrt(mean(errors[, 3L]^2) / mean(errors[, 1L]^2)),
    own_coverage = mean(runs[, "own"]), boots = sum(!is.na(runs[, "boot"])),
    boot_coverage = mean_of(runs[, "boot"])
  )
}

half <- bench_option("half", "report")
designs <- if (half == "report") report_designs else tuning_designs
cells <- expand.grid(design = names(designs), n = c(50L, 200L, 2000L), stringsAsFactors = FALSE)
results <- do.call(rbind, Map(function(name, n) {
  path <- file.path(bench_option("cache", tempdir()), paste0("coefficients-", name, "-", n, ".rds"))
  boots <- as.integer(bench_option("boots", 4L)) %/% if (n > 200L) 4L else 1L
  if (!file.exists(path)) {
    saveRDS(
      score_design(designs[[name]], n, as.integer(bench_option("samples", 200L)), boots), path
    )
  }
  cbind(design = name, readRDS(path))
}, cells$design, cells$n))
write_result(results, if (half == "report") "coefficients" else "coefficients-tuning")
