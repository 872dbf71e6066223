# Tenfold input, a second thread, and the portable vector path, each against the same call without.

source(bench_file("simulate.R"), local = TRUE)

sampler_call <- function(rows, size, threads = 1L, seed = sample.int(1e6, 1L)) {
  table <- simulate_table("nonlinear", 20L, seed, rows)
  function() augment_graph(table$data, table$graph, size = size, threads = threads)
}

sampler_case <- function(work, size, baseline, calls) {
  list(
    work = paste("augment_graph(), 20 columns:", work), size = size, baseline = baseline,
    make = function() calls(sample.int(1e6, 1L))
  )
}

# `parents` gives a column's causes from its number.
linear_call <- function(columns, parents) {
  values <- matrix(stats::rnorm(200L * columns), 200L, dimnames = list(NULL, seq_len(columns)))
  for (j in seq_len(columns)[-1L]) values[, j] <- values[, j] + 0.5 * values[, j - 1L]
  causes <- lapply(seq_len(columns)[-1L], parents)
  ends <- list(from = unlist(causes), to = rep(seq_len(columns)[-1L], lengths(causes)))
  graph <- as_admg(data.frame(lapply(ends, as.character)))
  data <- as.data.frame(values)
  function() augment_graph(data, graph)
}

# One factor has a numeric cause, and is itself the cause of a number and of another factor.
factor_call <- function(levels) {
  x <- stats::rnorm(2000L)
  f <- ceiling(levels * stats::pnorm((x + stats::rnorm(2000L)) / sqrt(2)))
  g <- ifelse(stats::runif(2000L) < 0.5, f, sample.int(levels, 2000L, TRUE))
  data <- data.frame(x, f = factor(f), g = factor(g), y = x + f / levels + stats::rnorm(2000L))
  function() augment_graph(data, list(f ~ x, g ~ f, y ~ f + x))
}

growth_case <- function(work, unit, sizes, call_at, ...) {
  list(
    work = sprintf("augment_graph(), %s of %d %s", work, sizes[[2L]], unit), size = "tenfold",
    baseline = paste(sizes[[1L]], unit),
    make = function() list(ours = call_at(sizes[[2L]], ...), peer = call_at(sizes[[1L]], ...))
  )
}

draw_panel <- function(domains, rows) {
  domain <- rep(seq_len(domains), each = rows)
  scales <- matrix(stats::runif(domains * 4L, 0.3, 1.3), domains)
  x <- scales[domain, ] * stats::rnorm(4L * rows * domains)
  x[, 4L] <- x[, 4L] + 0.5 * x[, 1L]^2
  data.frame(domain, x %*% matrix(stats::rnorm(16L, sd = 0.2) + diag(4L), 4L))
}

# `prepare` returns a function of the thread count.
threads_case <- function(work, prepare) {
  list(
    work = paste0(work, ", two threads"), size = "tenfold", baseline = "one thread",
    make = function() {
      run <- prepare()
      stopifnot(identical(withr::with_seed(1L, run(1L)), withr::with_seed(1L, run(2L))))
      list(ours = function() run(2L), peer = function() run(1L))
    }
  )
}

speed_cases <- function() {
  list(
    growth_case("complete graph", "columns", c(100L, 300L), linear_call, function(j) 1:(j - 1L)),
    growth_case("chain", "columns", c(100L, 1000L), linear_call, function(j) j - 1L),
    growth_case("two factors", "levels", c(20L, 200L), factor_call),
    sampler_case("10,000 rows into 100,000", "usual", "none", function(seed) {
      list(ours = sampler_call(1e4, 1e5, seed = seed))
    }),
    sampler_case("100,000 rows into a million", "tenfold", "a tenth of both", function(seed) {
      list(ours = sampler_call(1e5, 1e6, seed = seed), peer = sampler_call(1e4, 1e5, seed = seed))
    }),
    sampler_case("10,000 rows, 16-byte vectors", "usual", "the widest vectors", function(seed) {
      run <- sampler_call(1e4, 1e5, seed = seed)
      list(ours = function() causalaug:::with_vector_width(16L, run()), peer = run)
    }),
    threads_case("augment_graph(), 100,000 rows into a million", function() {
      table <- simulate_table("nonlinear", 20L, sample.int(1e6, 1L), 1e5)
      function(threads) augment_graph(table$data, table$graph, size = 1e6, threads = threads)
    }),
    threads_case("learn_mechanism(), 20 domains of 200 rows", function() {
      panel <- draw_panel(20L, 200L)
      function(threads) learn_mechanism(panel, "domain", threads = threads)
    }),
    threads_case("augment_transfer(), a million rows", function() {
      panel <- draw_panel(20L, 200L)
      mechanism <- learn_mechanism(panel, "domain", threads = 2L)
      function(threads) augment_transfer(panel[1:50, ], mechanism, size = 1e6, threads = threads)
    })
  )
}
