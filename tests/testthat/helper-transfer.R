# Panels with known components. `mix` takes a matrix of components to a matrix of rows.
simulate_panel <- function(domains = 9, rows = 30, d = 3, mix = mix_linearly) {
  domain <- rep(seq_len(domains), rows * rep(1, domains))
  means <- matrix(rnorm(domains * d, sd = 0.7), domains)
  scales <- matrix(exp(runif(domains * d, -1.2, 0.3)), domains)
  components <- means[domain, ] + scales[domain, ] * rnorm(length(domain) * d)
  data <- data.frame(site = paste0("site", domain), mix(components))
  names(data)[-1] <- letters[seq_len(d)]
  structure(data, components = components)
}

mix_linearly <- function(s) {
  s %*% (diag(ncol(s)) + 0.5 * upper.tri(diag(ncol(s))) - 0.3 * lower.tri(diag(ncol(s))))
}

mix_with_curve <- function(s) {
  s[, 2] <- s[, 2] + s[, 1]^2
  s
}

# For each true component, its best absolute rank correlation with an estimated one.
recovery <- function(estimated, truth) {
  apply(abs(cor(estimated, truth, method = "spearman")), 2, max)
}

quick_mechanism <- function(data, ..., ensemble = 2) {
  learn_mechanism(data, "site", ..., ensemble = ensemble, threads = 1)
}

# y = period effect + domain intercept + slope * x + an autoregression. The slopes are an attribute.
simulate_series <- function(domains = 20, periods = 15, persistence = 0.8) {
  data <- expand.grid(year = 2000L + seq_len(periods), site = seq_len(domains))
  slopes <- rnorm(domains, 1, 0.3)
  errors <- replicate(domains, {
    stats::filter(rnorm(periods + 30, sd = 0.3), persistence, "recursive")[-(1:30)]
  })
  data$x <- rnorm(nrow(data))
  data$y <- rnorm(periods) + rnorm(domains)[data$site] + slopes[data$site] * data$x + c(errors)
  structure(data, slopes = slopes)
}

# Continues `routine_examples`.
transfer_routine_examples <- quote({
  predict.mechanism(mechanism, panel[7:8, ], "y", panel[1:6, ])
  panel$year <- 1:12
  panel$y <- panel$y + sin(panel$year / 2 + panel$site) * 3
  lasting <- learn_mechanism(panel, "site", time = "year")
  predict.mechanism(lasting, panel[7:8, ], "y", panel[1:6, ], interval = "prediction", by = "site")
  panel$y <- panel$x + sin(2 * panel$x)^2 + runif(72, 0, 0.01)
  augment_transfer(panel[1:6, ], learn_mechanism(panel, "site", time = "year"), size = 20)
  panel <- transform(panel[1:2], y = x + rexp(72))
  augment_transfer(panel[1:6, ], learn_mechanism(panel, "site", layers = 0), size = 20)
})

# Independent rows of a predictor, by period `t` within domain `id`.
blank_panel <- function(domains, periods) {
  data <- expand.grid(t = seq_len(periods), id = seq_len(domains))
  transform(data, x = rnorm(nrow(data)))
}

learn_panel <- function(data, ...) learn_mechanism(data, "id", time = "t", ...)

# An autoregression for each domain of a balanced panel.
lasting_errors <- function(data, persistence = 0.8, sd = 0.5) {
  c(replicate(max(data$id), stats::arima.sim(list(ar = persistence), max(data$t), sd = sd)))
}
