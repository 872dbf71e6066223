# Designs of effect-designs.R's form on the covariates of the real populations. The last variable of
# a population's graph is its outcome, and the others are the covariates. Treatment depends on them,
# by slopes that are drawn once for each population.

population_effect_designs <- function(role, n = 400) {
  tables <- populations(role)
  designs <- Map(function(table, seed) {
    columns <- admg_order(table$graph)
    x <- table$data[utils::head(columns, -1L)]
    names(x) <- paste0("x", seq_along(x))
    real <- drop(scale(as.numeric(table$data[[utils::tail(columns, 1L)]])))
    kinds <- withr::with_seed(seed, population_kinds(x, real))
    lapply(kinds, function(kind) {
      draw <- function(n, set) {
        rows <- sample.int(nrow(x), n, TRUE)
        t <- set(kind$treat(rows))
        list2DF(c(lapply(x, `[`, rows), list(t = t, y = kind$respond(rows, t))))
      }
      effect_design(role, n, FALSE, confounded_by(names(x)), names(x), draw, kind$family)
    })
  }, tables, seq_along(tables))
  unlist(designs, recursive = FALSE)
}

population_kinds <- function(x, real) {
  z <- scale(model.matrix(~., x)[, -1L])
  z <- z[, colSums(is.na(z)) == 0]
  standard <- function(v) drop(scale(v))
  index <- function() standard(z %*% rnorm(ncol(z)))
  choice <- pmin(pmax(standard(index() + standard(fitted(lm(real ~ z)))), -3), 3)
  line <- standard(z %*% coef(lm(choice + index() ~ z))[-1L])
  tame <- pmin(pmax(line, -3), 3)
  bend <- standard(pmin(choice^2, 4) + (index() > 0.5))
  varying <- 0.3 + 0.15 * standard(choice + index())
  assigned <- function(i) coin(length(i), plogis(0.8 * choice[i] - 0.5))
  dosed <- function(i) 0.8 * choice[i] + 1.5 * rnorm(length(i))
  kind <- function(treat, respond, family = "gaussian") {
    list(treat = treat, respond = respond, family = family)
  }
  noisy <- function(mean) mean + rnorm(length(mean))
  list(
    linear = kind(assigned, function(i, t) noisy(0.5 * t + line[i])),
    linear_dose = kind(dosed, function(i, t) noisy(0.3 * t + line[i])),
    real_outcome = kind(assigned, function(i, t) real[i] + t * varying[i]),
    curved = kind(assigned, function(i, t) noisy(line[i] + 0.7 * bend[i] + 2 * t * varying[i])),
    curved_dose = kind(
      function(i) dosed(i) + 0.5 * bend[i],
      function(i, t) noisy(line[i] + 0.7 * bend[i] + t * varying[i])
    ),
    binary = kind(assigned, family = "binomial", function(i, t) {
      coin(length(i), plogis(0.7 * t - 1.5 + 0.8 * tame[i] + 0.3 * bend[i]))
    }),
    count = kind(assigned, family = "poisson", function(i, t) {
      mean <- exp(0.4 * t + 0.5 * tame[i] + 0.2 * bend[i])
      qnbinom(runif(length(i)), size = 4, mu = mean)
    })
  )
}
