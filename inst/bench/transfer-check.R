# False alarms and power of check_mechanism(), at alpha = 0.05. From the package root:
# Rscript inst/bench/transfer-check.R
#
# Each mechanism is learned from 20 domains of 200 rows, and checked on new domains one at a time.
# In a departure, the second component gains a multiple of a function of the first, or has its
# spread set by it.

library(causalaug)
source(file.path("inst", "bench", "common.R"))
source(bench_file("transfer-nonlinear-maps.R"))
options(causalaug.threads = 1L)

departures <- list(
  none = function(z, s) s,
  linear = function(z, s) s + 0.5 * sd(s) * z,
  curved = function(z, s) s + 0.5 * sd(s) * z^2,
  spread = function(z, s) mean(s) + (s - mean(s)) * exp(0.5 * z)
)

alarm_rate <- function(departure, rows, mix, mechanism, domains = 40) {
  depart <- function(s) {
    for (i in split(seq_len(nrow(s)), rep(seq_len(domains), each = rows))) {
      s[i, 2] <- departures[[departure]](drop(scale(s[i, 1])), s[i, 2])
    }
    mix(s)
  }
  data <- simulate_domains(depart, rep(rows, domains))$data
  mean(check_mechanism(mechanism, data)$p_value <= 0.05)
}

linear_family <- function() {
  mixing <- random_rotation() %*% diag(runif(4, 0.5, 2)) %*% random_rotation()
  function(s) s %*% mixing
}

set.seed(4)
families <- list(linear = linear_family, nonlinear = nonlinear_families$waves$draw)
grid <- expand.grid(departure = names(departures), rows = c(10L, 30L, 100L, 300L))
results <- do.call(rbind, lapply(names(families), function(name) {
  rates <- replicate(10, {
    mix <- families[[name]]()
    mechanism <- learn_mechanism(simulate_domains(mix, rep(200, 20))$data, "domain")
    mapply(alarm_rate, as.character(grid$departure), grid$rows, MoreArgs = list(mix, mechanism))
  })
  data.frame(mechanism = name, grid, domains = 400L, alarm_rate = unname(rowMeans(rates)))
}))
print(xtabs(alarm_rate ~ rows + departure + mechanism, write_result(results, "transfer-check")))
