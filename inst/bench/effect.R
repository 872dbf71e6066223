# The error and coverage of estimate_effect(), beside regression adjustment and AIPW.
#
#   Rscript inst/bench/effect.R [--role=tuning|report] [--samples=200] [--each=30]
#
# A design on real covariates has `each` sample from each population, and its errors are pooled.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("populations-tables.R"))
source(bench_file("effect-designs.R"))
source(bench_file("effect-population-designs.R"))
source(bench_file("effect-rivals.R"))

# A column for each sample, of estimates and limits less the truth.
design_errors <- function(design, seeds) {
  truth <- true_effect(design)
  graph <- as_admg(design$graph)
  vapply(seeds, function(seed) {
    set.seed(seed)
    data <- design$draw(design$n, identity)
    c(own_effect(data, graph), rival_effects(data, design)) - truth
  }, numeric(5L))
}

measure_designs <- function(name, designs, samples) {
  seeds <- split(seq_len(samples * length(designs)), seq_along(designs))
  errors <- do.call(cbind, Map(design_errors, designs, seeds))
  rmse <- sqrt(rowMeans(errors^2))
  data.frame(
    design = name, n = designs[[1L]]$n, informs = designs[[1L]]$informs, samples = ncol(errors),
    bias = mean(errors["estimate", ]), rmse = rmse[["estimate"]],
    to_regression = rmse[["estimate"]] / rmse[["regression"]],
    to_aipw = rmse[["estimate"]] / rmse[["aipw"]],
    coverage = mean(errors["conf.low", ] <= 0 & errors["conf.high", ] >= 0),
    # Against the interval that would be exact for normal errors of this size.
    width = mean(errors["conf.high", ] - errors["conf.low", ]) / (3.92 * rmse[["estimate"]])
  )
}

role <- bench_option("role", "report")
made <- lapply(Filter(function(design) design$role == role, effect_designs), list)
real <- population_effect_designs(role)
real <- split(real, sub(".*[.]", "real covariates, ", names(real)))
results <- do.call(rbind, c(
  Map(measure_designs, names(made), made, as.integer(bench_option("samples", 200))),
  Map(measure_designs, names(real), real, as.integer(bench_option("each", 30)))
))
if (role == "report") write_result(results, "effect-report")
print(results, digits = 3L, row.names = FALSE)
