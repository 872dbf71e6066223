# Designs for missing.R. Each makes complete rows, removes cells at random given what stays
# observed, and has a graph that is right and a regression.

# Each of `columns` is missing more often as its column of `causes` rises.
lose_by <- function(columns, causes, intercept = -0.5) {
  function(data) {
    for (k in seq_along(columns)) {
      chance <- stats::plogis(intercept + 1.5 * drop(scale(data[[causes[k]]])))
      data[stats::runif(nrow(data)) < chance, columns[k]] <- NA
    }
    data
  }
}

lose_anywhere <- function(share) {
  function(data) {
    data[] <- lapply(data, function(x) replace(x, stats::runif(length(x)) < share, NA))
    data
  }
}

every_arrow <- function(names) {
  lapply(seq_along(names)[-1L], function(j) stats::reformulate(names[seq_len(j - 1L)], names[j]))
}

# A `family` of NULL means a Cox model.
design <- function(n, make, remove, graph, formula, informs = FALSE, family = stats::gaussian) {
  mget(names(formals()))
}

# Each column has one or two of the three before it as causes.
sparse_design <- function(columns, n, share, seed) {
  names <- paste0("v", seq_len(columns))
  causes <- withr::with_seed(seed, lapply(seq_len(columns), function(j) {
    near <- utils::tail(seq_len(j - 1L), 3L)
    near[sample.int(length(near), min(length(near), sample(2L, 1L)))]
  }))
  make <- function(n) {
    x <- matrix(stats::rnorm(n * columns, sd = 0.75), n, dimnames = list(NULL, names))
    for (j in seq_len(columns)) x[, j] <- x[, j] + 0.45 * rowSums(x[, causes[[j]], drop = FALSE])
    as.data.frame(x)
  }
  graph <- Map(function(j, y) stats::reformulate(names[j], y), causes[-1L], names[-1L])
  formula <- stats::reformulate(names[columns - 1:4], names[columns])
  design(n, make, lose_anywhere(share), graph, formula, informs = TRUE)
}

linear_rows <- function(slopes, noise = stats::rnorm, product = 0, square = 0) {
  function(n) {
    z <- stats::rnorm(n)
    x <- slopes[1L] * z + stats::rnorm(n)
    y <- slopes[2L] * x + slopes[3L] * z + product * x * z + square * x^2 + noise(n)
    data.frame(z, x, y)
  }
}

survey_rows <- function(slope) {
  function(n) {
    age <- round(stats::runif(n, 18, 80))
    region <- factor(sample(c("north", "south", "west"), n, TRUE))
    school <- findInterval(stats::rnorm(n) - (age - 50) / 40, c(-1, -0.3, 0.4, 1.1)) + 1L
    income <- exp(0.25 * school + 0.3 * (region == "west") + stats::rnorm(n, 0, 0.5))
    chance <- stats::plogis(slope * (school - 3 + log(income) - 1) + (age - 50) / 30)
    data.frame(age, region, school, income, votes = stats::rbinom(n, 1L, chance))
  }
}

survival_rows <- function(n) {
  x <- stats::rnorm(n)
  z <- x / 2 + stats::rnorm(n)
  ends <- cbind(stats::rexp(n, exp(x + z / 2)), stats::rexp(n, 0.5))
  data.frame(z, x, time = pmin(ends[, 1L], ends[, 2L]), event = as.integer(ends[, 1L] < ends[, 2L]))
}

tuning_designs <- function() {
  full <- every_arrow(c("z", "x", "y"))
  list(
    cause = design(
      120, linear_rows(c(0.3, 1, -0.5)), lose_by("x", "y", -1), full,
      y ~ x + z
    ),
    tight = design(
      200, linear_rows(c(0.3, 4, 1)), lose_by("x", "y", 0), full, y ~ x + z
    ),
    sparse = sparse_design(7L, 100, 0.2, 1L),
    survey = design(
      200, survey_rows(0.3), lose_anywhere(0.15),
      every_arrow(c("age", "region", "school", "income", "votes")), votes ~ school + log(income),
      family = stats::binomial
    )
  )
}

reported_designs <- function() {
  full <- every_arrow(c("z", "x", "y"))
  skewed <- function(n) stats::rexp(n) - 1
  list(
    outcome = design(
      200, linear_rows(c(0.5, 0.7, 0.4)), lose_by("y", "x"), full, y ~ z
    ),
    cause = design(
      200, linear_rows(c(0.5, 0.5, 0.5)), lose_by("x", "y"), full, y ~ x + z
    ),
    interaction = design(
      300, linear_rows(c(0.3, 0.5, 0.5), skewed, 0.5), lose_by("x", "y", -1),
      full, y ~ x * z
    ),
    curve = design(
      300, linear_rows(c(0.3, 0.6, 0.5), square = 0.3), lose_by("x", "y", -1),
      full, y ~ x + I(x^2) + z
    ),
    survey = design(
      300, survey_rows(0.5),
      lose_by(c("income", "school"), c("votes", "age"), -1.5),
      as_admg(tiers = list(c("age", "region"), "school", "income", "votes")),
      votes ~ age + school + log(income),
      family = stats::binomial
    ),
    mediator = design(
      200, linear_rows(c(0.6, 0.5, 0)), lose_by("x", "y", -1),
      list(x ~ z, y ~ x), y ~ z,
      informs = TRUE
    ),
    cox = design(
      500, survival_rows, function(d) replace(d, cbind(which(stats::runif(nrow(d)) < 0.4), 2L), NA),
      every_arrow(c("z", "x", "time", "event")), survival::Surv(time, event) ~ x + z,
      family = NULL
    ),
    scattered = sparse_design(12L, 150, 0.1, 2L),
    split = utils::modifyList(sparse_design(6L, 300, 0, 3L), list(remove = function(d) {
      for (form in 1:3) d[seq_len(nrow(d)) %% 3L == form - 1L, c(form, form + 3L)] <- NA
      d
    }))
  )
}

# Each real population's first regression. Its outcome is kept, and decides how often the first
# predictor is missing; a twentieth of the other cells go at random.
population_designs <- function(populations) {
  families <- list(lm = stats::gaussian, logit = stats::binomial, poisson = stats::poisson)
  lapply(populations, function(population) {
    fit <- population$fits[[1L]]
    names <- all.vars(fit$formula)
    # mice would return a logical column as numbers.
    flags <- setdiff(names(Filter(is.logical, population$data)), names[[1L]])
    population$data[flags] <- lapply(population$data[flags], factor)
    remove <- function(data) {
      others <- setdiff(names(data), names[1:2])
      data[others] <- lose_anywhere(0.05)(data[others])
      chance <- stats::plogis(drop(scale(rank(data[[names[[1L]]]]))) - 1)
      data[stats::runif(nrow(data)) < chance, names[[2L]]] <- NA
      data
    }
    make <- function(n) population$data[sample.int(nrow(population$data), n, replace = TRUE), ]
    design(300, make, remove, population$graph, fit$formula, TRUE, families[[fit$learner]])
  })
}
