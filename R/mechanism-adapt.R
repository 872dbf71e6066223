# Adapts a node to one domain's rows. src/core/domains/adapted.h says what the result means.

# Curves that the sources lack are looked for once the target has this many rows to spare.
curve_rows <- 8L

# Gives each of the node's fits its `slopes`, and its `shifts` and `noises` at these `times`.
# `target` has `values`, `weights` and rising `times`.
adapt_node <- function(node, target, times, mechanism, replicate = FALSE) {
  terms <- node_terms(target$values, node, mechanism)
  responses <- lapply(seq_along(node$fits), node_response, target$values, node, mechanism)
  y <- responses[[length(responses)]]
  used <- which(!is.na(y + rowSums(terms)))
  # A column that has not moved yet, such as a policy, shows its level and nothing of its slopes.
  if (node$fits[[1L]]$family == "normal" && length(unique(y[used])) == 1L) used <- max(used)
  weights <- target$weights / mean(target$weights[used])
  # As in the sources, slopes turn about the domain's own means.
  means <- c(0, crossprod(weights[used], terms[used, -1L, drop = FALSE]) / max(length(used), 1L))
  shared <- seq_len(ncol(terms))
  may_curve <- length(used) >= node$varying + curve_rows
  pairs <- second_order_pairs(if (may_curve) node$numbers else integer())
  if (length(pairs)) {
    node[c("factors", "origins")] <- list(c(pairs) - 1L, means[pairs])
    terms <- node_terms(target$values, node, mechanism)
  }
  own <- list(
    terms = c(seq_len(node$varying), seq_len(ncol(terms))[-shared]), shared = shared,
    origins = c(means[seq_len(node$varying)], numeric(ncol(pairs))), pairs = pairs
  )
  coarseness <- excess_coarseness(target$values[, node$column], node$column, mechanism)
  node$fits <- Map(function(fit, y) {
    used <- used[!is.na(y[used])]
    known <- list(
      y = y[used], terms = terms[used, , drop = FALSE], times = target$times[used],
      weights = weights[used] / mean(weights[used])
    )
    if (fit$family == "normal") {
      noise <- fit$variance * fit$law$noise
      known$weights <- known$weights * noise / (noise + coarseness[used])
    }
    adapt_fit(fit, known, own, times, mechanism$periods$knots, replicate)
  }, node$fits, responses)
  node
}

# How much noisier than the sources' these values of column `j` are, on the model's scale.
excess_coarseness <- function(x, j, mechanism) {
  code <- mechanism$coding[[j]]
  own <- log_coarseness(x, mechanism$blueprint[[j]], mechanism$traits, j)
  pmax(own - (code$coarseness %||% Inf), 0) / code$scale[[1L]]^2
}

# The domain departs from the shared fit in the coefficients of its `own` terms, and of the
# sources' movements.
adapt_fit <- function(fit, known, own, times, knots, replicate) {
  coefficients <- replace(numeric(ncol(known$terms)), own$shared, fit$shared[own$shared])
  choice <- diag(ncol(known$terms))[, own$terms, drop = FALSE]
  by_period <- function(times) {
    origins <- matrix(rep(own$origins, each = length(times)), ncol = length(own$origins))
    if (length(fit$movements)) cbind(-origins, period_movements(fit, times, knots)) else -origins
  }
  asked <- by_period(times)
  choice <- cbind(choice, matrix(0, nrow(choice), ncol(asked) - ncol(choice)))
  known$offset <- drop(known$terms %*% coefficients) + period_offsets(fit, known$times, knots)
  known$terms <- known$terms %*% choice + by_period(known$times)
  curve_sizes <- 2 * fit$sizes[own$pairs[1L, ]] * fit$sizes[own$pairs[2L, ]]
  posterior <- find_posterior(fit, known, curve_sizes)
  if (replicate) posterior <- draw_posterior(posterior, fit)
  lasting <- smooth_lasting(cbind(posterior$residuals, known$terms), known, times, fit$law)
  noises <- (fit$family == "normal") * posterior$scale * (lasting$variances + fit$law$noise)
  if (!length(known$y)) {
    # The domain's means are unknown, so a row is taken to lie a usual distance from them.
    slopes <- seq_along(fit$sizes)[-1L]
    choice[, slopes] <- 0
    noises <- noises + sum(diag(posterior$covariance)[slopes] * fit$sizes[slopes])
  }
  departures <- cbind(posterior$mean, t(chol_scaled(posterior$covariance)))
  slopes <- choice %*% departures
  slopes[, 1L] <- slopes[, 1L] + coefficients
  shifts <- (asked - lasting$means[, -1L, drop = FALSE]) %*% departures
  shifts[, 1L] <- shifts[, 1L] + lasting$means[, 1L] + period_offsets(fit, times, knots)
  c(fit, list(
    slopes = slopes, shifts = shifts, scale = posterior$scale,
    noises = noises + period_doubt(fit, times, times, knots), known = known[c("times", "weights")]
  ))
}

# The posterior `means` at these `times` of the lasting part of each of the known rows' `columns`,
# and that part's `variances`.
smooth_lasting <- function(columns, known, times, law) {
  asked <- matrix(0, length(times), ncol(columns))
  if (law$lasting == 0 || !length(known$times)) {
    return(list(means = asked, variances = rep(law$lasting, length(times))))
  }
  all <- c(known$times, times)
  sorted <- order(all)
  smooth <- .Call(
    C_smooth_errors, rbind(columns, asked)[sorted, , drop = FALSE], all[sorted],
    c(known$weights, 0 * times)[sorted], law
  )
  at <- order(sorted)[-seq_along(known$times)]
  list(means = smooth$means[at, , drop = FALSE], variances = smooth$variances[at])
}
