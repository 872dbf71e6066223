# Simulated designs in which the graph is right. Each has `make(n)`, `graph`, `learner`, `formula`,
# the `term` of interest, and whether the graph `informs` that term.

learners <- list(
  lm = function(fit, formula) fit(stats::lm, formula),
  logit = function(fit, formula) fit(stats::glm, formula, family = stats::binomial),
  poisson = function(fit, formula) fit(stats::glm, formula, family = stats::poisson),
  ordered = function(fit, formula) fit(MASS::polr, formula),
  cox = function(fit, formula) fit(survival::coxph, formula)
)

# The dots keep a column such as `t` from being taken for `term`.
design <- function(.learner, .formula, .term, .graph, .informs, ..., weights = NULL) {
  columns <- rlang::enexprs(...)
  graph <- causalaug::as_admg(.graph)
  list(
    learner = .learner, formula = .formula, term = .term, graph = graph,
    informs = .informs, weights = weights,
    make = function(n) {
      data <- list(n = n)
      for (name in names(columns)) data[[name]] <- eval(columns[[name]], data, globalenv())
      as.data.frame(data[names(data) %in% c(graph$nodes, weights)])
    }
  )
}

coin <- function(n, p = 0.5) stats::rbinom(n, 1L, p)
chance <- function(eta) coin(length(eta), stats::plogis(eta))
grade <- function(eta) {
  cut(eta + stats::rlogis(length(eta)), c(-Inf, -1.5, 0, 1.5, Inf), ordered_result = TRUE)
}
lifetime <- function(eta) stats::rexp(length(eta), exp(eta))
category <- function(eta) {
  factor(max.col(cbind(eta, 0, -eta) + stats::rnorm(3L * length(eta))), 1:3, c("a", "b", "c"))
}
mediated <- list(m ~ t, y ~ m)
forked <- list(t ~ x, y ~ x)

tuning_designs <- list(
  threshold = design("lm", y ~ t + I(x > 0), "t", list(t ~ x, y ~ t + x), FALSE,
    x = rnorm(n), t = coin(n, ifelse(x > 0, 0.9, 0.1)), y = 2 * (x > 0) + rnorm(n, 0, 0.5)
  ),
  interaction = design("lm", y ~ t * a, "t:a", y ~ t + a + b + c + d + e + f + g + h + i + j, FALSE,
    a = rnorm(n), b = rnorm(n), c = rnorm(n), d = rnorm(n), e = rnorm(n), f = rnorm(n),
    g = rnorm(n), h = rnorm(n), i = rnorm(n), j = rnorm(n), t = coin(n), y = t * a + rnorm(n)
  ),
  polarised = design("lm", I(y == 5) ~ t, "t", list(y ~ t + x), FALSE,
    t = coin(n), x = rnorm(n),
    y = ifelse(t, sample(5, n, TRUE, c(7, 2, 2, 2, 7)), sample(5, n, TRUE, c(1, 4, 10, 4, 1)))
  ),
  responders = design("lm", y ~ t, "t", y ~ t + x, FALSE,
    t = coin(n), x = rnorm(n), y = t * 10 * coin(n, 0.1) + x + rnorm(n)
  ),
  mediator = design("lm", y ~ t, "t", mediated, TRUE,
    t = coin(n), m = t + rnorm(n), y = 0.6 * m + rnorm(n)
  ),
  covariate = design("lm", y ~ t, "t", y ~ t + x, TRUE,
    t = coin(n), x = rnorm(n), y = t + 1.5 * x + rnorm(n)
  ),
  curved_mediator = design("lm", y ~ t, "t", mediated, TRUE,
    t = rnorm(n), m = tanh(t) + rnorm(n, 0, 0.5), y = 0.7 * abs(m + 0.5) + rnorm(n)
  ),
  shared_step = design("lm", y ~ t, "t", forked, FALSE,
    x = rnorm(n), t = 2 * (x > 0) + rnorm(n), y = 2 * (x > 0) + rnorm(n)
  ),
  shared_weak_curve = design("lm", y ~ t + x, "t", forked, FALSE,
    x = rnorm(n), t = x + 0.25 * x^2 + rnorm(n), y = x + 0.25 * x^2 + rnorm(n)
  ),
  shared_product = design("lm", y ~ t, "t", list(t ~ a + b, y ~ a + b), FALSE,
    a = rnorm(n), b = coin(n), t = a * b + rnorm(n), y = a * b + rnorm(n)
  ),
  logs = design("lm", log(y) ~ log(t), "log(t)", mediated, TRUE,
    t = rlnorm(n), m = sqrt(t) * rlnorm(n, 0, 0.5), y = m^0.7 * rlnorm(n, 0, 0.7)
  ),
  surveyed = design("lm", y ~ t, "t", mediated, TRUE,
    w = rlnorm(n, 0, 0.7), t = rnorm(n), m = t + rnorm(n), y = 0.5 * m + rnorm(n), weights = "w"
  ),
  logit_mediator = design("logit", y ~ t, "t", mediated, TRUE,
    t = coin(n), m = t + rnorm(n), y = chance(m - 0.5)
  ),
  poisson_mediator = design("poisson", y ~ t, "t", mediated, TRUE,
    t = rnorm(n), m = 0.6 * t + rnorm(n), y = rpois(n, exp(0.3 + 0.4 * m))
  ),
  ordered_mediator = design("ordered", y ~ t, "t", mediated, TRUE,
    t = coin(n), m = t + rnorm(n), y = grade(m - 0.5)
  ),
  cox_mediator = design("cox", survival::Surv(y, seen) ~ t, "t", c(mediated, seen ~ y + m), TRUE,
    t = coin(n), m = t + rnorm(n), y = lifetime(0.5 * m), seen = coin(n, 0.8)
  )
)

# No default may be chosen on these.
report_designs <- list(
  spline = design("lm", y ~ t + splines::ns(x, 4), "t", list(t ~ x, y ~ t + x + z), TRUE,
    x = runif(n, -2, 2), z = rnorm(n), t = chance(sin(2 * x)),
    y = t + sin(2 * x) + 1.6 * z + rnorm(n)
  ),
  coded_factor = design("lm", y ~ factor(k), "factor(k)2", list(k ~ x, y ~ k + z), TRUE,
    x = rnorm(n), z = rnorm(n), k = as.integer(category(x)),
    y = c(0, 2, 0.5)[k] + 1.5 * z + rnorm(n)
  ),
  proxies = design("lm", y ~ x + a + b, "x", list(a ~ x, b ~ x, y ~ x), TRUE,
    x = rnorm(n), a = x + rnorm(n), b = x + rnorm(n), y = x + rnorm(n)
  ),
  long_chain = design("lm", y ~ t, "t", list(a ~ t, b ~ a, y ~ b), TRUE,
    t = rnorm(n), a = chance(2 * t), b = a + rexp(n), y = 0.7 * b + rt(n, 4)
  ),
  root_response = design("lm", sqrt(y) ~ t + I(x > 1), "t", list(t ~ x, m ~ t + x, y ~ m), TRUE,
    x = rexp(n), t = coin(n, ifelse(x > 1, 0.7, 0.3)), m = t + (x > 1) + rnorm(n),
    y = (4 + 0.5 * m + runif(n, -1.5, 1.5))^2
  ),
  moderated = design("lm", y ~ t * g, "t:gb", list(m ~ t + g, y ~ m), TRUE,
    t = rnorm(n), g = factor(sample(c("a", "b"), n, TRUE)), m = t * (g == "b") + rnorm(n),
    y = 0.6 * m + rnorm(n)
  ),
  shared_wave = design("lm", y ~ t + x, "t", forked, FALSE,
    x = runif(n, -2, 2), t = sin(2 * x) + rnorm(n), y = sin(2 * x) + rnorm(n)
  ),
  uneven_spread = design("lm", y ~ t + x, "t", list(t ~ x, y ~ t + x + z), FALSE,
    x = rnorm(n), z = rlnorm(n), t = chance(x), y = t + x + 0.2 * z + exp(x / 2 + t / 2) * rnorm(n)
  ),
  confounded = design("lm", y ~ t + x, "x", list(t ~ x, m ~ t, y ~ m, t ~ ~y), FALSE,
    x = rnorm(n), u = rnorm(n), t = x + u + rnorm(n), m = t + rnorm(n), y = m + u + rnorm(n)
  ),
  surveyed_trial = design("lm", y ~ t, "t", y ~ t + x, TRUE,
    w = rlnorm(n, 0, 0.8), t = coin(n), x = rnorm(n), y = t * log(w) + 2 * x + rnorm(n),
    weights = "w"
  ),
  logit_step = design("logit", y ~ t + I(x > 0), "t", list(t ~ x, y ~ t + x + z), FALSE,
    x = rnorm(n), z = rnorm(n), t = coin(n, ifelse(x > 0, 0.75, 0.25)),
    y = chance(1.5 * (x > 0) - 0.75 + 0.5 * z)
  ),
  logit_interaction = design("logit", y ~ t * x, "t:x", y ~ t + x + z, FALSE,
    t = coin(n), x = rnorm(n), z = rnorm(n), y = chance(0.8 * t * x + 0.5 * z)
  ),
  logit_chain = design("logit", y ~ t + x, "t", list(t ~ x, m ~ t + x, y ~ m), TRUE,
    x = rnorm(n), t = x / 2 + rnorm(n), m = 0.6 * t + 0.3 * x + rnorm(n), y = chance(0.8 * m)
  ),
  logit_survey = design("logit", y ~ t, "t", mediated, TRUE,
    w = rexp(n) + 0.3, t = rnorm(n), m = 0.7 * t + rnorm(n), y = chance(0.8 * m), weights = "w"
  ),
  poisson_trial = design("poisson", y ~ t, "t", y ~ t + x, TRUE,
    t = coin(n), x = runif(n, -1.5, 1.5), y = rpois(n, exp(1.5 + 0.3 * t + 0.8 * x))
  ),
  poisson_log = design("poisson", y ~ t + log(x), "log(x)", list(t ~ x, y ~ t + x + z), FALSE,
    x = rlnorm(n), z = coin(n), t = chance(log(x)), y = rpois(n, sqrt(x) * exp(0.3 * t + 0.3 * z))
  ),
  poisson_factor = design("poisson", y ~ t, "t", mediated, TRUE,
    t = rnorm(n), m = category(t), y = rpois(n, c(2.5, 1.5, 1.8)[m])
  ),
  ordered_step = design("ordered", y ~ t + I(x > 0), "t", list(t ~ x, y ~ t + x + z), FALSE,
    x = rnorm(n), z = rnorm(n), t = coin(n, ifelse(x > 0, 0.8, 0.2)),
    y = grade(2 * (x > 0) - 1 + 0.5 * z)
  ),
  ordered_chain = design("ordered", y ~ t, "t", mediated, TRUE,
    t = rnorm(n), m = rpois(n, exp(0.8 + 0.3 * t)), y = grade(0.5 * m - 1.2)
  ),
  cox_interaction = design("cox", survival::Surv(y) ~ t * x, "t:x", y ~ t + x + z, FALSE,
    t = coin(n), x = rnorm(n), z = rnorm(n), y = lifetime(0.7 * t * x + 0.3 * z)
  ),
  cox_censored = design(
    "cox", survival::Surv(y, seen) ~ t, "t", c(mediated, seen ~ y + m), TRUE,
    t = rnorm(n), m = 0.7 * t + rnorm(n), event = lifetime(0.5 * m), end = runif(n, 0, 4),
    y = pmin(event, end), seen = as.integer(event <= end)
  ),
  cox_step = design("cox", survival::Surv(y) ~ t + I(x > 0), "I(x > 0)TRUE", forked, FALSE,
    x = rnorm(n), t = coin(n, ifelse(x > 0, 0.8, 0.2)), y = lifetime(x > 0)
  )
)
