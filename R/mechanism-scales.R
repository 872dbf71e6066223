# Puts the sources on the scale that training needs.

standardise_sources <- function(panel, description, call) {
  n <- nrow(panel$values)
  centre <- colMeans(panel$values * panel$weights)
  values <- panel$values - rep(centre, each = n)
  scale <- sqrt(colMeans(values^2 * panel$weights))
  values <- values / rep(scale, each = n)
  spread <- sqrt(diag(within_covariance(values, panel)))
  refuse_columns(names(spread)[spread < 1e-7], "{?is/are} constant within every domain", call)
  # Training amplifies differences in the last bit. On this grid a change of unit leaves none.
  grid <- rep(2^(floor(log2(spread) + 0.3) - 16), each = n)
  panel$values <- round(values / grid) * grid
  panel$weights <- signif(panel$weights, 9L)
  list(
    panel = panel, whitening = whiten_within(panel, call),
    description = c(description, lapply(
      list(centre = centre, scale = scale, spread = spread * scale), unname
    ))
  )
}

within_covariance <- function(x, panel) {
  crossprod(centre_within(x, panel) * sqrt(panel$weights)) / sum(panel$weights)
}

whiten_within <- function(panel, call) {
  d <- ncol(panel$values)
  spare <- nrow(panel$values) - length(panel$starts) + 1L
  if (spare < d) {
    cli::cli_abort(c(
      "The domains have too few rows for {d} columns.",
      i = "Beyond one row each they need {d} distinct rows between them, and have {spare}."
    ), call = call)
  }
  covariance <- within_covariance(panel$values, panel)
  # Unlike chol(), qr() moves aside only the columns that earlier ones explain.
  decomposition <- qr(stats::cov2cor(covariance), tol = 1e-8)
  refuse_columns(
    colnames(covariance)[decomposition$pivot[-seq_len(decomposition$rank)]],
    "{?is/are} collinear with the others within domains", call
  )
  backsolve(chol(covariance), diag(d))
}

refuse_columns <- function(names, problem, call) {
  if (length(names)) {
    cli::cli_abort(c(
      paste0("Column{?s} {.var {names}} ", problem, "."),
      i = "Choose the columns that enter with the argument {.arg columns}."
    ), call = call)
  }
}
