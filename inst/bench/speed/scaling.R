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
