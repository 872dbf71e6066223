# Runs a chain of adapted nodes over rows: it draws their missing cells, and weighs the others.

adapt_chain <- function(chain, target, mechanism, replicate = FALSE) {
  lapply(chain, function(node) {
    if (is.null(node$fits)) node else adapt_node(node, target, mechanism, replicate)
  })
}

# `rows` is from code_rows(); if they are real ones, each comes `repeats` times. `blueprint` says
# which values the columns may take. Returns the list of `columns`, the `log_density` of each row's
# given cells, and whether it `is_broken`.
run_chain <- function(chain, rows, mechanism, blueprint) {
  drawn <- fixed_columns(mechanism)
  log_density <- numeric(length(rows$times))
  is_broken <- logical(length(rows$times))
  report <- progress_reporter("Drawing rows")
  for (i in seq_along(chain)) {
    j <- chain[[i]]$column
    given <- rows$values[[j]]
    step <- if (is.null(chain[[i]]$fits)) {
      derive_cells(rows, j, mechanism, blueprint[[j]])
    } else {
      draw_cells(chain[[i]], rows, drawn, mechanism, blueprint[[j]])
    }
    drawn <- c(drawn, j)
    rows$values[[j]] <- step$values
    x <- mend_column(rows$values, j, drawn, mechanism, blueprint[[j]])
    skip <- mechanism$rules$skips[[j]]
    is_asked <- !is_skipped(skip, rows$values)
    x[!is_asked] <- skip$filler %||% 0
    is_given <- !is.na(given)
    if (any(is_given)) {
      # A real row's filler is no answer, and its answer cannot have been skipped.
      is_broken <- is_broken | is_given & !is_asked & given != x
      x[is_given] <- given[is_given]
      log_density <- log_density + ifelse(is_given & is_asked, step$log_density(given), 0)
    }
    is_broken <- is_broken | !is_given & (step$is_broken %||% FALSE)
    rows <- set_column(rows, j, x, mechanism)
    report(i / length(chain))
  }
  is_broken <- is_broken | breaks_constraints(rows$values, mechanism)
  list(columns = rows$values, log_density = log_density, is_broken = is_broken)
}

# Each kind of step gives new `values`, and the `log_density()` of given ones up to a constant.
# A derived value `is_broken` if its column cannot hold it.
derive_cells <- function(rows, j, mechanism, column) {
  exact <- .Call(C_apply_rule, column_rule(mechanism, j), rows$values)
  # A value that does not exist becomes one that no column can hold.
  exact[!is.finite(exact)] <- 1e100
  # Only its type bounds a derived column.
  values <- keep_within(pmin(exact, 1e99), plain_traits(j), j, column)
  list(
    values = values, is_broken = rule_misfit(values, exact, mechanism$blueprint[[j]]) > 1,
    log_density = function(x) -pmin(rule_misfit(x, exact, mechanism$blueprint[[j]]), 1e6)^2 / 2
  )
}

draw_cells <- function(node, rows, drawn, mechanism, column) {
  j <- node$column
  turn <- length(drawn) + 1L
  chances <- if (is.null(rows$repeats)) {
    even_uniforms(length(rows$times), turn)
  } else {
    rep_len(even_uniforms(rows$repeats, turn, 0.5), length(rows$times))
  }
  terms <- node_terms(rows, node, mechanism)
  parts <- predict_parts(node, terms, rows$times, mechanism)
  switch(mechanism$coding[[j]]$family,
    binary = draw_levels(level_probabilities(parts), chances),
    count = draw_counts(count_mean(parts[[1L]], column), node, chances, mechanism),
    normal = {
      earlier <- rows$terms[setdiff(drawn, c(node$pillow, fixed_columns(mechanism)))]
      earlier <- if (is.null(rows$repeats)) do.call(cbind, c(list(terms), earlier))
      is_asked <- !is_skipped(mechanism$rules$skips[[j]], rows$values)
      noise <- balanced_noise(parts[[1L]], chances, earlier, is_asked)
      draw_normal(parts[[1L]], noise, mechanism, j, column)
    }
  )
}

primes <- setdiff(2:600, outer(2:24, 2:300))

# Multiples of the square root of a prime, from a random start. With a different prime for each
# column they fill the unit cube more evenly than independent draws, so the seed matters less.
even_uniforms <- function(size, column, start = stats::runif(1L)) {
  steps <- start + seq_len(size) * sqrt(primes[[column]])
  (steps - floor(steps)) * (1 - 2e-4) + 1e-4
}

draw_levels <- function(probabilities, chances) {
  count <- ncol(probabilities)
  list(
    values = rowSums(probabilities %*% upper.tri(diag(count))[, -1L, drop = FALSE] < chances),
    log_density = function(x) log(probabilities[cbind(seq_along(x), x + 1)] + 1e-300)
  )
}

# The variance is the mean times the target's scale, and at least Poisson's.
draw_counts <- function(mean, node, chances, mechanism) {
  size <- mean / max(node$fits[[1L]]$posterior$scale - 1, 1e-6)
  counts <- stats::qnbinom(chances, size = size, mu = mean)
  list(
    values = pmin(counts, floor(mechanism$traits$highest[[node$column]]), .Machine$integer.max),
    log_density = function(x) log(stats::dnbinom(round(x), size = size, mu = mean) + 1e-300)
  )
}

# In the rows that are asked, the noise is made exactly unrelated to any `earlier` terms and given
# exactly its variance, so that chance moves no linear coefficient.
balanced_noise <- function(part, chances, earlier, is_asked) {
  noise <- sqrt(part$variance) * stats::qnorm(chances)
  if (is.null(earlier) || length(noise[is_asked]) < 10L * (ncol(earlier) + 1L)) {
    return(noise)
  }
  earlier <- cbind(earlier, part$mean)
  if (!all(is_asked)) earlier <- earlier[is_asked, ]
  left <- stats::.lm.fit(earlier, noise[is_asked])$residuals
  replace(noise, is_asked, left * sqrt(sum(part$variance[is_asked]) / sum(left^2)))
}

draw_normal <- function(part, noise, mechanism, j, column) {
  code <- mechanism$coding[[j]]
  traits <- mechanism$traits
  list(
    values = to_support(code$centre + code$scale * (part$mean + noise), traits, j, column),
    log_density = function(x) {
      z <- (to_column_scale(x, traits, j) - code$centre) / code$scale
      stats::dnorm(z, part$mean, sqrt(part$variance), log = TRUE)
    }
  )
}
