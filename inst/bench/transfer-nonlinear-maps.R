# Simulated mechanisms of four components, each drawn afresh. Defaults were chosen on the "tuning"
# families only. The last column is the outcome.

random_rotation <- function(d = 4) {
  qr.Q(qr(matrix(stats::rnorm(d * d), d)))
}

# A smooth random function of two columns, with a standard deviation near one.
random_surface <- function(units = 6) {
  inner <- matrix(stats::rnorm(3 * units), 3)
  outer <- stats::rnorm(units, sd = 1.3 / sqrt(units))
  function(x) drop(tanh(cbind(1, x) %*% inner) %*% outer)
}

signed <- function(count, low, high) {
  sample(c(-1, 1), count, replace = TRUE) * stats::runif(count, low, high)
}

nonlinear_families <- list(
  equations = list(role = "tuning", draw = function() {
    b <- signed(6, 0.5, 1)
    function(s) {
      x2 <- s[, 2] + b[1] * s[, 1]^2
      x3 <- s[, 3] + 1.5 * b[2] * sin(1.5 * s[, 1]) + b[3] * x2
      cbind(s[, 1], x2, x3, 0.4 * s[, 4] + 2 * b[4] * tanh(x2) + b[5] * x3 + b[6] * s[, 1])
    }
  }),
  couplings = list(role = "tuning", draw = function() {
    turns <- replicate(3, random_rotation(), simplify = FALSE)
    curves <- replicate(4, random_surface())
    function(s) {
      for (l in 1:2) {
        s <- s %*% turns[[l]]
        s[, 3:4] <- s[, 3:4] + cbind(curves[[2 * l - 1]](s[, 1:2]), curves[[2 * l]](s[, 1:2]))
      }
      s %*% turns[[3]]
    }
  }),
  perceptron = list(role = "tuning", draw = function() {
    turns <- replicate(3, random_rotation(), simplify = FALSE)
    leak <- function(x) 0.3 * x + 0.7 * log1p(exp(2 * x)) / 2
    function(s) leak(2 * leak(s %*% turns[[1]]) %*% turns[[2]]) %*% turns[[3]]
  }),
  skewed = list(role = "tuning", draw = function() {
    turn <- random_rotation()
    function(s) {
      x <- s %*% turn
      cbind(exp(0.6 * x[, 1]), sinh(x[, 2]), x[, 3] + 0.2 * x[, 3]^3, x[, 4] + tanh(2 * x[, 4]))
    }
  }),
  products = list(role = "held out", draw = function() {
    b <- signed(5, 0.5, 1)
    function(s) {
      x2 <- s[, 2] * exp(0.3 * tanh(s[, 1])) + 1.5 * b[1] * tanh(s[, 1])
      x3 <- s[, 3] + b[2] * s[, 1] * x2
      cbind(s[, 1], x2, x3, 0.4 * s[, 4] + 2 * b[3] * cos(s[, 1]) + b[4] * abs(x2) + b[5] * x3)
    }
  }),
  waves = list(role = "held out", draw = function() {
    turns <- replicate(2, random_rotation(), simplify = FALSE)
    function(s) {
      x <- s %*% turns[[1]]
      for (j in 2:4) x[, j] <- x[, j] + sin(1.5 * x[, j - 1])
      x %*% turns[[2]]
    }
  }),
  surfaces = list(role = "held out", draw = function() {
    curves <- replicate(4, random_surface())
    function(s) {
      x2 <- s[, 2] + curves[[1]](cbind(s[, 1], -s[, 1]))
      x3 <- s[, 3] + 1.5 * curves[[2]](cbind(s[, 1], x2))
      y <- 0.3 * s[, 4] + 1.5 * curves[[3]](cbind(s[, 1], x3)) + 1.5 * curves[[4]](cbind(x2, x3))
      cbind(s[, 1], x2, x3, y)
    }
  })
)

# Each domain has its own location and scale for each component. Returns `data` and `components`.
simulate_domains <- function(mix, rows, noise = stats::rnorm) {
  domain <- rep(seq_along(rows), rows)
  location <- matrix(stats::rnorm(4 * length(rows), sd = 0.6), ncol = 4)
  scale <- matrix(stats::runif(4 * length(rows), 0.3, 1.2), ncol = 4)
  components <- location[domain, ] + scale[domain, ] * noise(4 * length(domain))
  data <- stats::setNames(data.frame(domain, mix(components)), c("domain", "x1", "x2", "x3", "y"))
  list(data = data, components = components)
}

laplace_noise <- function(n) {
  (stats::rexp(n) - stats::rexp(n)) / sqrt(2)
}

# The mean absolute rank correlation under the best one-to-one matching of components.
rank_recovery <- function(estimated, truth) {
  correlation <- abs(stats::cor(estimated, truth, method = "spearman"))
  matchings <- as.matrix(expand.grid(rep(list(1:4), 4)))
  matchings <- matchings[apply(matchings, 1, anyDuplicated) == 0, ]
  max(apply(matchings, 1, function(j) mean(correlation[cbind(1:4, j)])))
}
