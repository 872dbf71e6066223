learner_rows <- function(n = 60, seed = 1) {
  withr::with_seed(seed, {
    x <- stats::rnorm(n)
    z <- stats::runif(n)
    g <- factor(sample(c("a", "b", "c"), n, replace = TRUE))
    signal <- x + sin(6 * z) + (g == "b")
    data.frame(
      x, z, g,
      y = signal + stats::rnorm(n, sd = 0.5),
      count = stats::rpois(n, exp(signal / 2)),
      two = factor(ifelse(signal + stats::rlogis(n) > 0, "yes", "no")),
      three = cut(signal + stats::rlogis(n), c(-Inf, -0.5, 1, Inf), c("low", "mid", "high"))
    )
  })
}

# Copies add no information, so a correct adapter gives the unaugmented fit back.
clone_rows <- function(data, copies = 31) {
  rows <- data[rep(seq_len(nrow(data)), copies), , drop = FALSE]
  rows$.weight <- 1 / copies
  rows
}

# A stand-in for the augmenters with the same kind of result: each row again, slightly moved.
augment_by_noise <- function(train, sd = 0.1, lambda = 0.5, weights = NULL) {
  train <- take_rows(train, which(stats::complete.cases(train)))
  n <- nrow(train)
  real <- if (is.null(weights)) rep(1, n) else train[[weights]]
  columns <- lapply(train[setdiff(names(train), weights)], function(x) {
    twice <- rep(x, 2)
    moves <- is.numeric(x) && any(x != round(x))
    if (moves) twice + c(rep(0, n), stats::rnorm(n, sd = sd)) else twice
  })
  types <- ifelse(vapply(columns, is.numeric, NA), "numeric", "categorical")
  info <- list(method = "noise", types = types, n_real = n, n_synthetic = n)
  weigh_rows(columns, real, NULL, lambda, info)
}

expect_refused <- function(code) {
  testthat::expect_error(code, class = "causalaug_counts_rows")
}
