# How well does predict() of a causal model do, beside the best other learner for each table?
#
#   Rscript inst/bench/predict.R --data=FOLDER [--cache=FOLDER] [--half=tuning]
#
# Errors are means over 20 splits of each reported table and 10 of each tuning table, on up to 500
# test rows. The best rival is chosen for each table in hindsight.

library(causalaug)
source("inst/bench/common.R")
source(bench_file("tables.R"))
source(bench_file("predict-rivals.R"))
options(causalaug.threads = 1L)

over_splits <- function(table, score) {
  rowMeans(rbind(sapply(seq_len(if (table$half == "report") 20L else 10L), function(split) {
    parts <- split_table(table, split, test_rows = 500L)
    withr::with_seed(split, score(parts))
  })))
}

cached_rivals <- function(name, table, outcome, rivals) {
  path <- file.path(bench_option("cache", tempdir()), paste0(name, "-", outcome, "-rivals.rds"))
  if (!file.exists(path)) {
    saveRDS(over_splits(table, function(parts) rival_errors(parts, outcome, rivals)), path)
  }
  readRDS(path)
}

score_numeric <- function(name, table) {
  rivals <- cached_rivals(name, table, table$target, numeric_rivals)
  own <- over_splits(table, function(parts) {
    model <- learn_causal_model(parts$train, table$graph)
    made <- predict(model, parts$test, table$target, interval = "prediction", level = 0.9)
    y <- parts$test[[table$target]]
    c(error = mean((made$fit - y)^2), coverage = mean(y >= made$lwr & y <= made$upr))
  })
  data.frame(
    half = table$half, source = table$source, table = name, n = table$n,
    best = names(which.min(rivals)), against_best = own[["error"]] / min(rivals),
    against_lm = own[["error"]] / rivals[["lm"]], coverage = own[["coverage"]]
  )
}

score_binary <- function(name, table) {
  rivals <- cached_rivals(name, table, table$binary, binary_rivals)
  own <- over_splits(table, function(parts) {
    made <- predict(learn_causal_model(parts$train, table$graph), parts$test, table$binary)
    mean((made - outcome_as_number(parts$test[[table$binary]]))^2)
  })
  data.frame(half = table$half, table = name, outcome = table$binary, model = own, t(rivals))
}

tables <- bench_tables(bench_option("data"))
halves <- bench_option("half", c("tuning", "report"))
tables <- Filter(function(table) table$half %in% halves, tables)
numeric <- write_result(do.call(rbind, Map(score_numeric, names(tables), tables)), "predict")
tables <- Filter(function(table) !is.null(table$binary), tables)
write_result(do.call(rbind, Map(score_binary, names(tables), tables)), "predict-binary")
print(round(tapply(numeric$against_best, numeric[c("half", "source")], geometric_mean), 3L))
