# Fits one node to the sources. src/core/domains/varying.h has the model, and curve.h its nonlinear
# part. Everything here is on a standardised scale.

curve_settings <- list(
  # A curve is fitted on at most about this many rows, from at least so many domains.
  rows = 10000L, domains = 100L,
  # It is kept if its chi-squared passes Schwarz's price by `evidence`, and it explains this `share`
  # of what the linear fit leaves. In a real panel a slighter one seldom holds in a new domain.
  evidence = 10, share = 0.02
)

family_link <- function(family) {
  core$link[[switch(family, normal = "identity", binary = "logit", count = "log")]]
}

# A node with a curve keeps the `linear` node too, whose slopes are the ones to report.
fit_node <- function(node, rows, mechanism, call) {
  parts <- seq_len(part_count(mechanism, node$column))
  terms <- node_terms(rows, node, mechanism)
  regressions <- lapply(parts, lay_out_regression, node, terms, rows, mechanism, call)
  estimates <- lapply(regressions, estimate_regression)
  node$fits <- Map(finish_fit, estimates, regressions)
  if (!is.null(node$curve) || length(parts) > 1L || !length(node$pillow)) {
    return(node)
  }
  curve <- find_curve(regressions[[1L]], estimates[[1L]], node, rows, mechanism)
  if (is.null(curve)) {
    return(node)
  }
  curved <- new_node(node$column, node$pillow, mechanism, curve)
  c(fit_node(curved, rows, mechanism, call), list(linear = node))
}

# One of a node's fits as C takes it, with the `rows` and `domains` that have its columns.
lay_out_regression <- function(part, node, terms, rows, mechanism, call) {
  values <- cbind(terms, node_response(rows, node, part, mechanism))
  used <- seq_len(nrow(values))
  if (anyNA(values)) {
    used <- which(!is.na(rowSums(values)))
    values <- values[used, , drop = FALSE]
  }
  sizes <- tabulate(rows$domains[used])
  if (sum(sizes > 0L) < 2L) abort_unfitted(node, mechanism, call)
  family <- mechanism$coding[[node$column]]$family
  list(
    values = values, weights = rows$weights[used], times = rows$times[used],
    starts = c(0L, cumsum(sizes[sizes > 0L])), varying = node$varying,
    knots = as.double(mechanism$periods$knots), link = family_link(family), family = family,
    rows = used, domains = which(sizes > 0L)
  )
}

estimate_regression <- function(regression) {
  unlist(.Call(C_estimate_regression, regression), recursive = FALSE)
}

finish_fit <- function(estimate, regression) {
  own <- seq_len(regression$varying)
  c(
    estimate[!names(estimate) %in% c("uncertainty", "precision", "scales", "eta")],
    regression[c("family", "domains")],
    list(
      shared_errors = sqrt(diag(estimate$uncertainty)),
      shared_covariance = estimate$uncertainty[own, own, drop = FALSE]
    )
  )
}

# The curve that the domains share, with the `share` that it explains; or NULL.
find_curve <- function(regression, estimate, node, rows, mechanism) {
  if (length(regression$rows) > curve_settings$rows) {
    kept <- thin_rows(regression)
    sizes <- tabulate(panel_domains(regression)[kept])
    for (field in c("weights", "times", "rows")) regression[[field]] <- regression[[field]][kept]
    regression$values <- regression$values[kept, , drop = FALSE]
    regression$starts <- c(0L, cumsum(sizes[sizes > 0L]))
    estimate$scales <- estimate$scales[which(sizes > 0L)]
    if (length(estimate$eta)) estimate$eta <- estimate$eta[kept]
  }
  columns <- c(node$pillow, node$column)
  values <- do.call(cbind, lapply(rows$scaled[columns], `[`, regression$rows))
  given <- core$given[vapply(mechanism$blueprint[columns], given_name, "")]
  curve <- .Call(C_fit_curve, regression, estimate, values, given)
  n <- length(regression$rows)
  is_plain <- curve$gain > curve$freedom * log(n) + curve_settings$evidence
  if (is_plain && curve$gain > curve_settings$share * n) {
    list(nodes = curve$nodes, share = curve$gain / (curve$gain + n))
  }
}

# Evenly spaced domains, and then evenly spaced rows. Whole domains show best how errors persist.
thin_rows <- function(panel) {
  domains <- panel_domains(panel)
  stride <- min(length(domains) / curve_settings$rows, max(domains) / curve_settings$domains)
  kept <- which((domains - 1L) %% max(floor(stride), 1L) == 0L)
  kept[seq.int(1, length(kept), length.out = min(length(kept), curve_settings$rows))]
}

abort_unfitted <- function(node, mechanism, call) {
  cli::cli_abort(call = call, c(
    "Cannot model {.var {mechanism$columns[[node$column]]}}: only one domain has rows for it.",
    i = "Leave out columns that are mostly missing, and merge categories that only one domain has."
  ))
}
