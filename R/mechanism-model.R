# A mechanism's chain, adapted to one domain, as a causal model. The routines that simulate,
# complete and predict for a causal model then do the same for it. src/r_adapted.c reads the result.

# `chain` has its nodes adapted at `periods` times. The model has a further, last column: each row's
# period, counted from zero. New rows take the periods `turns`, and the fixed columns of the
# `target`, whose `blueprint` says which values the columns may take.
chain_model <- function(chain, periods, target, mechanism, turns = NULL) {
  d <- length(mechanism$columns)
  family <- function(name) list(family = core$family[[name]])
  given <- function(x) c(family("categorical"), list(values = if (length(x)) x + 0 else 0))
  fixed <- mechanism$fixed
  nodes <- vector("list", d)
  nodes[fixed] <- lapply(fixed, function(j) given(unique(stats::na.omit(target$values[, j]))))
  for (node in chain) {
    column <- mechanism$blueprint[[node$column]]
    nodes[[node$column]] <- if (is.null(node$fits)) {
      family("derived")
    } else {
      c(family("supplied"), term_plan(node), list(
        fits = lapply(node$fits, `[`, c("slopes", "shifts", "noises", "scale")),
        link = family_link(node$fits[[1L]]$family),
        largest = largest_mean(column), shape = as.double(node$fits[[1L]]$shape)
      ))
    }
  }
  for (j in seq_len(d)) {
    column <- mechanism$blueprint[[j]]
    ends <- column$range %||% c(0, length(column$levels) - 1)
    nodes[[j]]$range <- range(ends, target$values[, j], na.rm = TRUE) + 0
  }
  codings <- column_codings(mechanism, target$blueprint[mechanism$columns])
  structure(class = "adapted_chain", list(
    nodes = c(nodes, list(c(given(turns), list(range = c(0, periods))))), periods = periods,
    codings = c(codings, codings[1L]),
    skips = code_skips(c(mechanism$rules$skips, list(NULL)), mechanism),
    order = c(d, fixed - 1L, vapply(chain, `[[`, 0L, "column") - 1L),
    derived = mechanism$rules$derived, constraints = mechanism$rules$constraints
  ))
}

code_skips <- function(skips, mechanism) {
  lapply(skips, function(skip) {
    list(
      gates = gate_columns(skip, mechanism) - 1L, levels = as.double(skip$levels),
      filler = skip$filler %||% 0
    )
  })
}

adapt_chain <- function(chain, target, times, mechanism, replicate = FALSE) {
  lapply(chain, function(node) {
    if (is.null(node$fits)) node else adapt_node(node, target, times, mechanism, replicate)
  })
}

# Far from the rows, the mean of a count stops at ten times the sources' largest.
largest_mean <- function(column) {
  10 * max(column$range, 1)
}
