# False alarms and power of check_graph(), beside Fisher's z test of partial correlations on the
# same claims, both at Holm's 5%. From the package root:
#   Rscript inst/bench/check-graph.R [--runs=150] [--seed=1]
#
# Each run draws a graph on eight nodes, and checks it twice: as it is, and less one random edge.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
runs <- as.integer(bench_option("runs", 150))
set.seed(as.integer(bench_option("seed", 1)))

standardise <- function(x) if (sd(x) > 0) (x - mean(x)) / sd(x) else 0 * x
curves <- list(identity, function(x) tanh(2 * x), abs, function(x) sin(1.5 * x), function(x) x^2)

effect_of <- function(x, kind) {
  if (is.factor(x) && !is.ordered(x)) x <- rnorm(nlevels(x))[x]
  x <- standardise(as.numeric(x))
  if (kind == "nonlinear") x <- standardise(sample(curves, 1)[[1]](x))
  if (kind == "steps") x <- standardise(x > runif(1, -1, 1))
  x * runif(1, 0.4, 0.8) * sample(c(-1, 1), 1)
}

draw_mixed <- function(signal) {
  latent <- signal + rnorm(length(signal))
  switch(sample(5, 1),
    latent,
    latent > runif(1, 0, 1.5),
    rpois(length(signal), exp(1 + pmin(signal, 4) / 2)),
    cut(latent, c(-Inf, -1, 0, 1, Inf), ordered_result = TRUE),
    factor(letters[max.col(outer(signal, c(-1, 0, 0, 1)) - log(rexp(4 * length(signal))))])
  )
}

draw_node <- function(signal, kind) {
  n <- length(signal)
  switch(kind,
    "heavy-tailed" = signal + rt(n, 2.5) / 1.5,
    heteroscedastic = signal + rnorm(n) * exp(tanh(signal)) / 1.3,
    skewed = exp(signal + rnorm(n) / 1.5),
    mixed = draw_mixed(signal),
    signal + rnorm(n)
  )
}

simulate_graph <- function(rows, kind) {
  nodes <- paste0("x", 1:8)
  hidden <- if (kind == "confounded") c("h1", "h2")
  pairs <- t(combn(nodes, 2))
  edges <- rbind(
    pairs[sample(nrow(pairs), if (length(hidden)) 7 else 10), ],
    if (length(hidden)) cbind(rep(hidden, each = 2), sample(nodes, 4))
  )
  data <- list()
  for (node in c(hidden, nodes)) {
    effects <- lapply(data[edges[edges[, 2] == node, 1]], effect_of, kind)
    data[[node]] <- draw_node(Reduce(`+`, effects, numeric(rows)), kind)
  }
  graph <- function(edges) as_admg(edges, nodes = c(hidden, nodes), latent = hidden)
  dropped <- sample(sum(edges[, 1] %in% nodes), 1)
  list(
    data = list2DF(data[sample(nodes)]), right = graph(edges), wrong = graph(edges[-dropped, ]),
    missing = edges[dropped, ]
  )
}

fisher_alarm <- function(data, claims) {
  x <- data.matrix(data)
  p <- vapply(seq_len(nrow(claims)), function(i) {
    given <- cbind(1, x[, strsplit(claims$given[[i]], ", ")[[1]], drop = FALSE])
    left <- .lm.fit(given, x[, c(claims$from[[i]], claims$to[[i]])])$residuals
    r <- sum(left[, 1] * left[, 2]) / sqrt(prod(colSums(left^2)))
    2 * pnorm(-abs(atanh(min(abs(r), 1))) * sqrt(nrow(x) - ncol(given) - 2))
  }, 0)
  any(p.adjust(p, "holm") <= 0.05, na.rm = TRUE)
}

one_run <- function(rows, kind) {
  truth <- simulate_graph(rows, kind)
  weights <- if (kind == "weighted") "weight"
  truth$data$weight <- exp(rnorm(rows, sd = 0.7))
  right <- check_graph(truth$data, truth$right, weights = weights)
  wrong <- check_graph(truth$data, truth$wrong, weights = weights)
  is_missing <- wrong$from %in% truth$missing & wrong$to %in% truth$missing
  c(
    false_alarms = any(right$contradicted), power = any(wrong$contradicted),
    edge_named = any(wrong$suggested & is_missing),
    fisher_false_alarms = fisher_alarm(truth$data, right),
    fisher_power = fisher_alarm(truth$data, wrong)
  )
}

designs <- expand.grid(
  rows = c(50L, 200L, 2000L), stringsAsFactors = FALSE,
  data = c(
    "linear", "nonlinear", "steps", "heavy-tailed", "heteroscedastic", "skewed", "mixed",
    "confounded", "weighted"
  )
)
rates_of <- function(rows, kind) rowMeans(replicate(runs, one_run(rows, kind)))
rates <- t(mapply(rates_of, designs$rows, designs$data))
print(write_result(cbind(designs[2:1], runs, rates), "check-graph"))
