# Adapts a node to a target's rows, and predicts new rows of that target.

# Curves that the sources lack are looked for once the target has this many rows to spare.
curve_rows <- 8L

# Gives each of the node's fits its `posterior`, and how the target's terms are measured. `target`
# is from code_rows(), in order of time, with `weights`.
adapt_node <- function(node, target, mechanism, replicate = FALSE) {
  terms <- node_terms(target, node, mechanism)
  node$fits <- lapply(seq_along(node$fits), function(part) {
    fit <- node$fits[[part]]
    y <- node_response(target, node, part, mechanism)
    used <- which(!is.na(y + rowSums(terms)))
    # A column that has not moved yet, such as a policy, shows its level and nothing of its slopes.
    if (fit$family == "normal" && length(unique(y[used])) == 1L) used <- used[[length(used)]]
    own <- terms[used, , drop = FALSE]
    weights <- target$weights[used] / mean(target$weights[used])
    fit$means <- colSums(own * weights) / max(length(used), 1L)
    fit$curves <- if (length(used) >= node$varying + curve_rows) node$numbers
    rows <- target_terms(own, target$times[used], node, fit, mechanism)
    rows[c("y", "weights")] <- list(y[used], weights)
    curve_sizes <- if (length(fit$curves)) 2 * c(second_order(rbind(fit$sizes[fit$curves])))
    fit$posterior <- find_posterior(fit, rows, as.double(curve_sizes))
    if (replicate) fit$posterior <- draw_posterior(fit$posterior, fit)
    fit
  })
  node
}

# The shared part of each row's prediction as `offset`, the varying `terms`, and how many periods
# each row is `beyond` the sources'.
target_terms <- function(terms, times, node, fit, mechanism) {
  own <- seq_len(ncol(terms))
  offset <- drop(terms %*% fit$shared[own])
  knots <- mechanism$periods$knots
  beyond <- 0
  if (length(knots)) {
    # A period's effect is the sum of the steps up to it, and stays level beyond the knots.
    steps <- fit$shared[-own]
    within <- pmin.int(pmax.int(times, 0), knots[[length(knots)]])
    k <- findInterval(within, knots, all.inside = TRUE)
    offset <- offset + cumsum(c(0, steps))[k] + (within - knots[k]) * (steps / diff(knots))[k]
    beyond <- abs(times - within)
  }
  # As in the sources, slopes turn about the domain's own means.
  means <- replace(fit$means[seq_len(node$varying)], 1L, 0)
  varying <- terms[, seq_along(means), drop = FALSE] - rep(means, each = nrow(terms))
  if (length(fit$curves)) {
    varying <- cbind(varying, second_order(varying[, fit$curves, drop = FALSE]))
  }
  list(offset = offset, terms = varying, times = times, beyond = beyond)
}

# For each fit of an adapted node, the `mean` and `variance` of the linear predictor.
predict_parts <- function(node, terms, times, mechanism) {
  lapply(node$fits, function(fit) {
    predict_posterior(fit$posterior, fit, target_terms(terms, times, node, fit, mechanism))
  })
}

# A matrix with the probability of each level. The logistic function is averaged over a normal law
# by its likeness to the probit (MacKay 1992).
level_probabilities <- function(parts) {
  left <- 1
  probabilities <- matrix(0, length(parts[[1L]]$mean), length(parts) + 1L)
  for (k in rev(seq_along(parts))) {
    chance <- stats::plogis(parts[[k]]$mean / sqrt(1 + pi * parts[[k]]$variance / 8))
    probabilities[, k + 1L] <- left * chance
    left <- left * (1 - chance)
  }
  probabilities[, 1L] <- left
  probabilities
}

# The mean of a count. Penalised quasi-likelihood fits the mode of its logarithm, which already
# matches the mean of the rows. Far from them it stops at ten times the sources' largest.
count_mean <- function(part, column) {
  pmin(exp(part$mean), 10 * column$range[[2L]])
}
