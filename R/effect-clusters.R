# Rows that were sampled in clusters.

# The model's rows, or a list of each cluster's.
effect_units <- function(model, cluster, call) {
  rows <- seq_along(model$data$weights)
  if (rlang::is_string(cluster)) {
    cluster <- model$data$values[, check_columns(cluster, model, "cluster", call)]
  } else if (!is.null(cluster)) {
    is_used <- model$data$is_used
    if (!is.atomic(cluster) || length(cluster) != length(is_used) || sum(is_used) != length(rows)) {
      wanted <- sprintf("a column's name, or one value for each of the %d rows", length(is_used))
      abort_argument(cluster, wanted, "cluster", call)
    }
    cluster <- bare_values(cluster)[is_used]
  }
  frame <- new_frame(list(cluster = cluster %||% rows))
  resampling_units(frame, if (!is.null(cluster)) "cluster", NULL, call)[[1L]]
}

# How much of an observation a row is worth as evidence for a shape: one over Moulton's factor, for
# the response and the predictor that vary most between clusters. Otherwise a school's rows would
# pass for proof of a step that only picks out that school.
row_worth <- function(values, units, plan) {
  if (!is.list(units)) {
    return(1)
  }
  cluster <- rep(seq_along(units), lengths(units))[order(unlist(units))]
  # Adjusting for the cluster itself leaves nothing that varies between clusters.
  is_label <- apply(values, 2L, function(x) identical(match(x, x), match(cluster, cluster)))
  if (any(is_label & plan$levels > 0L & plan$order < plan$treatment)) {
    return(1)
  }
  alike <- apply(values, 2L, intraclass_correlation, cluster)
  # A discrete treatment takes no shape of its own.
  shaped <- replace(alike, plan$order == plan$treatment & !plan$has_dose, 0)
  products <- alike * c(0, cummax(shaped))[seq_along(alike)]
  1 / (1 + (nrow(values) / length(units) - 1) * max(products[plan$order >= plan$treatment]))
}

# By the analysis of variance, kept from 0 to 1.
intraclass_correlation <- function(x, cluster) {
  cluster <- cluster[!is.na(x)]
  x <- x[!is.na(x)]
  within <- sum((x - stats::ave(x, cluster))^2) / max(length(x) - length(unique(cluster)), 1)
  max(1 - within / stats::var(x), 0, na.rm = TRUE)
}
