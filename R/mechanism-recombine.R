# New rows from a target's components.

# Returns the new `columns` on the model's scale, and their `weights` unless those are equal.
recombine <- function(mechanism, target, size, smooth, checkpoint, threads, draws_prior = FALSE) {
  flows <- lapply(mechanism$members, member_flow, mechanism = mechanism, checkpoint, smooth)
  bounds <- if (smooth) plausible_bounds(target$values, mechanism$spread)
  .Call(C_recombine, flows, target, size, bounds, draws_prior, threads)
}

# The synthetic `columns` of a target's `table`, encoded, with their `weights` and `notes`.
draw_from_flow <- function(mechanism, table, settings, call) {
  smooth <- settings$smooth
  if (nrow(table$values) < 2L - smooth) {
    cli::cli_abort(call = call, c(
      "{.arg data} has too few rows: recombining needs at least {2L - smooth}.",
      i = if (smooth) "{.fn predict} needs none."
    ))
  }
  table$values <- to_model_scale(table$values, mechanism$traits)
  target <- merged_panel(table)
  if (mechanism$layers == 0L) mechanism$members <- mechanism$members[1L]
  size <- transfer_size(settings$size, dim(target$values), length(mechanism$members), smooth, call)
  # Bootstrap replicates would all be pulled toward the sources alike, which hides the error in that
  # pull. So each draws its pull from the prior, with one member, lest the draws average out.
  draws_prior <- smooth && settings$replicate
  if (draws_prior) mechanism$members <- sample(mechanism$members, 1L)
  made <- recombine(
    mechanism, target, size, smooth, settings$checkpoint, settings$threads, draws_prior
  )
  if (is.null(made)) {
    cli::cli_abort("{.arg data} lies too far from the sources for this mechanism.", call = call)
  }
  blueprint <- table$blueprint[mechanism$columns]
  if (smooth && !is.null(mechanism$within)) {
    made$columns <- vary_constants(made$columns, target$values, mechanism, blueprint)
  }
  if (settings$filter) {
    kept <- if (size) in_support(mechanism, made$columns) else logical()
    made <- list(columns = lapply(made$columns, `[`, kept), weights = made$weights[kept])
  }
  # The published rows are exactly the combinations, whatever bounds those break.
  if (!smooth) mechanism$traits[c("lowest", "highest")] <- plain_traits(length(blueprint))[3:4]
  made$columns <- Map(
    to_support, made$columns, list(mechanism$traits), seq_along(blueprint), blueprint
  )
  made$notes <- flow_notes(dim(target$values), size, smooth, if (settings$filter) sum(kept))
  made
}

transfer_size <- function(size, dimensions, members, smooth, call) {
  combinations <- dimensions[[1L]]^dimensions[[2L]]
  size <- size %||% if (combinations <= 5000) {
    combinations * if (smooth) ceiling(1000 / combinations) else members
  } else {
    sampled_size(dimensions[[1L]])
  }
  check_output_size(size, dimensions[[2L]], call)
  as.integer(size)
}

flow_notes <- function(dimensions, size, smooth, kept) {
  c(
    sprintf(
      "%s the %d^%d combinations of components%s.",
      if (dimensions[[1L]]^dimensions[[2L]] <= size) "Used all" else "Sampled from",
      dimensions[[1L]], dimensions[[2L]], if (smooth) ", smoothed toward the sources" else ""
    ),
    if (!is.null(kept)) sprintf("The filter kept %d of %d rows.", kept, size)
  )
}

# Five standard deviations either side of the mean, and at least the real rows' range. The
# sources' spread counts as three more rows.
plausible_bounds <- function(values, spread) {
  vapply(seq_along(spread), function(j) {
    x <- values[, j]
    centre <- sum(x) / length(x)
    reach <- 5 * sqrt((sum((x - centre)^2) + 3 * spread[[j]]^2) / (length(x) + 2))
    c(min(x, centre - reach), max(x, centre + reach))
  }, numeric(2L))
}
