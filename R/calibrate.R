# Calibration: weights for the real rows that carry a graph's independences into one formula's
# coefficients. Synthetic rows also carry the shapes of our conditionals, which nobody asserted, so
# they take no part. src/core/model/calibrate.h has the method.

# No shape can bias a calibrated fit, so the graph gets nearly all the say. The rest keeps a
# coefficient that the graph puts at zero from having no variance at all.
calibrated_lambda <- 0.95

# What augmented rows keep for it: the real rows' numbers, and each graph's order and pillows.
# `people` has a weight for each person, however many rows are theirs.
new_calibration <- function(table, plans, lambda,
                            people = (table$observed %||% merge_copied_rows(table))$weights) {
  evidence <- as_evidence(table)
  evidence$effective_rows <- kish_size(people)
  evidence$has_completions <- isTRUE(table$has_completions)
  plans <- lapply(plans, function(plan) add_sources(plan)[c("order", "pillows")])
  c(evidence, list(plans = plans, lambda = lambda %||% calibrated_lambda))
}

# The formula's terms with their `sources`, or NULL. `data` holds the real rows as they now are, in
# their first order.
calibration_terms <- function(calibration, data, formula) {
  terms <- formula_terms(formula, data)
  if (!is.null(terms)) terms$sources <- term_sources(terms$variables, calibration$values, data)
  terms
}

# A function of `lambda` and `plans` that gives the weights.
calibrator <- function(calibration, terms) {
  # With as many terms as rows, no weights move a least-squares fit.
  is_movable <- !is.null(terms) && ncol(terms$values) - terms$responses + 1L < nrow(terms$values)
  function(lambda = calibration$lambda, plans = calibration$plans) {
    found <- lapply(if (is_movable && lambda > 0) plans, function(plan) {
      report <- progress_reporter("Calibrating")
      .Call(C_implied_covariance, calibration, plan, terms$values, terms$sources, report)
    })
    found <- found[lengths(found) > 0L]
    if (!length(found)) {
      return(calibration$weights)
    }
    moves <- Reduce(`+`, lapply(found, function(x) x$implied - x$observed)) / length(plans)
    tilt_weights(terms, calibration$weights, found[[1L]]$observed, lambda * moves)
  }
}

# With few rows to a term, weights can take the fit only part of the way.
tilt_weights <- function(terms, weights, covariance, moves) {
  table <- list(values = terms$values, weights = weights)
  for (share in (10:1) / 10) {
    tilted <- .Call(C_tilt, table, terms$responses, covariance + share * moves)
    if (!is.null(tilted)) {
      return(tilted)
    }
  }
  weights
}

# For each term, the graph's columns that it is a function of, counted from zero. A column that the
# user has added or changed since may be a function of any.
term_sources <- function(variables, values, data) {
  names <- as.character(unique(unlist(variables)))
  nodes <- rlang::set_names(match(names, colnames(values)), names)
  for (name in names[!is.na(nodes)]) {
    if (!is_recoding(bare_values(data[[name]]), values[, name])) nodes[[name]] <- NA
  }
  lapply(variables, function(used) {
    is_known <- length(used) && !anyNA(nodes[used])
    (if (is_known) unname(nodes[used]) else seq_len(ncol(values))) - 1L
  })
}

# Whether `x` is a function of `node`, as far as ties or a common order can show it.
is_recoding <- function(x, node) {
  if (!is.atomic(x) || length(x) != length(node) || anyNA(x)) {
    return(FALSE)
  }
  is.numeric(x) && all(x == node) || follows(x, node)
}

follows <- function(x, node) {
  first <- match(node, node)
  has_ties <- 2L * sum(first == seq_along(first)) <= length(first)
  sorted <- x[order(node)]
  all(x == x[first]) && any(has_ties, !is.unsorted(sorted), !is.unsorted(rev(sorted)))
}
