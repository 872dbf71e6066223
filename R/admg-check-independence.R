# Conditional independence for mixed columns, by the generalised covariance measure.
#
# Each variable becomes a few features. All are regressed on a basis of the given variables, each
# product of two residuals is tested for a zero mean, and a weighted Bonferroni bound joins those
# tests. The regression need be right for only one of the two variables.

# Returns function(to, from, given), which gives a log p-value for each name in `from`, and as the
# attribute `freedom` how many rows the regression leaves.
new_independence_tester <- function(table, call) {
  rows <- nrow(table$values)
  variables <- lapply(rlang::set_names(colnames(table$values)), function(name) {
    describe_variable(table$values[, name], table$blueprint[[name]]$type)
  })
  root_weight <- sqrt(table$weights)
  function(to, from, given) {
    width <- sum(vapply(variables[given], `[[`, 0, "width"))
    if (rows - width < 6) {
      return(structure(rep(NA_real_, length(from)), freedom = NA_real_))
    }
    most <- min(limits$pillow, floor(limits$cells / rows))
    if (width > most) abort_limit("A test is given", width, most, "columns", call)
    shapes <- found_shapes(variables[[to]], variables[given], table$weights)
    space <- orthonormal_basis(cbind(given_basis(variables[given], rows), shapes) * root_weight)
    effect <- fit_effect(variables[[to]], space, root_weight)
    others <- lapply(variables[from], `[[`, "features")
    log_p <- test_products(effect$features, others, effect$space, root_weight)
    structure(log_p, freedom = kish_size(table$weights) * (1 - ncol(effect$space) / rows))
  }
}

describe_variable <- function(values, type) {
  if (type %in% c("binary", "categorical", "constant")) {
    # Rare categories would only dilute the evidence of the rest.
    counts <- tabulate(values + 1)
    common <- if (length(counts) > 2L) which(counts >= min(5L, max(counts))) - 1 else 1
    features <- list(x = indicators(values, common), share = proportions(rep(1, length(common))))
    return(list(codes = values, width = max(values), features = features))
  }
  ranks <- mid_ranks(values)
  list(
    values = (values - mean(values)) / stats::sd(values), ranks = ranks, width = 1,
    features = rank_features(ranks)
  )
}

indicators <- function(codes, wanted) {
  matrix(as.double(codes == rep(wanted, each = length(codes))), length(codes))
}

# Between 0 and 1. Unlike rank(), this sorts in linear time.
mid_ranks <- function(x) {
  sorted <- order(x, method = "radix")
  values <- x[sorted]
  below <- findInterval(values, values, left.open = TRUE)
  x[sorted] <- (below + findInterval(values, values)) / (2 * length(x))
  x
}

# Position, and distance from the middle. Most effects are monotone, so the first gets most alpha.
rank_features <- function(ranks) {
  scores <- stats::qnorm(ranks)
  list(x = cbind(scores, abs(scores)), share = c(0.8, 0.2))
}

# Features of a numeric variable's residual, from a fit to its values or to its normal scores,
# whichever orders the rows better. Curves in the fitted value join the space, to absorb a link
# function or a spread that follows the mean.
fit_effect <- function(variable, space, root_weight) {
  if (is.null(variable$values) || ncol(space) == 1L) {
    return(list(features = variable$features, space = space))
  }
  scales <- cbind(variable$values, variable$features$x[, 1L])
  fitted <- (space %*% crossprod(space, scales * root_weight)) / root_weight
  # Rounding keeps ties that floating-point error would break.
  ranks <- cbind(mid_ranks(round(1e7 * fitted[, 1L])), mid_ranks(round(1e7 * fitted[, 2L])))
  best <- which.max(crossprod(ranks, variable$ranks))
  if (nrow(space) >= 10 * ncol(space)) {
    curves <- cosines(ranks[, best], curve_terms(nrow(space))) * root_weight
    space <- cbind(space, orthonormal_basis(residualise(curves, space)))
  }
  residual <- drop(residualise(scales[, best] * root_weight, space)) / root_weight
  list(features = rank_features(mid_ranks(round(1e7 * residual))), space = space)
}

# Linear terms; then, while there are five rows to a column, curves and products.
given_basis <- function(given, rows) {
  linear <- lapply(given, function(x) x$values %||% indicators(x$codes, seq_len(x$width)))
  basis <- do.call(cbind, c(list(rep(1, rows)), unname(linear)))
  room <- min(rows / 5, 150, 5e7 / rows) - ncol(basis)
  numeric <- Filter(function(x) !is.null(x$values), given)
  terms <- floor(min(curve_terms(rows), room / max(1, length(numeric))))
  curves <- if (terms >= 1) lapply(numeric, curve_basis, terms)
  room <- room - length(curves) * terms
  owner <- rep(seq_along(given), vapply(given, `[[`, 0, "width"))
  pairs <- which(outer(owner, owner, "<"), arr.ind = TRUE) + 1L
  products <- if (nrow(pairs) <= room) basis[, pairs[, 1]] * basis[, pairs[, 2]]
  do.call(cbind, c(list(basis, products, cell_basis(given, room - nrow(pairs))), unname(curves)))
}

# Steps and products that the effect shows. No fixed basis of smooth curves follows a step, and what
# it leaves of a step that two variables share would pass for dependence.
found_shapes <- function(effect, given, weights) {
  if (!length(given)) {
    return(NULL)
  }
  table <- list(values = sapply(given, function(x) x$values %||% x$codes), weights = weights)
  levels <- vapply(given, function(x) if (is.null(x$codes)) 0L else as.integer(x$width) + 1L, 0L)
  targets <- cbind(effect$values %||% effect$features$x)
  do.call(cbind, lapply(seq_len(min(ncol(targets), 4L)), function(k) {
    .Call(C_find_shapes, table, levels, targets[, k], 6)
  }))
}

# The square, then cosines of the rank, which follow any smooth curve and ignore outliers.
curve_basis <- function(variable, terms) {
  cbind(variable$values^2, cosines(variable$ranks, terms - 1L))
}

# cos(j pi ranks) for j up to `terms`, by Chebyshev's recurrence, which is cheaper than cos().
cosines <- function(ranks, terms) {
  waves <- list(1, cos(pi * ranks))
  twice <- 2 * waves[[2L]]
  for (j in seq_len(terms)[-1L]) waves[[j + 1L]] <- twice * waves[[j]] - waves[[j - 1L]]
  do.call(cbind, waves[seq_len(terms) + 1L])
}

curve_terms <- function(rows) {
  min(floor(1 + rows^(1 / 3) / 2), 10)
}

# Products cover two discrete variables; more need an indicator for each combination.
cell_basis <- function(given, room) {
  codes <- Filter(Negate(is.null), lapply(unname(given), `[[`, "codes"))
  if (length(codes) > 2L) {
    cells <- Reduce(function(cell, code) match(cell, cell) * (max(code) + 1) + code, codes)
    if (length(unique(cells)) <= room) indicators(cells, unique(cells))
  }
}

orthonormal_basis <- function(x) {
  gram <- crossprod(x)
  scale <- 1 / sqrt(pmax(diag(gram), 1e-4))
  parts <- eigen(gram * outer(scale, scale), symmetric = TRUE)
  kept <- which(parts$values > 1e-9)
  x %*% (parts$vectors[, kept, drop = FALSE] * outer(scale, 1 / sqrt(parts$values[kept])))
}

residualise <- function(x, space) {
  x - space %*% crossprod(space, x)
}

test_products <- function(features, others, space, root_weight) {
  shares <- lapply(others, `[[`, "share")
  own <- residualise(features$x * root_weight, space)
  other <- residualise(do.call(cbind, lapply(unname(others), `[[`, "x")) * root_weight, space)
  log_p <- slope_log_p(own, other, space, root_weight^2)
  log_p <- log_p - log(outer(features$share, unlist(shares)))
  owner <- factor(rep(seq_along(others), lengths(shares) * ncol(own)), seq_along(others))
  vapply(split(c(log_p), owner), min, 0, 0, USE.NAMES = FALSE)
}

# For the slope of each residual in `y` on each in `x`. The sandwich variance (HC2) allows for
# unequal spread, but is too small when two rare categories never meet. The plain variance has the
# opposite virtues, so take the larger.
slope_log_p <- function(y, x, space, weights) {
  freedom <- nrow(space) - ncol(space) - 1
  # Unequal survey weights leave fewer effective rows, and move the correction from HC2 to HC3.
  design_effect <- mean(weights * weights)
  inflation <- pmax(1 - rowSums(space * space), 1e-6)^-min(design_effect, 2)
  x2 <- x * x
  by_x <- function(sums) rep(sums, each = ncol(y))
  size <- by_x(colSums(x2)) + 1e-6
  products <- crossprod(y, x)
  slope <- products / size
  plain <- (colSums(y * y) + 1e-6 - slope * products) * size / freedom
  sandwich <- crossprod(y * y * inflation, x2) - 2 * slope * crossprod(y * inflation, x2 * x) +
    slope^2 * by_x(crossprod(inflation, x2 * x2))
  statistic <- abs(products) / sqrt(pmax(sandwich, plain))
  log(2) + stats::pt(-statistic, freedom * design_effect^2 / mean(weights^4), log.p = TRUE)
}
