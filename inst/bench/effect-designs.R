# Designs with a known effect of `t` on `y`. Each `draw(n, set)` passes the treatment through `set`,
# so that the truth comes from the design itself. `adjust` is the best adjustment set, or NULL if
# there is none. `informs` says whether the graph omits an arrow that an estimator could gain from.

effect_design <- function(role, n, informs, graph, adjust, draw, family = "gaussian") {
  list(
    role = role, n = n, informs = informs, graph = graph, adjust = adjust, draw = draw,
    family = family
  )
}

coin <- function(n, chance = 0.5) rbinom(n, 1, chance)
covariates <- function(n, count) {
  stats::setNames(data.frame(matrix(rnorm(n * count), n)), paste0("x", seq_len(count)))
}
confounded_by <- function(names) list(reformulate(names, "t"), reformulate(c("t", names), "y"))
front_door <- function(...) {
  edges <- rbind(c("t", "m", "->"), c("m", "y", "->"), c("t", "y", "<->"), ...)
  data.frame(from = edges[, 1L], to = edges[, 2L], type = edges[, 3L])
}

tuning_designs <- list(
  threshold = effect_design("tuning", 200, FALSE, confounded_by("x"), "x", function(n, set) {
    x <- rnorm(n)
    t <- set(coin(n, ifelse(x > 0, 0.9, 0.1)))
    data.frame(x, t, y = 2 * (x > 0) + rnorm(n, 0, 0.5))
  }),
  interaction = effect_design(
    "tuning", 200, FALSE, confounded_by(paste0("x", 1:10)), paste0("x", 1:10), function(n, set) {
      x <- covariates(n, 10)
      t <- set(coin(n))
      data.frame(x, t, y = t * x$x1 + rnorm(n))
    }
  ),
  polarised = effect_design("tuning", 200, FALSE, y ~ t, character(), function(n, set) {
    t <- set(coin(n))
    item <- function(chances) sample(5, n, TRUE, chances)
    answer <- ifelse(t, item(c(0.35, 0.1, 0.1, 0.1, 0.35)), item(c(0.05, 0.2, 0.5, 0.2, 0.05)))
    data.frame(t, y = +(answer == 5))
  }, "binomial"),
  responders = effect_design("tuning", 200, FALSE, y ~ t, character(), function(n, set) {
    t <- set(coin(n))
    data.frame(t, y = t * 10 * coin(n, 0.1) + rnorm(n))
  }),
  linear = effect_design(
    "tuning", 100, FALSE, confounded_by(paste0("x", 1:3)), paste0("x", 1:3), function(n, set) {
      x <- covariates(n, 3)
      t <- set(coin(n, plogis(0.6 * rowSums(x))))
      data.frame(x, t, y = t + rowSums(x) + rnorm(n))
    }
  ),
  skewed_dose = effect_design(
    "tuning", 150, FALSE, confounded_by(c("x1", "x2")), c("x1", "x2"), function(n, set) {
      x1 <- rexp(n)
      x2 <- rpois(n, 2)
      t <- set(round(12 + x1 - 0.4 * x2 + 2 * rnorm(n)))
      data.frame(x1, x2, t, y = 0.5 * t + x1 - 0.5 * x2 + 3 * rexp(n))
    }
  ),
  uneven = effect_design("tuning", 400, FALSE, confounded_by("x"), "x", function(n, set) {
    x <- rnorm(n)
    t <- set(coin(n, plogis(x - 1)))
    data.frame(x, t, y = t * (1 + 0.4 * x) + x + 0.15 * x^2 + rnorm(n))
  }),
  logistic = effect_design(
    "tuning", 300, FALSE, confounded_by(c("x1", "x2")), c("x1", "x2"), function(n, set) {
      x <- covariates(n, 2)
      t <- set(coin(n, plogis(x$x1)))
      data.frame(x, t, y = coin(n, plogis(t - 1 + 1.2 * x$x1 + 0.6 * x$x2)))
    }, "binomial"
  ),
  chain = effect_design("tuning", 200, TRUE, list(m ~ t, y ~ m), character(), function(n, set) {
    t <- set(coin(n))
    m <- 0.8 * t + rnorm(n)
    data.frame(t, m, y = 0.5 * m + rnorm(n))
  }),
  nonlinear_chain = effect_design(
    "tuning", 300, TRUE, list(t ~ x, m ~ t, y ~ m + x), "x", function(n, set) {
      x <- rnorm(n)
      t <- set(coin(n, plogis(x)))
      m <- 0.8 * t + rnorm(n)
      data.frame(x, t, m, y = 0.3 * m + 0.2 * m^2 + x + rnorm(n))
    }
  ),
  front_door = effect_design("tuning", 300, TRUE, front_door(), NULL, function(n, set) {
    u <- rnorm(n)
    t <- set(coin(n, plogis(u)))
    m <- t + rnorm(n)
    data.frame(t, m, y = 0.6 * m + u + rnorm(n))
  })
)

report_designs <- list(
  five_confounders = effect_design(
    "report", 100, FALSE, confounded_by(paste0("x", 1:5)), paste0("x", 1:5), function(n, set) {
      x <- covariates(n, 5)
      t <- set(coin(n, plogis(0.5 * x$x1 - 0.5 * x$x2 + 0.3 * x$x3)))
      data.frame(x, t, y = 0.5 * t + x$x1 - 0.7 * x$x2 + 0.5 * x$x4 + rt(n, 5))
    }
  ),
  curved_confounder = effect_design(
    "report", 500, FALSE, confounded_by(c("x1", "x2")), c("x1", "x2"), function(n, set) {
      x <- covariates(n, 2)
      t <- set(coin(n, plogis(abs(x$x1) - 0.8 + 0.5 * x$x2)))
      data.frame(x, t, y = t + 2 * cos(x$x1) + sin(x$x2) + rnorm(n))
    }
  ),
  counts = effect_design(
    "report", 300, FALSE, confounded_by(c("x", "g")), c("x", "g"), function(n, set) {
      x <- rnorm(n)
      g <- sample(3, n, TRUE)
      t <- set(coin(n, plogis(0.6 * x + 0.5 * (g == 2))))
      y <- rnbinom(n, size = 4, mu = exp(0.5 + 0.4 * t + 0.5 * x + 0.3 * (g == 2)))
      data.frame(x, g = factor(g), t, y)
    }, "poisson"
  ),
  rare_event = effect_design(
    "report", 1000, FALSE, confounded_by(c("x", "z")), c("x", "z"), function(n, set) {
      x <- runif(n, -2, 2)
      z <- coin(n, 0.3)
      t <- set(coin(n, plogis(0.7 * x + z - 0.5)))
      data.frame(x, z, t, y = coin(n, plogis(0.6 * t - 2.5 + 0.6 * x + 0.8 * z)))
    }, "binomial"
  ),
  dose = effect_design(
    "report", 200, FALSE, confounded_by(c("x1", "x2")), c("x1", "x2"), function(n, set) {
      x <- covariates(n, 2)
      t <- set(0.8 * x$x1 + 0.5 * x$x2 + 1.5 * rnorm(n))
      data.frame(x, t, y = 0.4 * t + x$x1 + 0.5 * x$x2 + rnorm(n, 0, 1 + 0.5 * (x$x1 > 0)))
    }
  ),
  long_chain = effect_design(
    "report", 100, TRUE, list(m1 ~ t, m2 ~ m1, y ~ m2), character(), function(n, set) {
      t <- set(coin(n))
      m1 <- t + rnorm(n)
      m2 <- 0.7 * m1 + rnorm(n)
      data.frame(t, m1, m2, y = 0.6 * m2 + rnorm(n))
    }
  ),
  two_mediators = effect_design(
    "report", 400, TRUE, list(t ~ x, m1 ~ t + x, m2 ~ t, y ~ m1 + m2 + x), "x", function(n, set) {
      x <- rnorm(n)
      t <- set(0.7 * x + 1.5 * rnorm(n))
      m1 <- 0.3 * t + 0.5 * x + rnorm(n)
      m2 <- coin(n, plogis(0.5 * t))
      data.frame(x, t, m1, m2, y = 0.4 * m1 + 0.6 * m2 + 0.5 * x + rnorm(n))
    }
  ),
  binary_chain = effect_design(
    "report", 500, TRUE, list(t ~ x, m ~ t + x, y ~ m + x), "x", function(n, set) {
      x <- rnorm(n)
      t <- set(coin(n, plogis(0.8 * x)))
      m <- 0.7 * t + 0.4 * x + rexp(n)
      data.frame(x, t, m, y = coin(n, plogis(m - 1.5 + 0.5 * x)))
    }, "binomial"
  ),
  strong_mediator = effect_design(
    "report", 200, TRUE, list(m ~ t, y ~ m), character(), function(n, set) {
      t <- set(coin(n, 0.4))
      m <- t + rnorm(n)
      data.frame(t, m, y = m + rnorm(n))
    }
  ),
  binary_front_door = effect_design(
    "report", 1000, TRUE, front_door(c("x", "t", "->"), c("x", "m", "->"), c("x", "y", "->")), NULL,
    function(n, set) {
      u <- rnorm(n)
      x <- rnorm(n)
      t <- set(coin(n, plogis(u + 0.5 * x)))
      m <- coin(n, plogis(1.5 * t - 0.7 + 0.4 * x))
      data.frame(x, t, m, y = m * (1 + 0.5 * u) + u + 0.5 * x + rnorm(n))
    }
  )
)

effect_designs <- c(tuning_designs, report_designs)

# Of one more unit, or of treating all against none. Both worlds share their random numbers.
true_effect <- function(design, rows = 5e5) {
  is_binary <- all(design$draw(100, identity)$t %in% 0:1)
  mean_under <- function(set) withr::with_seed(1, mean(design$draw(rows, set)$y))
  if (is_binary) {
    mean_under(function(t) 0 * t + 1) - mean_under(function(t) 0 * t)
  } else {
    mean_under(function(t) t + 1) - mean_under(identity)
  }
}
