# The tables, distributions and planted faults of false-alarms.R and false-refusals.R.

package_sets <- list(
  tuning = c("AER", "datasets", "lavaan", "MASS", "mice", "mlbench", "nlme", "survey"),
  report = c("carData", "ISLR2", "lme4", "MatchIt", "modeldata", "plm", "survival", "wooldridge")
)
sample_sizes <- c(6L, 10L, 20L, 30L, 50L, 100L, 200L)

package_tables <- function(package) {
  items <- utils::data(package = package)$results[, "Item"]
  home <- new.env()
  utils::data(list = unique(sub(".*[(](.*)[)]", "\\1", items)), package = package, envir = home)
  tables <- Filter(is.data.frame, mget(ls(home), home))
  lapply(tables, function(table) {
    table <- causalaug:::plain_frame(table)
    table[vapply(table, function(x) !is.list(x) && NCOL(x) == 1L && !all(is.na(x)), NA)]
  })
}

pick <- function(x) x[[sample.int(length(x), 1L)]]
log_uniform <- function(low, high) exp(stats::runif(1L, log(low), log(high)))

# Measurements on a random scale, recorded with no, one or two decimals, or with all.
recorded <- function(x) round(x * log_uniform(1, 100), pick(c(0, 0, 1, 2, 15)))

distributions <- list(
  poisson = function(n) stats::rpois(n, log_uniform(0.2, 100)),
  overdispersed = function(n) stats::rnbinom(n, log_uniform(0.3, 5), mu = log_uniform(0.5, 50)),
  zero_inflated = function(n) stats::rbinom(n, 1L, 0.5) * stats::rpois(n, log_uniform(1, 30)),
  binomial = function(n) stats::rbinom(n, pick(c(1, 5, 10, 100)), stats::runif(1L)),
  scale = function(n) {
    points <- pick(c(4L, 5L, 7L, 10L))
    sample.int(points, n, TRUE, stats::rgamma(points, 3))
  },
  percent = function(n) round(100 * stats::rbeta(n, log_uniform(0.5, 5), log_uniform(0.5, 5))),
  normal = function(n) recorded(stats::rnorm(n, stats::runif(1L, 0, 4))),
  heavy = function(n) recorded(stats::rt(n, 3) + stats::runif(1L, 0, 4)),
  lognormal = function(n) recorded(stats::rlnorm(n, 0, stats::runif(1L, 0.3, 2))),
  exponential = function(n) recorded(stats::rexp(n)),
  pareto = function(n) recorded(stats::runif(n)^(-1 / stats::runif(1L, 1, 3)))
)

# Puts `code` in a twentieth of the rows. NA stands for the shortest run of nines above the values.
plant_code <- function(x, code) {
  if (is.na(code)) code <- 10^max(2, ceiling(log10(max(abs(x), na.rm = TRUE) + 2))) - 1
  replace(x, sample(length(x), ceiling(0.05 * length(x))), code)
}

plant_totals <- function(numbers) {
  list2DF(lapply(numbers, function(x) c(x, sum(as.double(x), na.rm = TRUE))))
}

is_plain_number <- function(x) is.numeric(x) && !is.object(x)
