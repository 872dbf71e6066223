# A mechanism's chain, adapted to one domain, as a causal model. The routines that simulate,
# complete and predict for a causal model then do the same for it. src/r_adapted.c reads the result.

# Adapts the `chain` to the `known` rows at these `times`. The model has a further, last column:
# each row's period, counted from zero. New rows take the periods `turns`, and the fixed columns of
# the `target`, whose `blueprint` says which values the columns may take.
chain_model <- function(chain, known, times, target, mechanism, turns = NULL, replicate = FALSE) {
  d <- length(mechanism$columns)
  family <- function(name) list(family = core$family[[name]])
  given <- function(x) c(family("categorical"), list(values = if (length(x)) x + 0 else 0))
  fixed <- mechanism$fixed
  nodes <- vector("list", d)
  nodes[fixed] <- lapply(fixed, function(j) given(unique(stats::na.omit(target$values[, j]))))
  nodes[rule_columns(mechanism$rules$derived) + 1L] <- list(family("derived"))
  order <- vapply(chain, `[[`, 0L, "column")
  for (node in chain[order %in% modelled_columns(mechanism)]) {
    adapted <- adapt_node(node, known, times, mechanism, replicate)
    nodes[[node$column]] <- c(family("supplied"), supplied_node(adapted, mechanism))
  }
  for (j in seq_len(d)) {
    column <- mechanism$blueprint[[j]]
    ends <- column$range %||% c(0, length(column$levels) - 1)
    nodes[[j]]$range <- range(ends, target$values[, j], na.rm = TRUE) + 0
  }
  codings <- column_codings(mechanism, target$blueprint[mechanism$columns])
  structure(class = "adapted_chain", list(
    nodes = c(nodes, list(c(given(turns), list(range = c(0, length(times)))))),
    codings = c(codings, codings[1L]),
    skips = code_skips(c(mechanism$rules$skips, list(NULL)), mechanism),
    order = c(d, fixed - 1L, order - 1L),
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

# An adapted node as a conditional.
supplied_node <- function(node, mechanism) {
  first <- node$fits[[1L]]
  c(term_plan(node), list(
    fits = lapply(node$fits, `[`, c("slopes", "shifts", "noises", "scale")),
    link = family_link(first$family), periods = length(first$noises),
    shape = as.double(first$shape),
    # Far from the rows, the mean of a count stops at ten times the sources' largest.
    largest = 10 * max(mechanism$blueprint[[node$column]]$range, 1)
  ))
}
