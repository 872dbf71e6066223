# The parts of a mechanism's flow, as the C routines take them.

flow_shape <- function(mechanism) {
  list(
    columns = length(mechanism$centre), layers = mechanism$layers, hidden = mechanism$hidden,
    map = core$map[[mechanism$flow]], glow = mechanism$method == "contrastive"
  )
}

checkpoint_count <- function(mechanism) {
  max(1L, length(mechanism$checkpoints))
}

# The position among the checkpoints of the user's `epoch`.
find_checkpoint <- function(mechanism, epoch, call = caller_env()) {
  if (is.null(epoch)) {
    return(checkpoint_count(mechanism))
  }
  position <- match(check_count(epoch, call = call), mechanism$checkpoints)
  if (is.na(position)) {
    kept <- as.character(mechanism$checkpoints)
    cli::cli_abort(c(
      "The mechanism has no checkpoint at {.arg epoch} {epoch}.",
      i = if (length(kept)) "It has {kept}." else "It chose its own epoch, and kept no others."
    ), call = call)
  }
  position
}

# One member at one checkpoint, as the C routines take it.
member_flow <- function(mechanism, member, checkpoint, with_prior = FALSE) {
  size <- length(member$parameters) %/% checkpoint_count(mechanism)
  list(
    shape = flow_shape(mechanism),
    parameters = member$parameters[(checkpoint - 1L) * size + seq_len(size)],
    centre = mechanism$centre, scale = mechanism$scale,
    prior = if (with_prior) member$priors[[checkpoint]]
  )
}

choose_flow <- function(mechanism, member, epoch, call = caller_env()) {
  mechanism <- open_part(mechanism, "flow", call)
  member <- check_count(member, max = length(mechanism$members), call = call)
  member_flow(mechanism, mechanism$members[[member]], find_checkpoint(mechanism, epoch, call))
}

# A flow knows nothing of time. So a mechanism with both, as from a pdata.frame, keeps its flow for
# rows that have no period.
flow_draws <- function(mechanism) {
  has_part(mechanism, "flow") && is.null(mechanism$time)
}

# A linear flow would predict no better than the regressions do.
flow_predicts <- function(mechanism) {
  flow_draws(mechanism) && mechanism$layers > 0L
}

# The mean of column `j` under the flow's density, with normal components as the target leads each
# member to expect. The regression's `linear` predictor only says where to look. Incomplete rows
# keep their `means`.
predict_by_flow <- function(mechanism, table, values, j, linear, means) {
  code <- mechanism$coding[[j]]
  mechanism <- open_part(mechanism, "flow")
  table$values <- to_model_scale(table$values, mechanism$traits)
  target <- merged_panel(table)
  flows <- lapply(mechanism$members, function(member) {
    flow <- member_flow(mechanism, member, checkpoint_count(mechanism), TRUE)
    c(flow, .Call(C_expect_components, flow, target))
  })
  values <- to_model_scale(values, mechanism$traits)
  known <- which(!is.na(rowSums(values[, -j, drop = FALSE])) & code$family == "normal")
  for (block in split(known, (seq_along(known) - 1L) %/% 256L)) {
    grid <- outer(seq(-6, 6, length.out = 241L), sqrt(linear$variance[block]))
    grid <- code$centre + code$scale * (grid + rep(linear$mean[block], each = nrow(grid)))
    rows <- values[rep(block, each = nrow(grid)), , drop = FALSE]
    rows[, j] <- grid
    outcomes <- from_model_scale(grid, mechanism$traits, j)
    means[block] <- Reduce(`+`, lapply(flows, function(flow) {
      logs <- matrix(flow_log_density(flow, rows), nrow(grid))
      shares <- exp(logs - rep(apply(logs, 2L, max), each = nrow(grid)))
      colSums(shares * outcomes) / colSums(shares)
    })) / length(flows)
  }
  means
}

flow_log_density <- function(flow, rows) {
  components <- .Call(C_to_components, flow, rows, TRUE, check_threads(NULL))
  distances <- stats::mahalanobis(components, flow$mean, solve_scaled(flow$covariance), TRUE)
  attr(components, "log_det") - distances / 2
}
