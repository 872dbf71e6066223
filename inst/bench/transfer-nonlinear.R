# Mechanism transfer on simulated nonlinear mechanisms: 20 source domains of 200 rows, and targets
# of 10. From the package root: Rscript inst/bench/transfer-nonlinear.R
#
# `rank_*` is the mean rank correlation of the sources' components with the true ones. The other
# columns are a forest's test MSE over that of a forest on the target's rows alone. `pooled` is a
# forest on all domains plus the target's mean residual, and `many_rows` a forest on 1,000 rows of
# the target, which shows how low the ratio can go.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("transfer-nonlinear-maps.R"))
options(causalaug.threads = 1L)

grow <- function(rows) {
  fit_augmented(rows, ranger::ranger, y ~ x1 + x2 + x3, num.trees = 100, num.threads = 1)
}

forecast <- function(forest, rows) predict(forest, rows, num.threads = 1)$predictions

score_target <- function(target, mechanism, pooled) {
  train <- target[1:10, ]
  test <- target[-(1:1000), ]
  predictions <- cbind(
    transfer = forecast(grow(augment_transfer(train, mechanism)), test),
    unsmoothed = forecast(grow(augment_transfer(train, mechanism, smooth = FALSE)), test),
    pooled = forecast(pooled, test) + mean(train$y - forecast(pooled, train)),
    many_rows = forecast(grow(target[1:1000, ]), test)
  )
  colMeans((predictions - test$y)^2) / mean((forecast(grow(train), test) - test$y)^2)
}

score_mechanism <- function(family, noise) {
  drawn <- simulate_domains(family$draw(), c(rep(200, 20), rep(1400, 3)), noise)
  in_sources <- drawn$data$domain <= 20
  sources <- drawn$data[in_sources, ]
  mechanisms <- list(
    rank_default = learn_mechanism(sources, "domain"),
    rank_linear = learn_mechanism(sources, "domain", layers = 0),
    rank_contrastive = learn_mechanism(sources, "domain", method = "contrastive")
  )
  ranks <- sapply(mechanisms, function(mechanism) {
    rank_recovery(to_components(mechanism, sources), drawn$components[in_sources, ])
  })
  targets <- split(drawn$data[!in_sources, ], drawn$data$domain[!in_sources])
  c(ranks, rowMeans(log(sapply(targets, score_target, mechanisms$rank_default, grow(sources)))))
}

set.seed(3)
results <- do.call(rbind, lapply(names(nonlinear_families), function(name) {
  family <- nonlinear_families[[name]]
  noises <- rep(list(rnorm, laplace_noise), 2)
  means <- rowMeans(sapply(noises, score_mechanism, family = family))
  data.frame(family = name, role = family$role, t(means[1:3]), t(exp(means[-(1:3)])))
}))
print(write_result(results, "transfer-nonlinear"), row.names = FALSE)
