# How often a mechanism's 95% intervals cover a slope that is known to be zero, on real outcomes.
# From the package root:
#
#   Rscript inst/bench/transfer-slopes.R --data=folder
#
# The predictor is a law that a quarter of the domains adopt at random dates, or the movements of
# another domain's outcome around the domain's own mean outcome.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("policy-data.R"))

predictors <- list(
  law = function(paths) {
    starts <- sample(2:ncol(paths), nrow(paths), replace = TRUE)
    (col(paths) >= starts & sample(nrow(paths)) <= ceiling(nrow(paths) / 4)) + 0
  },
  levels = function(paths) {
    order <- sample(nrow(paths))
    (paths - rowMeans(paths))[c(order[-1], order[1])[order(order)], ] + rowMeans(paths)
  }
)

covers <- function(paths, predictor) {
  data <- data.frame(domain = c(row(paths)), time = c(col(paths)), y = c(paths))
  data$x <- c(predictor(paths))
  mechanism <- learn_mechanism(data, "domain", time = "time", graph = y ~ x)
  prod(confint(mechanism)) < 0
}

set.seed(1)
panels <- reported_paths(bench_option("data"))
results <- data.frame(panel = names(panels), lapply(predictors, function(predictor) {
  vapply(panels, function(paths) mean(replicate(30, covers(paths, predictor))), 0)
}))
print(write_result(results, "transfer-slopes"), row.names = FALSE)
print(colMeans(results[-1]))
