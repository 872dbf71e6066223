# The default share of the weight that synthetic rows get.

lambda_settings <- list(
  # Rows and columns in which nearest neighbours are sought, and batches of synthetic rows.
  rows = 200L, columns = 100L, batches = 4L,
  # This much diffuseness beyond chance halves the share, which goes no lower than `least` for it.
  halving = 0.05, least = 0.15
)

# The share is lowered where real rows are nearer to each other than to synthetic ones, as when they
# lie in clusters or on curves that the nodes miss. `columns` starts with `skipped` real rows.
default_lambda <- function(table, columns, skipped) {
  highest <- starting_lambda(nrow(table$values))
  values <- table$values
  used <- which(!blueprint_types(table$blueprint) %in% c("categorical", "constant"))
  used <- utils::head(used, lambda_settings$columns)
  count <- min(nrow(values), lambda_settings$rows)
  batches <- min((length(columns[[1L]]) - skipped) %/% max(count - 1L, 1L), lambda_settings$batches)
  if (length(used) < 2L || count < length(used) + 5L || batches == 0L) {
    return(highest)
  }
  real <- values[evenly_spaced(nrow(values), count), used, drop = FALSE]
  picked <- skipped + evenly_spaced(length(columns[[1L]]) - skipped, batches * (count - 1L))
  made <- vapply(columns[used], `[`, numeric(length(picked)), picked)
  centre <- colMeans(real)
  spread <- sqrt(colMeans((real - rep(centre, each = count))^2))
  standardise <- function(x) t((t(x) - centre) * ifelse(spread > 0, 1 / spread, 0))
  excess <- .Call(C_diffuseness, standardise(real), standardise(made)) - 0.2 / sqrt(count)
  lowered <- round(highest / (1 + max(excess, 0) / lambda_settings$halving), 2L)
  min(max(lowered, lambda_settings$least), highest)
}

# The conditionals' bias stays as real rows are added, while the noise that they remove falls. A
# share that falls as 1 / n leaves a bias that is ever smaller beside the standard error.
starting_lambda <- function(n) {
  min(signif(250 / (n + 200), 2L), 0.75)
}
