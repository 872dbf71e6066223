# Mechanism transfer with time, on six rows of each target domain: its first six periods, or six at
# random. From the package root:
#
#   Rscript inst/bench/transfer-time.R [--role=reported|tuning] [--cache=folder]
#
# Scores are test MSE over that of lme4::lmer() with random slopes, as geometric means over targets.
# The `covers` columns are the shares of rows, and of targets' means, within 90% intervals. The
# folder keeps the rivals' results between runs.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("transfer-panel-data.R"))
source(bench_file("transfer-rivals.R"))
options(causalaug.threads = 1L)

# Up to twelve targets, which leave the sources in up to six groups. Each group has one split by
# first periods and three at random, each a list of every target's known rows.
plan_splits <- function(data) {
  rows <- split(seq_len(nrow(data)), data$domain)
  rows <- rows[sample(length(rows), min(if (length(rows) < 60) 12 else 48, length(rows)))]
  lapply(split(rows, rep_len(1:6, length(rows))), function(targets) {
    c(
      list(first = lapply(targets, function(i) i[order(data$time[i])[1:6]])),
      stats::setNames(replicate(3, lapply(targets, sample, 6), simplify = FALSE), rep("random", 3))
    )
  })
}

# `learn(sources)` returns a function of the known and the test rows of one target, which gives a
# named column of predictions for each method.
score_methods <- function(data, plan, learn) {
  do.call(rbind, lapply(plan, function(splits) {
    forecast <- learn(data[!data$domain %in% names(splits[[1]]), ])
    do.call(rbind, Map(function(known, design) {
      errors <- lapply(known, function(i) {
        test <- data[setdiff(which(data$domain == data$domain[i[1]]), i), ]
        colMeans((forecast(data[i, ], test) - test[[2]])^2)
      })
      data.frame(design, target = names(known), do.call(rbind, errors))
    }, splits, names(splits)))
  }))
}

learn_transfer <- function(sources) {
  mechanism <- learn_mechanism(sources, "domain", time = "time")
  function(known, test) {
    rows <- augment_transfer(known, mechanism, at = test$time)
    through_lm <- function(formula) predict(fit_augmented(rows, lm, formula), test)
    cbind(
      predict = predict(mechanism, test, names(test)[2], known),
      lm_on_rows = through_lm(panel_formula(known)),
      lm_with_periods = through_lm(update(panel_formula(known), ~ . + factor(time)))
    )
  }
}

score_coverage <- function(data, plan) {
  do.call(rbind, lapply(plan, function(splits) {
    is_target <- data$domain %in% names(splits[[1]])
    mechanism <- learn_mechanism(data[!is_target, ], "domain", time = "time")
    do.call(rbind, Map(function(known, design) {
      test <- data[setdiff(which(is_target), unlist(known)), ]
      limits <- function(by = NULL) {
        predict(mechanism, test, names(test)[2], data[unlist(known), ],
          interval = "prediction", level = 0.9, by = by
        )
      }
      covers <- function(limits, truth) mean(limits$lwr <= truth & truth <= limits$upr)
      means <- limits("domain")
      data.frame(design,
        covers_rows = covers(limits(), test[[2]]),
        covers_means = covers(means, tapply(test[[2]], test$domain, mean)[means$domain])
      )
    }, splits, names(splits)))
  }))
}

score_timed <- function(panel, name) {
  data <- cbind(panel$data, time = panel$time)
  set.seed(1)
  plan <- plan_splits(data)
  rivals <- cached(name, score_methods(data, plan, learn_rivals))
  set.seed(2)
  errors <- cbind(score_methods(data, plan, learn_transfer), rivals[-(1:2)])
  errors <- aggregate(errors[-(1:2)], errors[1:2], mean)
  ratios <- errors[setdiff(names(errors), c("design", "target", "lmer"))] / errors$lmer
  coverage <- score_coverage(data, plan)
  data.frame(
    panel = name, source = panel$source, aggregate(ratios, errors[1], geometric_mean),
    aggregate(coverage[-1], coverage[1], mean)[-1]
  )
}

role <- bench_option("role", "reported")
panels <- Filter(function(panel) panel$role == role && !is.null(panel$time), transfer_panels())
results <- do.call(rbind, Map(score_timed, panels, names(panels)))
results <- write_result(results[order(results$design), ], paste0("transfer-time-", role))
print(results[-2], row.names = FALSE, digits = 2)
print(aggregate(results[-(1:3)], results["design"], geometric_mean), digits = 3)
