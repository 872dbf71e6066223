# How one member's components vary from domain to domain. src/core/domains/prior.h has the model.

fit_prior <- function(components, panel, model) {
  chains <- choose_bases(components, panel, model$layers)
  bases <- unlist(chains$bases)
  means <- domain_means(components, panel)
  between <- stats::cov(means)
  panel$values <- components
  list(
    chains = length(chains$bases), shares = chains$shares, bases = bases,
    inverses = unlist(lapply(chains$bases, solve, tol = 0)),
    regressions = .Call(C_fit_chains, panel, bases, model$threads),
    centre = unname(colMeans(means)),
    # The diagonal is raised, since a few domains cannot show all the ways in which means differ.
    between = c(between + diag(diag(between) * ncol(means) / nrow(means)))
  )
}

# Chains run through the components in several orders. The more dependence a linear map leaves
# among them, the less the domains share it, and the more weight goes to chains through the data's
# own columns. Those are possible only while each column can be regressed on all the others.
choose_bases <- function(components, panel, layers) {
  d <- ncol(components)
  turns <- unique(((seq_len(6L) - 1L) * d) %/% 6L)
  in_each_order <- function(basis) {
    lapply(turns, function(turn) basis[, (seq_len(d) + turn - 1L) %% d + 1L])
  }
  bases <- in_each_order(diag(d))
  shares <- 1
  if (layers == 0L && d <= 12L) {
    within <- centre_within(components, panel)
    loadings <- unname(qr.solve(within, centre_within(panel$values, panel), tol = 1e-12))
    bases <- c(bases, in_each_order(loadings))
    shares <- proportions(c(0.02 * choose(d, 2), max(mean_dependence(components, panel), 0)))
  }
  list(bases = bases, shares = rep(shares / length(turns), each = length(turns)))
}

# The components' mutual information within domains, were they normal, less its bias.
mean_dependence <- function(components, panel) {
  d <- ncol(components)
  sizes <- effective_sizes(panel)
  centred <- centre_within(components, panel) * sqrt(panel$weights)
  usable <- which(sizes > d + 1)
  information <- vapply(usable, function(k) {
    scatter <- crossprod(centred[panel_rows(panel, k), ]) + diag(1e-8, d)
    bias <- sum(digamma((sizes[[k]] - 1) / 2) - digamma((sizes[[k]] - seq_len(d)) / 2))
    (sum(log(diag(scatter))) - determinant(scatter)$modulus - bias) / 2
  }, 0)
  if (length(usable)) stats::weighted.mean(information, sizes[usable]) else 0
}
