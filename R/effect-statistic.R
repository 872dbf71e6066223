# The effects that one sample of real rows gives. `spec` is made by estimate_effect().

# A resample has the real sample's chance patterns as well as its own. At full worth it would show
# far more needless shapes than the real sample does, and the intervals would be too wide.
resampled_worth <- 0.5

# A complete table's columns of the plan. It stands for real rows of these `weights`, each `worth`
# so much of an observation.
effect_table <- function(spec, table, weights, worth) {
  list(
    values = table$values[, spec$plan$columns, drop = FALSE], weights = table$weights,
    effective_rows = max(worth * kish_size(weights), 1)
  )
}

# What is resampled. A missing cell is completed from every column, whether the plan has it or not.
effect_data <- function(model, columns) {
  data <- model$data[c("values", "weights")]
  if (anyNA(data$values[, columns])) {
    return(c(data, list(blueprint = model$blueprint, plan = model_plan(model))))
  }
  list(values = data$values[, columns, drop = FALSE], weights = data$weights)
}

resampled_table <- function(spec) {
  data <- spec$data
  rows <- draw_units(list(spec$units))
  sample <- list(values = data$values[rows, , drop = FALSE], weights = data$weights[rows])
  if (!is.null(data$plan)) {
    sample[c("blueprint", "origins")] <- list(data$blueprint, rows)
    sample <- complete_rows(merge_copied_rows(sample), data$plan, call = NULL)
  }
  effect_table(spec, sample, data$weights[rows], resampled_worth * spec$worth)
}

# A matrix with a column for each setting of the treatment.
setting_values <- function(spec, table) {
  own <- list(table$values[, spec$treatment])
  names(own) <- spec$treatment
  vapply(spec$settings, function(setting) setting$values(own), own[[1L]])
}

# The effects among all rows, then in each group, and then each later group's less the first's.
# Those that the rows cannot give are NA.
sample_effects <- function(spec, table) {
  settings <- setting_values(spec, table)
  overall <- table_effects(spec, table, settings)
  if (is.null(spec$by)) {
    return(overall)
  }
  group <- findInterval(table$values[, spec$by], spec$groups$cuts, left.open = TRUE) + 1L
  within <- vapply(seq_along(spec$groups$labels), function(k) {
    group_effects(spec, table, settings, group == k)
  }, overall)
  dim(within) <- c(length(overall), length(spec$groups$labels))
  c(overall, within, if (spec$by != spec$treatment) within[, -1L] - within[, 1L])
}

# A group gets its own regressions, so that nothing pulls its effect toward the others'.
group_effects <- function(spec, table, settings, is_member) {
  weights <- table$weights[is_member]
  if (length(weights) < 2L) {
    return(NA_real_ * spec$scenarios$added)
  }
  share <- sum(weights) / sum(table$weights)
  # The treated need the untreated for comparison. So all rows stay, and only the group's are set.
  if (spec$by == spec$treatment) {
    settings[!is_member, ] <- table$values[!is_member, spec$treatment]
    return(table_effects(spec, table, settings) / share)
  }
  members <- list(
    values = table$values[is_member, , drop = FALSE], weights = weights,
    effective_rows = max(share * table$effective_rows, 1)
  )
  table_effects(spec, members, settings[is_member, , drop = FALSE])
}

table_effects <- function(spec, table, settings) {
  scenarios <- spec$scenarios
  if (is.null(spec$plan$outcome)) {
    return(0 * scenarios$added)
  }
  means <- .Call(C_effect_means, table, spec$plan, settings, scenarios$pairs) %||% NA_real_
  # No row shows what a category does that no row is in.
  if (spec$plan$levels[[spec$plan$treatment + 1L]] > 0L && length(means) > 1L) {
    is_seen <- colSums(matrix(!settings %in% table$values[, spec$treatment], nrow(settings))) == 0
    means[colSums(matrix(!is_seen[scenarios$pairs + 1L], 2L)) > 0] <- NA
  }
  (means[scenarios$added] - means[scenarios$taken]) * spec$scale
}

# Without missing cells a replicate costs less than running a task does, so a task is a batch.
replicates_per_task <- 20L

# Returns a matrix of `replicates`, with a row for each, and their `failures`.
bootstrap_effects <- function(spec, estimate, times, call) {
  spec$batch <- if (is.null(spec$data$plan)) replicates_per_task else 1L
  tasks <- ceiling(times / spec$batch)
  run <- run_tasks(tasks, effect_replicates, spec, spec$formulas, "resampling tasks")
  values <- lapply(run$values, `%||%`, rep(NA_real_, length(estimate) * spec$batch))
  replicates <- matrix(unlist(values),
    ncol = length(estimate), byrow = TRUE, dimnames = list(NULL, names(estimate))
  )[seq_len(times), , drop = FALSE]
  errors <- rep(run$errors, each = spec$batch)[seq_len(times)]
  failures <- report_failures(note_absent_terms(errors, replicates, estimate), "replicates", call,
    usable = sum(!is.na(replicates[, 1L]))
  )
  list(replicates = replicates, failures = failures)
}

effect_replicates <- function(index, spec) {
  unlist(lapply(seq_len(spec$batch), function(k) sample_effects(spec, resampled_table(spec))))
}
