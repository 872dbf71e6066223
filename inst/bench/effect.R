# The error and coverage of estimate_effect(), beside regression adjustment and AIPW.
#
#   Rscript inst/bench/effect.R [--role=tuning|report] [--samples=600] [--covered=300] [--times=150]
#
# Errors come from all the samples, and coverage from the first `covered` of them.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("effect-designs.R"))
source(bench_file("effect-rivals.R"))

measure_design <- function(name, samples, covered, times) {
  design <- effect_designs[[name]]
  truth <- true_effect(design)
  graph <- as_admg(design$graph)
  runs <- vapply(seq_len(samples), function(seed) {
    set.seed(seed)
    data <- design$draw(design$n, identity)
    c(own_effect(data, graph, times * (seed <= covered)), rival_effects(data, design))
  }, numeric(6L))
  rmse <- sqrt(rowMeans((runs - truth)^2))
  data.frame(
    design = name, n = design$n, informs = design$informs, truth, samples, covered, times,
    bias = mean(runs["estimate", ]) - truth, rmse = rmse[["estimate"]],
    to_regression = rmse[["estimate"]] / rmse[["regression"]],
    to_aipw = rmse[["estimate"]] / rmse[["aipw"]],
    coverage = mean(runs["conf.low", ] <= truth & truth <= runs["conf.high", ], na.rm = TRUE),
    # Against the interval that would be exact for normal errors of this size.
    width = mean(runs["conf.high", ] - runs["conf.low", ], na.rm = TRUE) /
      (3.92 * rmse[["estimate"]]),
    refused = mean(runs["refused", ])
  )
}

role <- bench_option("role", "report")
sizes <- c(samples = 600, covered = 300, times = 150)
sizes <- Map(function(name, default) as.integer(bench_option(name, default)), names(sizes), sizes)
names <- names(Filter(function(design) design$role == role, effect_designs))
results <- do.call(rbind, lapply(names, function(name) do.call(measure_design, c(name, sizes))))
print(write_result(results, paste0("effect-", role)), digits = 3L)
