# The variance of an effect's means where cells are missing, by Rubin's rules.

# Returns `errors` with its `covariance` and `freedom` replaced. `chain` was fitted to the stacked
# completions, and each imputation keeps its terms.
impute_effect_errors <- function(errors, spec, chain, model, unit, call) {
  model$data$design$clusters <- spec$units <- spec$clusters
  tables <- lapply(impute_model(model, imputation_settings$count, call), function(values) {
    effect_rows(spec, list(values = values, weights = model$data$weights))
  })
  # A difference is divided by the treatment's mean step, which differs between imputations.
  rescale <- function(means) unit / pmax(means$unit, 1e-100)
  estimates <- lapply(tables, function(rows) {
    means <- scenario_means(spec, refit_steps(chain[c("guards", "steps")], rows), call)
    means$estimate * rescale(means)
  })
  whole <- lapply(tables[seq_len(imputation_settings$within)], function(rows) {
    means <- scenario_means(spec, fit_steps(spec$plan, rows, call), call, is_varied = TRUE)
    found <- effect_errors(means, effect_contrasts(spec, means), errors$link, spec$units)
    list(covariance = found$covariance * tcrossprod(rescale(means)), freedom = found$freedom)
  })
  whole <- pool_fields(whole, c("covariance", "freedom"))
  estimates <- do.call(rbind, estimates)
  # A mean that the rows cannot give has no effect to lose, and must not spoil the others.
  estimates[, colSums(!is.na(estimates)) < 2L] <- 0
  errors$covariance <- pool_imputations(estimates, whole$covariance, Inf)$variance
  errors$freedom <- vapply(seq_len(nrow(errors$contrasts)), function(k) {
    contrast <- errors$contrasts[k, ]
    used <- contrast != 0
    pool_imputations(
      estimates[, used, drop = FALSE] %*% contrast[used],
      contrast %*% whole$covariance %*% contrast, whole$freedom[[k]]
    )$freedom
  }, 0)
  errors
}
