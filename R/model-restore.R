# Restores the omitted arrows that the data demand, whether or not cells are missing.

restore_settings <- list(
  # Rows are completed again after arrows are restored, and tested at most this often.
  rounds = 3L,
  # The least share of a test's information that the observed cells are taken to hold.
  least_share = 0.25
)

# Adds those arrows to the pillows, and lists them as `restored`: a matrix with a column for each,
# of its two ends. If cells are missing it also adds their `completions`, drawn under the new plan,
# for the table with its copies merged. A bootstrap sample is tested as if its copies were separate
# rows, as the real sample was.
restore_arrows <- function(plan, table, certain, threads, call) {
  plan$restored <- matrix(integer(), 2L, 0L)
  if (!anyNA(table$values)) {
    return(add_restored(plan, demanded_arrows(plan, as_evidence(table), certain, threads)))
  }
  merged <- merge_copied_rows(table)
  for (round in 0:restore_settings$rounds) {
    plan <- add_gates(plan, table$blueprint)
    plan$completions <- draw_completions(merged, plan, threads, call)
    if (certain || round == restore_settings$rounds) break
    stacked <- stack_completions(merged, plan$completions, missing_settings$stacked)
    arrows <- demanded_by_observed(plan, stacked, kish_size(table$weights), threads)
    if (!length(arrows)) break
    plan <- add_restored(plan, arrows)
  }
  plan
}

add_restored <- function(plan, arrows) {
  for (k in seq_len(ncol(arrows))) plan <- add_arrow(plan, arrows[1L, k], arrows[2L, k])
  plan$restored <- cbind(plan$restored, arrows)
  plan
}

# A derived column already has its sources.
demanded_arrows <- function(plan, evidence, certain, threads) {
  is_tested <- !certain & !(seq_along(plan$order) - 1L) %in% rule_columns(plan$derived)
  report <- progress_reporter("Testing omitted arrows")
  found <- .Call(C_restore_arrows, evidence, plan, as.integer(is_tested), threads, report)
  rbind(found[found >= 0L], col(found)[found >= 0L] - 1L)
}

# Cells drawn without an arrow add nothing to the evidence for it, on average, but they count among
# the rows that it is spread over. So a test on the completions is weakened by the share of its
# information that is observed, and is run with the rows divided by that share: a score test.
demanded_by_observed <- function(plan, stacked, people, threads) {
  evidence <- as_evidence(stacked)
  demanded_at <- function(share) {
    demanded_arrows(plan, replace(evidence, "effective_rows", people / share), FALSE, threads)
  }
  seen <- !is.na(stacked$observed$values)
  least <- max(min(crossprod(seen)) / nrow(seen), restore_settings$least_share)
  arrows <- demanded_at(least)
  shares <- vapply(seq_len(ncol(arrows)), function(k) observed_share(plan, stacked, arrows[, k]), 0)
  shares <- pmax(pmin(ceiling(10 * shares) / 10, 1), least)
  is_kept <- shares == least
  key <- function(arrows) paste(arrows[1L, ], arrows[2L, ])
  for (share in unique(shares[!is_kept])) {
    is_kept <- is_kept | shares == share & key(arrows) %in% key(demanded_at(share))
  }
  arrows[, is_kept, drop = FALSE]
}

# The variance of each person's mean contribution to the test, over that of single completions.
observed_share <- function(plan, stacked, arrow) {
  pillow <- plan$pillows[[match(arrow[[2L]], plan$order)]]
  values <- stacked$values
  weights <- stacked$weights
  design <- cbind(1, values[, pillow + 1L, drop = FALSE])
  left <- stats::lm.wfit(design, values[, arrow + 1L], weights)$residuals
  products <- left[, 1L] * left[, 2L]
  totals <- rowsum(cbind(weights * products, weights), stacked$source)
  share <- sum(totals[, 1L]^2 / totals[, 2L]) / sum(weights * products^2)
  if (is.finite(share)) share else 1
}

# The real rows, completed under each of these plans from restore_arrows() if they need it.
real_rows_under <- function(plans, table) {
  if (!anyNA(table$values)) {
    return(table)
  }
  merged <- merge_copied_rows(table)
  real <- pool_completions(lapply(plans, function(x) stack_completions(merged, x$completions)))
  # Whether rows and people differ, as they do not if cells are missing only by design.
  real$has_completions <- nrow(merged$values) < max(nrow(real$values), nrow(table$values))
  real
}
