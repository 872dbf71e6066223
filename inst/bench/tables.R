# The tables of the graph and prediction benchmarks. Defaults were chosen on the "tuning" half;
# figures are reported on the "report" half. Unless a source is given, a real table's graph is
# model-labelled: a language model drew it from the variables' descriptions.

for (file in c("simulate.R", "tables-tuning.R", "tables-report.R")) {
  source(bench_file(file), local = TRUE)
}

# `target` is a numeric outcome, and `binary` a two-valued one.
real_table <- function(data, graph, target, binary = NULL) {
  graph <- causalaug::as_admg(graph)
  data <- as.data.frame(data)
  data <- stats::na.omit(data[names(data) %in% causalaug::admg_nodes(graph)])
  list(data = data, graph = graph, target = target, binary = binary, source = "real")
}

# Background variables have no modelled causes and may all be confounded.
with_background <- function(background, ...) {
  pairs <- utils::combn(background, 2L)
  rbind(
    data.frame(from = pairs[1, ], to = pairs[2, ], type = "<->"),
    as.data.frame(causalaug::as_admg(list(...)))
  )
}

sized <- function(n, table) {
  c(table, list(n = n))
}

# A named list of tables, each with `data`, `graph`, `target`, `binary`, `source`, `n` (training
# rows) and `half`.
bench_tables <- function(folder = NULL) {
  c(lapply(tuning_tables(folder), c, half = "tuning"), lapply(report_tables(), c, half = "report"))
}

# A seeded split whose training rows hold every category, as lm() needs for predicting.
split_table <- function(table, split, n = table$n, test_rows = 1000L) {
  withr::local_seed(split)
  factors <- Filter(is.factor, table$data)
  repeat {
    rows <- sample.int(nrow(table$data))
    train <- rows[seq_len(n)]
    if (all(vapply(factors, function(x) all(x %in% x[train]), NA))) break
  }
  test <- utils::head(rows[-seq_len(n)], test_rows)
  list(train = table$data[train, ], test = table$data[test, ])
}

# The same order with every edge present: smoothing, with no causal knowledge.
complete_graph <- function(graph) {
  pairs <- utils::combn(causalaug::admg_order(graph), 2L)
  causalaug::as_admg(data.frame(from = pairs[1, ], to = pairs[2, ]))
}
