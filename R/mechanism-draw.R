# Synthetic rows from a mechanism's chains of regressions.

# Like draw_from_flow(), with the synthetic rows' `periods` too.
transfer_by_chains <- function(mechanism, table, at, settings, call) {
  unknown <- Filter(function(j) all(is.na(table$values[, j])), fixed_columns(mechanism))
  if (length(unknown)) {
    cli::cli_abort(
      "{.arg data} must give the domain's {.var {mechanism$columns[unknown]}} in at least one row.",
      call = call
    )
  }
  periods <- mechanism$periods
  if (!is.null(periods)) {
    if (!is.null(at) && (!is.atomic(at) || !length(at))) {
      abort_argument(at, "a vector of periods", "at", call)
    }
    at <- at %||% unique(join_periods(table$periods, periods$values, periods, mechanism$time, call))
    times <- period_times(at, periods, "at", call)
  }
  # By default every chain gives every period the same number of rows.
  round <- max(length(at), 1L) * length(mechanism$chains)
  size <- settings$size %||% (round * ceiling(sampled_size(nrow(table$values)) / round))
  check_output_size(size, length(mechanism$columns), call)
  turn <- rep_len(seq_along(at %||% 1L), size)
  values <- draw_from_chains(
    mechanism, code_target(table, mechanism), if (is.null(at)) numeric(size) else times[turn],
    table$blueprint[mechanism$columns], settings$replicate
  )
  list(
    columns = lapply(seq_len(ncol(values)), function(j) values[, j]), chained = TRUE,
    periods = if (!is.null(at)) slice_column(at, turn),
    notes = if (!is.null(at)) sprintf(
      "The synthetic rows stand for %d periods.", length(unique(times))
    )
  )
}

# Returns a matrix of encoded rows. `times` has an element for each, and `blueprint` says which
# values the columns may take.
draw_from_chains <- function(mechanism, target, times, blueprint, replicate) {
  chains <- mechanism$chains
  # A replicate draws its pull from the prior, and two draws would average out.
  if (replicate) chains <- sample(chains, 1L)
  share <- ceiling(seq_along(times) * length(chains) / length(times))
  do.call(rbind, lapply(seq_along(chains), function(k) {
    draw_chain(chains[[k]], mechanism, target, times[share == k], blueprint, replicate)
  }))
}

draw_chain <- function(chain, mechanism, target, times, blueprint, replicate) {
  size <- length(times)
  # Columns that are fixed within a domain keep these values, and the rest are overwritten.
  first <- apply(target$values, 2L, function(x) x[!is.na(x)][1L])
  rows <- code_rows(matrix(rep(first, each = size), size, length(blueprint)), times, mechanism)
  for (i in seq_along(chain)[size > 0L]) {
    node <- adapt_node(chain[[i]], target, mechanism, replicate)
    j <- node$column
    terms <- node_terms(rows, node, mechanism)
    parts <- predict_parts(node, terms, times, mechanism)
    chances <- even_uniforms(size, i)
    rows$values[, j] <- switch(mechanism$coding[[j]]$family,
      binary = draw_levels(level_probabilities(parts), chances),
      count = draw_counts(count_mean(parts[[1L]], blueprint[[j]]), node, chances, mechanism),
      normal = {
        earlier <- rows$terms[vapply(chain[seq_len(i - 1L)], `[[`, 0L, "column")]
        z <- draw_normal(parts[[1L]], do.call(cbind, c(list(terms), earlier)), chances)
        code <- mechanism$coding[[j]]
        to_support(code$centre + code$scale * z, mechanism$traits, j, blueprint[[j]])
      }
    )
    scaled <- to_model_scale(rows$values[, j, drop = FALSE], lapply(mechanism$traits, `[`, j))
    rows$terms[[j]] <- column_terms(scaled[, 1L], mechanism, j)
  }
  rows$values
}

primes <- setdiff(2:600, outer(2:24, 2:300))

# Multiples of the square root of a prime, from a random start. With a different prime for each
# column they fill the unit cube more evenly than independent draws, so the seed matters less.
even_uniforms <- function(size, column, start = stats::runif(1L)) {
  chances <- (start + seq_len(size) * sqrt(primes[[column]])) %% 1
  pmin(pmax(chances, 1e-4), 1 - 1e-4)
}

draw_levels <- function(probabilities, chances) {
  count <- ncol(probabilities)
  rowSums(probabilities %*% upper.tri(diag(count))[, -1L, drop = FALSE] < chances)
}

# The variance is the mean times the target's scale, and at least Poisson's.
draw_counts <- function(mean, node, chances, mechanism) {
  excess <- max(node$fits[[1L]]$posterior$scale - 1, 1e-6)
  counts <- stats::qnbinom(chances, size = mean / excess, mu = mean)
  pmin(counts, floor(mechanism$traits$highest[[node$column]]), .Machine$integer.max)
}

# The noise is made exactly unrelated to the `earlier` terms, and given exactly its variance, so
# that chance moves no linear coefficient.
draw_normal <- function(part, earlier, chances) {
  noise <- sqrt(part$variance) * stats::qnorm(chances)
  if (length(noise) >= 10L * (ncol(earlier) + 1L)) {
    noise <- stats::.lm.fit(cbind(earlier, part$mean), noise)$residuals
    noise <- noise * sqrt(sum(part$variance) / sum(noise^2))
  }
  part$mean + noise
}

sampled_size <- function(rows) {
  min(max(4000, 25 * rows), 1e5)
}
