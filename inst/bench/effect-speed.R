# Direct and indirect effects with 1,000 replicates on 100 rows, beside mediation::mediate(). Each
# time includes fitting the models.
#
#   Rscript inst/bench/effect-speed.R

library(causalaug)
source(file.path("inst", "bench", "common.R"))
invisible(loadNamespace("mediation"))

set.seed(1)
x <- rnorm(100)
t <- rbinom(100, 1, plogis(x))
m <- t + x + rnorm(100)
data <- data.frame(x, t, m, y = t + m + x + rnorm(100))

own <- function() {
  model <- learn_causal_model(data, list(t ~ x, m ~ t + x, y ~ t + m + x), threads = 1)
  estimate_effect(model, "t", "y", 1000, mediator = "m")
}
rival <- function() {
  suppressMessages(mediation::mediate(lm(m ~ t + x, data), lm(y ~ t + m + x, data),
    treat = "t", mediator = "m", boot = TRUE, sims = 1000
  ))
}
seconds <- vapply(c(own, rival), function(run) median(replicate(3, cpu_seconds(run()))), 0)
result <- data.frame(seconds = seconds[[1L]], mediate_seconds = seconds[[2L]])
print(write_result(cbind(result, ratio = seconds[[2L]] / seconds[[1L]]), "effect-speed"))
