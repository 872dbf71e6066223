# Checks of the installed package that need a process of their own, on Linux.
# From the package root: Rscript tools/stress.R gctorture | interrupts | forks | memory-cap | smoke
# tools/release-checks.sh runs them all, and sets the cap for memory-cap.

library(causalaug)
set.seed(1)

chain_data <- function(rows, columns) {
  noise <- matrix(rexp(rows * columns), rows)
  as.data.frame(noise %*% upper.tri(diag(columns), diag = TRUE))
}

chain_graph <- function(data) {
  as_admg(cbind(utils::head(names(data), -1L), names(data)[-1L]))
}

run_both_methods <- function() {
  set.seed(1)
  panel <- gasoline[names(gasoline) != "year"]
  mechanism <- learn_mechanism(panel[-(1:19), ], "country", threads = 2)
  list(
    augment_graph(gss, gss_graph, size = 1e5, threads = 2),
    augment_transfer(panel[1:6, ], mechanism)
  )
}

check_smoke <- function() {
  for (rows in run_both_methods()) stopifnot(nrow(rows) > 6L, !anyNA(rows))
}

# An unprotected object shows as a crash, or as a result that differs.
check_gctorture <- function() {
  helpers <- new.env(parent = asNamespace("causalaug"))
  testthat::source_test_helpers(file.path("tests", "testthat"), helpers)
  calls <- helpers$valid_routine_calls()
  for (name in names(calls)) {
    results <- lapply(c(FALSE, TRUE), function(torture) {
      set.seed(1)
      on.exit(gctorture(FALSE))
      gctorture(torture)
      helpers$call_routine(name, calls[[name]])
    })
    if (!identical(results[[1L]], results[[2L]])) stop(name, " changes under gctorture().")
  }
}

resident_megabytes <- function() {
  invisible(gc())
  as.numeric(gsub("\\D", "", grep("^VmRSS", readLines("/proc/self/status"), value = TRUE))) / 1024
}

# The seconds from an interrupt, sent to this process after `delay` seconds, until `job` stops.
interrupt_latency <- function(job, delay) {
  start <- Sys.time()
  system(sprintf("(sleep %g; kill -INT %d)", delay, Sys.getpid()), wait = FALSE)
  tryCatch(repeat job(), interrupt = function(condition) NULL)
  as.numeric(Sys.time() - start, units = "secs") - delay
}

check_interrupts <- function() {
  tall <- chain_data(1e5, 20)
  wide <- chain_data(2e4, 200)
  panel <- cbind(tall[1:8], site = rep(1:20, 5000))
  mechanism <- learn_mechanism(panel[1:2000, ], "site")
  gapped <- tall
  gapped$V2[c(TRUE, FALSE)] <- NA
  model <- learn_causal_model(tall[1:500, ], chain_graph(tall))
  rows <- augment_graph(wide, chain_graph(wide))
  jobs <- alist(
    augment_graph(tall, chain_graph(tall), size = 2e6),
    augment_graph(gapped, chain_graph(tall), na_action = "available"),
    predict(model, tall[c(1, 9)], "V5"),
    fit_augmented(rows, lm, V200 ~ V1),
    augment_graph(tall, chain_graph(tall), "tree"),
    learn_mechanism(panel, "site", "contrastive", epochs = 1e4),
    learn_mechanism(panel, "site", epochs = 1e4),
    augment_transfer(panel[1:50, 1:8], mechanism, size = 3e6),
    discover_lingam(wide),
    check_graph(wide, chain_graph(wide))
  )
  inputs <- environment()
  for (job in jobs) {
    runs <- vapply(c(3, 0.5, 1, 2), function(delay) {
      c(interrupt_latency(function() eval(job, inputs), delay), resident_megabytes())
    }, numeric(2))
    growth <- runs[2L, 4L] - runs[2L, 1L]
    cat(sprintf("%5.2f s, %+4.0f MB: %s\n", max(runs[1L, ]), growth, deparse1(job)))
    stopifnot(runs[1L, ] < 1, growth < 100)
  }
}

check_forks <- function() {
  expected <- run_both_methods()
  results <- parallel::mclapply(1:2, function(i) run_both_methods(), mc.cores = 2)
  stopifnot(identical(results, list(expected, expected)))
}

check_memory_cap <- function() {
  data <- chain_data(200, 40)
  panel <- cbind(chain_data(2000, 20), site = 1:50)
  mechanism <- learn_mechanism(panel, "site", epochs = 1, ensemble = 1)
  jobs <- alist(
    augment_graph(data, chain_graph(data), size = 1e7),
    augment_transfer(panel[1:10, 1:20], mechanism, size = 1e7)
  )
  for (job in jobs) {
    error <- tryCatch(eval(job), error = identity)
    stopifnot(inherits(error, "error"), grepl("allocate|memory", conditionMessage(error)))
  }
  check_smoke()
}

for (name in commandArgs(trailingOnly = TRUE)) {
  match.fun(paste0("check_", chartr("-", "_", name)))()
  cat(name, "passed\n")
}
