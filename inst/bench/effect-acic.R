# The effect on the treated in the 2016 Atlantic Causal Inference Conference competition (Dorie,
# Hill, Shalit, Scott and Cervone 2019), beside BART, AIPW with forests, grf and least squares.
#
#   Rscript inst/bench/effect-acic.R --data=FOLDER [--cache=FOLDER] [--role=tuning]
#
# Samples 1 to 25 were for tuning, and 26 to 50 are reported. Errors and widths are in standard
# deviations of the outcome. The truth is the mean effect of the sample's own treated rows.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
options(causalaug.threads = 1L)

normal_limits <- function(estimate, error) estimate + c(0, -1.96, 1.96) * error

# Each gives an estimate and its limits from a matrix of covariates.
rivals <- list(
  bart = function(x, t, y) {
    chance <- colMeans(pnorm(dbarts::bart(x, t, verbose = FALSE)$yhat.train))
    untreated <- cbind(x, chance, t = 0)[t == 1, ]
    fit <- dbarts::bart(cbind(x, chance, t), y, untreated, verbose = FALSE)
    draws <- rowMeans(fit$yhat.train[, t == 1] - fit$yhat.test)
    c(mean(draws), quantile(draws, c(0.025, 0.975)))
  },
  aipw = function(x, t, y) {
    chance <- pmin(ranger::ranger(x = x, y = t, num.threads = 1)$predictions, 0.95)
    forest <- ranger::ranger(x = x[t == 0, ], y = y[t == 0], mtry = ncol(x) %/% 3, num.threads = 1)
    errors <- y - replace(predict(forest, x)$predictions, t == 0, forest$predictions)
    scores <- (t - (1 - t) * chance / (1 - chance)) * errors / mean(t)
    normal_limits(mean(scores), sd(scores - t * mean(scores) / mean(t)) / sqrt(length(t)))
  },
  grf = function(x, t, y) {
    forest <- grf::causal_forest(x, y, t, num.threads = 1)
    effect <- suppressWarnings(grf::average_treatment_effect(forest, "treated"))
    normal_limits(effect[[1L]], effect[[2L]])
  },
  lm = function(x, t, y) {
    slope <- summary(lm(y ~ t + x))$coefficients["t", ]
    normal_limits(slope[[1L]], slope[[2L]])
  }
)

# Only the effect is timed, since one model serves many. A few columns look like codes for missing
# values, so their type is declared.
own_run <- function(x, t, y) {
  numbers <- names(Filter(function(column) is.numeric(column) && length(unique(column)) > 2L, x))
  model <- learn_causal_model(cbind(x, t, y), as_admg(tiers = list(names(x), "t", "y")),
    types = rlang::rep_named(numbers, "numeric")
  )
  seconds <- cpu_seconds({
    effect <- suppressWarnings(estimate_effect(model, "t", "y", on = "treated"))
  })
  c(unlist(effect[c("estimate", "conf.low", "conf.high")]), seconds)
}

rival_run <- function(method, key, x, t, y) {
  path <- file.path(bench_option("cache", tempdir()), paste0("acic-", method, "-", key, ".rds"))
  if (!file.exists(path)) {
    seconds <- cpu_seconds(found <- rivals[[method]](model.matrix(~., x)[, -1L], t, y))
    saveRDS(c(found, seconds), path)
  }
  readRDS(path)
}

read_table <- function(name) {
  read.csv(file.path(bench_option("data"), paste0("acic_", name, ".csv")), stringsAsFactors = TRUE)
}
covariates <- read_table("covariates")
samples <- read_table("samples")
role <- bench_option("role", "report")

measure <- function(method, n) {
  runs <- vapply(1:25 + 25L * (role == "report"), function(k) {
    rows <- head(samples[samples$sample == k, ], n)
    x <- Filter(function(column) length(unique(column)) > 1L, droplevels(covariates[rows$row, ]))
    set.seed(k)
    run <- if (method == "causalaug") {
      own_run(x, rows$treated, rows$outcome)
    } else {
      rival_run(method, paste0(n, "-", k), x, rows$treated, rows$outcome)
    }
    c((run[1:3] - mean(rows$effect[rows$treated == 1])) / sd(rows$outcome), run[[4L]])
  }, numeric(4L))
  data.frame(
    n, method,
    rmse = sqrt(mean(runs[1L, ]^2)), coverage = mean(runs[2L, ] <= 0 & runs[3L, ] >= 0),
    width = mean(runs[3L, ] - runs[2L, ]), seconds = mean(runs[4L, ])
  )
}

results <- do.call(rbind, lapply(c(100L, 400L, 1000L), function(n) {
  found <- do.call(rbind, lapply(c("causalaug", names(rivals)), measure, n))
  cbind(found, to_bart = found$rmse / found$rmse[found$method == "bart"])
}))
if (role == "report") write_result(results, "effect-acic")
print(results, digits = 3L)
