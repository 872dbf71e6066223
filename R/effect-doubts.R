# Sentences on where the data are too thin to bear a contrast.

overlap_settings <- list(
  most_rows = 5000L,
  # A row hardly ever gets a level if its chance is below this part of the level's share. The groups
  # barely overlap once that is so for this share of the rows.
  rare_ratio = 0.1, rare_rows = 0.1,
  # A numeric treatment has little variation of its own once this share is explained.
  explained = 0.9,
  shape_evidence = 5
)

# Fewer clusters have too few different resamples to fill an interval's tails.
least_clusters <- 10L

effect_doubts <- function(spec, table, column) {
  if (is.null(spec$plan$outcome)) {
    return(NULL)
  }
  settings <- setting_values(spec, table)
  outside <- lapply(seq_along(spec$settings), function(k) {
    describe_outside(settings[, k], spec$settings[[k]]$label, spec$treatment, column)
  })
  c(
    utils::head(unlist(outside), 2L), describe_overlap(spec, table, settings, column),
    if (is.list(spec$units) && length(spec$units) < least_clusters) {
      sprintf("With only %d clusters, the intervals may be too narrow.", length(spec$units))
    }
  )
}

describe_overlap <- function(spec, table, settings, column) {
  plan <- spec$plan
  members <- unique(unlist(plan$pillows[plan$order > plan$treatment]))
  adjusted <- members[members < plan$treatment] + 1L
  if (!length(adjusted)) {
    return(NULL)
  }
  rows <- evenly_spaced(nrow(settings), min(nrow(settings), overlap_settings$most_rows))
  given <- list(values = table$values[rows, adjusted, drop = FALSE], weights = table$weights[rows])
  fit <- function(target, family) fitted_treatment(given, plan$levels[adjusted], target, family)
  average <- function(x) stats::weighted.mean(x, given$weights)
  own <- table$values[rows, spec$treatment]
  covariates <- format_some(plan$columns[adjusted], 4L)
  if (is.null(column$levels)) {
    left <- average((own - fit(own, stats::gaussian()))^2)
    explained <- 1 - left / average((own - average(own))^2)
    return(if (isTRUE(explained > overlap_settings$explained)) {
      sprintf(
        "%.0f%% of the variance of %s follows from %s, so its effect is an extrapolation.",
        100 * explained, spec$treatment, covariates
      )
    })
  }
  codes <- utils::head(sort(unique(c(settings))), 20L)
  rare <- vapply(codes, function(code) {
    chance <- fit(+(own == code), stats::quasibinomial())
    average(chance < overlap_settings$rare_ratio * average(own == code))
  }, 0)
  if (max(rare) > overlap_settings$rare_rows) {
    sprintf(
      "The groups barely overlap: given %s, %.0f%% of rows have almost no chance of %s = %s. %s",
      covariates, 100 * max(rare), spec$treatment, level_labels(column)[codes[which.max(rare)] + 1],
      "For them the effect is an extrapolation."
    )
  }
}

fitted_treatment <- function(given, levels, target, family) {
  linear <- lapply(seq_along(levels), function(k) {
    x <- given$values[, k]
    if (levels[[k]]) outer(x, unique(x)[-1L], "==") else x
  })
  shapes <- .Call(C_find_shapes, given, levels, as.double(target), overlap_settings$shape_evidence)
  design <- do.call(cbind, c(1, linear, list(shapes)))
  # Groups that do not overlap keep the fit from converging, which is what is being looked for.
  suppressWarnings(stats::glm.fit(design, target, given$weights, family = family))$fitted.values
}
