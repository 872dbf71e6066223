# DoWhy's gcm beside estimate_effect(), on the same samples of the reported designs with mediators.
# It takes no hidden causes, and is slow, so the samples are few.
#
#   Rscript inst/bench/effect-dowhy.R --python=path/to/python [--samples=12]

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("effect-designs.R"))
source(bench_file("effect-rivals.R"))

dowhy_effects <- function(samples, graph) {
  paths <- c(tempfile(), tempfile())
  on.exit(unlink(paths))
  stacked <- do.call(rbind, Map(cbind, samples, sample = seq_along(samples)))
  write.csv(stacked, paths[[1L]], row.names = FALSE)
  write.csv(as.data.frame(graph), paths[[2L]], row.names = FALSE)
  python <- bench_option("python", "python3")
  as.numeric(system2(python, c(bench_file("effect-dowhy.py"), paths), stdout = TRUE))
}

compare_design <- function(name, count) {
  design <- report_designs[[name]]
  graph <- as_admg(design$graph)
  samples <- lapply(seq_len(count), function(seed) {
    withr::with_seed(seed, design$draw(design$n, identity))
  })
  truth <- true_effect(design)
  rmse <- function(estimates) sqrt(mean((estimates - truth)^2))
  regression <- rmse(vapply(samples, function(data) rival_effects(data, design)[["regression"]], 0))
  own <- rmse(vapply(samples, function(data) own_effect(data, graph)[["estimate"]], 0))
  data.frame(
    design = name, samples = count, own_to_regression = own / regression,
    dowhy_to_regression = rmse(dowhy_effects(samples, graph)) / regression
  )
}

names <- names(Filter(function(design) design$informs && !is.null(design$adjust), report_designs))
results <- do.call(rbind, lapply(names, compare_design, as.integer(bench_option("samples", 12))))
print(write_result(results, "effect-dowhy"), digits = 3L)
