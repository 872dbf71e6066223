# Sentences on where the data are too thin to bear a contrast.

overlap_settings <- list(
  # A row hardly ever gets a level if its chance is below this part of the level's share. The groups
  # barely overlap once that is so for this share of the rows.
  rare_ratio = 0.1, rare_rows = 0.1,
  # A numeric treatment has little variation of its own once this share is explained.
  explained = 0.9
)

# With fewer clusters, their errors say little of how much clusters vary.
least_clusters <- 10L

effect_doubts <- function(spec, overlap, column) {
  settings <- setting_values(spec, overlap$own)
  outside <- Map(function(values, setting) {
    describe_outside(values, setting$label, spec$treatment, column)
  }, settings, spec$settings)
  c(
    utils::head(unlist(outside), 2L),
    if (length(overlap$fitted)) describe_overlap(spec, overlap, unlist(settings), column),
    if (length(spec$clusters) && max(spec$clusters) < least_clusters) {
      sprintf("With only %d clusters, the intervals may be too narrow.", max(spec$clusters))
    }
  )
}

describe_overlap <- function(spec, overlap, settings, column) {
  average <- function(x, which = TRUE) stats::weighted.mean(x, overlap$weights * which)
  covariates <- format_some(overlap$causes, 4L)
  if (is.null(overlap$codes)) {
    return(if (isTRUE(overlap$explained > overlap_settings$explained)) {
      sprintf(
        "%.0f%% of the variance of %s follows from %s, so its effect is an extrapolation.",
        100 * overlap$explained, spec$treatment, covariates
      )
    })
  }
  rare <- vapply(seq_along(overlap$codes), function(k) {
    code <- overlap$codes[[k]]
    is_rare <- overlap$fitted[, k] < overlap_settings$rare_ratio * average(overlap$own == code)
    (code %in% settings) * average(is_rare, is_chosen(spec, overlap$own))
  }, 0)
  if (max(rare) > overlap_settings$rare_rows) {
    sprintf(
      "The groups barely overlap: given %s, %.0f%% of %s have almost no chance of %s = %s. %s",
      covariates, 100 * max(rare), if (spec$on == "all") "rows" else paste("the", spec$on),
      spec$treatment, level_labels(column)[overlap$codes[which.max(rare)] + 1],
      "For them the effect is an extrapolation."
    )
  }
}

# Fixed effects compare late adopters with units that are already treated (Goodman-Bacon 2021).
panel_advice <- function(plan) {
  if (length(plan$panel) && plan$is_discrete[[plan$treatment]]) {
    sprintf(
      "These rows look like a panel of %s. If units began treatment at different dates, fixed %s",
      paste(plan$columns[plan$panel], collapse = " and "),
      "effects can mislead: give `estimate_effect()` a mechanism from `learn_mechanism()` instead."
    )
  }
}
