# The coverage of estimate_effect()'s other intervals: parts, groups, curves, clusters, survey
# weights and missing cells.
#
#   Rscript inst/bench/effect-coverage.R [--samples=200] [--times=50] [--cases=a,b]

library(causalaug)
source(file.path("inst", "bench", "common.R"))

adjusted <- list(t ~ x, y ~ t + x)
confounded <- function(n, response) {
  x <- rnorm(n)
  t <- rbinom(n, 1, plogis(0.7 * x))
  data.frame(x, t, y = response(t, x) + rnorm(n))
}

# Each case has the true value of every row of the result, and gives the arguments of one sample.
cases <- list(
  mediation = list(truth = c(1.3, 0.5, 0.8), sample = function() {
    data <- confounded(200, function(t, x) 0.5 * t + x)
    data$m <- data$t + 0.5 * data$x + rnorm(200)
    data$y <- data$y + data$m * (0.5 + 0.3 * data$t)
    list(learn_causal_model(data, list(t ~ x, m ~ t + x, y ~ t + m + x)), mediator = "m")
  }),
  groups = list(truth = c(0.75, 0.5, 1, 0.5), sample = function() {
    g <- rbinom(300, 1, 0.5)
    data <- cbind(confounded(300, function(t, x) t * (0.5 + 0.5 * g) + x), g)
    list(learn_causal_model(data, list(t ~ x + g, y ~ t + x + g)), by = "g")
  }),
  curve = list(truth = tanh(c(-2, -1, 1, 2)), sample = function() {
    x <- rnorm(300)
    t <- 0.5 * x + runif(300, -2.5, 2.5)
    data <- data.frame(x, t, y = tanh(t) + x + rnorm(300))
    list(learn_causal_model(data, adjusted), from = 0, to = c(-2, -1, 1, 2))
  }),
  clusters = list(truth = 0.5, sample = function() {
    school <- rep(1:30, each = 15)
    x <- rnorm(30)[school]
    t <- rbinom(30, 1, 0.5)[school]
    data <- data.frame(x, t, y = 0.5 * t + x + rnorm(30, 0, 0.5)[school] + rnorm(450))
    list(learn_causal_model(data, adjusted), cluster = school)
  }),
  # The effect is larger in a group that is sampled three times as often, and is not in the graph.
  weights = list(truth = 1, sample = function() {
    g <- rbinom(400, 1, 0.75)
    data <- cbind(confounded(400, function(t, x) t * (0.5 + g) + x), w = ifelse(g, 1, 3))
    list(learn_causal_model(data, adjusted, weights = "w"))
  }),
  rare = list(truth = 0, sample = function() {
    list(learn_causal_model(data.frame(t = rep(0:1, c(950, 50)), y = rbinom(1000, 1, 0.03)), y ~ t))
  }),
  # The confounder is missing more often where the outcome is high.
  missing = list(truth = 1, is_slow = TRUE, sample = function() {
    data <- confounded(200, function(t, x) t + x)
    data$x[runif(200) < plogis(data$y - 2)] <- NA
    list(learn_causal_model(data, adjusted, na_action = "available"))
  })
)

measure_case <- function(name, samples, times) {
  truth <- cases[[name]]$truth
  # Only missing cells need the bootstrap, which is slow.
  if (isTRUE(cases[[name]]$is_slow)) samples <- samples %/% 4L else times <- 0L
  runs <- lapply(seq_len(samples), function(seed) {
    set.seed(seed)
    arguments <- c(cases[[name]]$sample(), treatment = "t", outcome = "y", times = times)
    tidy(suppressWarnings(do.call(estimate_effect, arguments)))
  })
  average <- function(measure) Reduce(`+`, lapply(runs, measure)) / samples
  data.frame(
    case = name, term = runs[[1L]]$term, truth, samples, times,
    bias = average(function(run) run$estimate - truth),
    rmse = sqrt(average(function(run) (run$estimate - truth)^2)),
    coverage = average(function(run) run$conf.low <= truth & truth <= run$conf.high)
  )
}

chosen <- strsplit(bench_option("cases", paste(names(cases), collapse = ",")), ",")[[1L]]
results <- do.call(rbind, lapply(chosen, measure_case,
  samples = as.integer(bench_option("samples", 200)), times = as.integer(bench_option("times", 50))
))
if (length(chosen) == length(cases)) write_result(results, "effect-coverage")
print(results, digits = 3L)
