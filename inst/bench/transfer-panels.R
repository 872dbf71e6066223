# Mechanism transfer without time and then lm(), on six rows of each target domain of the tuning
# panels, beside lm() on those rows alone and a mixed model with random slopes. From the package
# root:
#
#   Rscript inst/bench/transfer-panels.R [--data=folder]
#
# The folder holds the gasoline data, splits and results of Teshima, Sato and Sugiyama (2020).
# Without it gasoline is skipped. Gasoline was among the panels on which defaults were chosen.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("transfer-panel-data.R"))
source(bench_file("transfer-rivals.R"))
options(causalaug.threads = 1L)

# `splits` is a list of training rows, all from one domain. Returns each method's mean test MSE.
score_domain <- function(data, splits, time = NULL) {
  in_target <- data$domain == data$domain[splits[[1]][1]]
  mechanism <- suppressMessages(learn_mechanism(data[!in_target, ], "domain"))
  formula <- panel_formula(data)
  random_slopes <- learn_random_slopes(data[!in_target, ], formula)
  data$time <- time
  timed <- if (length(time)) learn_mechanism(data[!in_target, ], "domain", time = "time")
  rowMeans(sapply(splits, function(train) {
    known <- data[train, ]
    test <- data[setdiff(which(in_target), train), ]
    through_lm <- function(rows) predict(fit_augmented(rows, lm, formula), test)
    guesses <- cbind(
      target_only = through_lm(known), random_slopes = random_slopes(known, test),
      transfer = through_lm(augment_transfer(known[mechanism$columns], mechanism)),
      transfer_with_time = if (length(time)) through_lm(augment_transfer(known, timed)),
      predict_with_time = if (length(time)) predict(timed, test, names(data)[2], known)
    )
    colMeans((guesses - test[[2]])^2)
  }))
}

score_panel <- function(data, splits, time = NULL) {
  data[-1] <- lapply(data[-1], function(x) (x - mean(x)) / sqrt(mean((x - mean(x))^2)))
  t(suppressWarnings(sapply(splits, score_domain, data = data, time = time)))
}

score_gasoline <- function(folder) {
  read <- function(name) read.csv(file.path(folder, name))
  rows <- read("gasoline.csv")
  years <- read("gasoline_splits.csv")
  published <- read("published_gasoline.csv")
  years$row <- match(paste(years$country, years$year), paste(rows$country, rows$year))
  splits <- lapply(split(years, years$country), function(one) split(one$row, one$rep))
  data <- data.frame(domain = rows$country, rows[3:6])
  errors <- score_panel(data, splits[published$country], rows$year)
  ratios <- errors / published$loo_mse
  data.frame(
    country = c(published$country, "geometric mean"),
    rbind(ratios, apply(ratios, 2, geometric_mean))
  )
}

score_other <- function(panel, targets = 12, repeats = 5) {
  rows <- split(seq_len(nrow(panel$data)), panel$data$domain)
  chosen <- rows[sample(length(rows), min(targets, length(rows)))]
  splits <- lapply(chosen, function(i) replicate(repeats, sample(i, 6), simplify = FALSE))
  errors <- apply(score_panel(panel$data, splits), 2, geometric_mean)
  data.frame(
    role = panel$role, source = panel$source, domains = length(rows),
    columns = ncol(panel$data) - 1L,
    against_random_slopes = errors[["transfer"]] / errors[["random_slopes"]],
    against_target_only = errors[["transfer"]] / errors[["target_only"]]
  )
}

folder <- bench_option("data")
if (!is.null(folder)) {
  set.seed(1)
  print(write_result(score_gasoline(folder), "transfer-gasoline"), row.names = FALSE)
}

set.seed(2)
panels <- Filter(function(panel) panel$role == "tuning", transfer_panels())
results <- cbind(panel = names(panels), do.call(rbind, lapply(panels, score_other)))
print(write_result(results, "transfer-panels"), row.names = FALSE)
print(aggregate(cbind(against_random_slopes, against_target_only) ~ role, results, geometric_mean))
