# What does a roughly right graph gain on real data, and do the fit's own intervals cover?
#
#   Rscript inst/bench/populations.R [--half=tuning] [--samples=200]
#
# Each table of populations-tables.R is a population, whose own coefficients are the truth. Samples
# are drawn from it with replacement. The result has a row for each slope and size. The plain fit's
# interval is its classical one, and `robust` its HC3 sandwich, as a careful user would report.

library(causalaug)
source("inst/bench/common.R")
source(bench_file("populations-tables.R"))
options(causalaug.threads = 1L, cli.progress_show_after = Inf)

fit_with <- function(fit, spec) {
  switch(spec$learner,
    lm = fit(stats::lm, spec$formula),
    logit = fit(stats::glm, spec$formula, family = stats::binomial),
    poisson = fit(stats::glm, spec$formula, family = stats::poisson)
  )
}

fit_plain <- function(data, spec) fit_with(function(learner, ...) learner(..., data = data), spec)

# A matrix of slopes by estimates and half widths; or NULL if even the plain fit fails, as it does
# where a factor has one level.
one_fit <- function(data, rows, spec, terms) {
  plain <- tryCatch(fit_plain(data, spec), error = function(error) NULL)
  if (is.null(plain)) {
    return(NULL)
  }
  fit <- fit_with(function(...) fit_augmented(rows, ...), spec)
  reach <- stats::qt(0.975, if (spec$learner == "lm") stats::df.residual(plain) else Inf)
  half_width <- function(variance) reach * sqrt(diag(variance))[terms]
  cbind(
    plain = stats::coef(plain)[terms], graph = stats::coef(fit)[terms],
    plain_half = half_width(stats::vcov(plain)), robust_half = half_width(sandwich::vcovHC(plain)),
    graph_half = half_width(stats::vcov(fit))
  )
}

score_slopes <- function(runs, truth) {
  runs <- simplify2array(Filter(function(run) !is.null(run) && all(is.finite(run)), runs))
  error <- function(fit) matrix(runs[, fit, ], length(truth)) - truth
  half <- function(fit) matrix(runs[, paste0(fit, "_half"), ], length(truth))
  # A logit that separates has no meaningful width, so widths are compared by their medians.
  width <- function(fit) apply(half(fit), 1L, stats::median)
  data.frame(
    term = names(truth), samples = dim(runs)[[3L]],
    rmse_ratio = sqrt(rowMeans(error("graph")^2) / rowMeans(error("plain")^2)),
    coverage = rowMeans(abs(error("graph")) <= half("graph")),
    plain_coverage = rowMeans(abs(error("plain")) <= half("plain")),
    robust_coverage = rowMeans(abs(error("plain")) <= half("robust")),
    width_ratio = width("graph") / width("plain"),
    width_over_robust = width("graph") / width("robust")
  )
}

score_population <- function(population, n, samples) {
  truths <- lapply(population$fits, function(x) stats::coef(fit_plain(population$data, x))[-1L])
  runs <- lapply(seq_len(samples), function(k) {
    set.seed(n + k)
    data <- population$data[sample.int(nrow(population$data), n, replace = TRUE), ]
    row.names(data) <- NULL
    # Calibration uses no synthetic row, so one is enough.
    rows <- tryCatch(
      suppressMessages(augment_graph(data, population$graph, size = 1L)),
      error = function(error) NULL
    )
    Map(function(spec, truth) {
      if (!is.null(rows)) suppressWarnings(one_fit(data, rows, spec, names(truth)))
    }, population$fits, truths)
  })
  do.call(rbind, lapply(seq_along(truths), function(k) {
    scores <- score_slopes(lapply(runs, `[[`, k), truths[[k]])
    cbind(n = n, fit = k, learner = population$fits[[k]]$learner, scores)
  }))
}

half <- bench_option("half", "held-out")
tables <- populations(half)
results <- do.call(rbind, lapply(names(tables), function(name) {
  cbind(population = name, do.call(rbind, lapply(c(100L, 400L, 1600L), function(n) {
    score_population(tables[[name]], n, as.integer(bench_option("samples", 200L)))
  })))
}))
write_result(results, paste0("populations-", half))
print(do.call(rbind, lapply(split(results, results$n), function(cells) {
  data.frame(
    rmse = geometric_mean(cells$rmse_ratio), worst = max(cells$rmse_ratio),
    coverage = mean(cells$coverage), least = min(cells$coverage),
    width = geometric_mean(cells$width_ratio),
    over_robust = geometric_mean(cells$width_over_robust)
  )
})), digits = 3L)
