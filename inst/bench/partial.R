# How much of predict()'s gain survives when the graph is only partly known?
#
#   Rscript inst/bench/partial.R --data=FOLDER
#
# Test MSE over that of lm(), on 10 splits of each reported table and of Sachs's data, whose graph
# biologists drew. `quarter` drops a random quarter of the arrows in each split.

library(causalaug)
source("inst/bench/common.R")
source(bench_file("tables.R"))
options(causalaug.threads = 1L)

score_split <- function(split, table) {
  parts <- split_table(table, split, test_rows = 500L)
  set.seed(split)
  edges <- as.data.frame(table$graph)
  order <- admg_order(table$graph, names(table$data))
  graphs <- list(
    given = table$graph,
    quarter = as_admg(edges[-sample(nrow(edges), round(nrow(edges) / 4)), ], nodes = order),
    order = as_admg(tiers = as.list(order)),
    complete = complete_graph(table$graph)
  )
  made <- lapply(graphs, function(graph) {
    predict(suppressMessages(learn_causal_model(parts$train, graph)), parts$test, table$target)
  })
  made$lm <- predict(lm(reformulate(".", table$target), parts$train), parts$test)
  vapply(made, function(x) mean((x - parts$test[[table$target]])^2), 0)
}

tables <- bench_tables(bench_option("data"))
tables <- tables[vapply(tables, `[[`, "", "half") == "report" | names(tables) == "sachs"]
results <- do.call(rbind, Map(function(name, table) {
  errors <- rowMeans(suppressWarnings(sapply(1:10, score_split, table)))
  data.frame(half = table$half, table = name, t(errors[names(errors) != "lm"] / errors[["lm"]]))
}, names(tables), tables))
print(write_result(results, "partial"))
