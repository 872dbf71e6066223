# The time of an effect with its interval as the rows grow, beside BART with a propensity.
#
#   Rscript inst/bench/effect-speed.R

library(causalaug)
source(file.path("inst", "bench", "common.R"))
invisible(loadNamespace("dbarts"))

measure <- function(n, outcome) {
  set.seed(1)
  x <- matrix(rnorm(n * 10), n, dimnames = list(NULL, paste0("x", 1:10)))
  t <- rbinom(n, 1, plogis(x[, 1] - x[, 2] / 2))
  y <- t * (1 + x[, 1] / 2) + sin(2 * x[, 1]) + x[, 2] * x[, 3] + rnorm(n)
  if (outcome == "binary") y <- +(y > 1)
  model <- learn_causal_model(data.frame(x, t, y), as_admg(tiers = list(colnames(x), "t", "y")),
    threads = 1
  )
  seconds <- median(replicate(3, cpu_seconds(estimate_effect(model, "t", "y"))))
  bart <- if (n <= 1000) {
    cpu_seconds({
      chance <- colMeans(pnorm(dbarts::bart(x, t, verbose = FALSE)$yhat.train))
      dbarts::bart(cbind(x, chance, t), y, cbind(x, chance, t = 1 - t), verbose = FALSE)
    })
  }
  data.frame(outcome, n, seconds, to_bart = seconds / c(bart, NA)[[1L]])
}

sizes <- expand.grid(n = 10^(2:5), outcome = c("numeric", "binary"), stringsAsFactors = FALSE)
print(write_result(do.call(rbind, Map(measure, sizes$n, sizes$outcome)), "effect-speed"))
