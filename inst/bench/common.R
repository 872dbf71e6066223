# Shared by the benchmark scripts, which are run from the package root.

bench_file <- function(...) {
  file.path("inst", "bench", ...)
}

write_result <- function(frame, name) {
  measured <- vapply(frame, is.double, NA)
  frame[measured] <- lapply(frame[measured], signif, digits = 4L)
  path <- bench_file("results", paste0(sub("[.]csv$", "", name), ".csv"))
  utils::write.csv(frame, path, row.names = FALSE)
  invisible(frame)
}

# Processor time, which other work on the machine disturbs less than it does the clock.
cpu_seconds <- function(expr) {
  sum(system.time(expr, gcFirst = FALSE)[c("user.self", "sys.self")])
}

geometric_mean <- function(x) {
  exp(mean(log(x)))
}

# The value of a command-line option such as --data=folder.
bench_option <- function(name, default = NULL) {
  prefix <- paste0("--", name, "=")
  given <- Filter(function(arg) startsWith(arg, prefix), commandArgs(trailingOnly = TRUE))
  if (length(given)) substring(given[[1]], nchar(prefix) + 1L) else default
}

package_data <- function(name, package, set = name) {
  home <- new.env()
  utils::data(list = set, package = package, envir = home)
  home[[name]]
}
