# What a panel's analyst would do instead of mechanism transfer. Each model's variances are
# estimated from the sources, and its predictions then conditioned on the target's known rows.

panel_formula <- function(data) {
  stats::reformulate(setdiff(names(data)[-(1:2)], "time"), names(data)[2])
}

cached <- function(name, value) {
  folder <- bench_option("cache")
  path <- file.path(folder, paste0(name, ".rds"))
  if (length(path) && file.exists(path)) {
    return(readRDS(path))
  }
  if (length(path)) saveRDS(value, path)
  value
}

# The best linear prediction of the test rows, from the `mean` and `covariance` of all the rows.
condition_on <- function(known, mean, covariance) {
  seen <- seq_len(nrow(known))
  weights <- solve(covariance[seen, seen], known[[2]] - mean[seen])
  drop(mean[-seen] + covariance[-seen, seen, drop = FALSE] %*% weights)
}

# Many of the mixed models end on a boundary, and say so.
learn_random_slopes <- function(sources, formula) {
  fit <- suppressWarnings(suppressMessages(lme4::lmer(
    stats::update(formula, sprintf(". ~ . + (%s | domain)", deparse1(formula[[3]]))), sources,
    control = lme4::lmerControl(calc.derivs = FALSE)
  )))
  function(known, test) {
    x <- stats::model.matrix(formula, rbind(known, test))
    covariance <- x %*% lme4::VarCorr(fit)$domain %*% t(x) + diag(stats::sigma(fit)^2, nrow(x))
    condition_on(known, drop(x %*% lme4::fixef(fit)), covariance)
  }
}

# Period effects, random slopes, and AR(1) errors with noise. Where nlme does not converge, it gets
# a random intercept alone.
fit_autoregressive <- function(sources, formula) {
  fit <- function(random, nugget) {
    nlme::lme(stats::update(formula, ~ . + period), sources,
      random = list(domain = random),
      correlation = nlme::corExp(c(3, 0.1)[seq_len(1 + nugget)], ~time, nugget = nugget),
      control = nlme::lmeControl(returnObject = TRUE, apVar = FALSE, msMaxIter = 40)
    )
  }
  tryCatch(fit(nlme::pdDiag(formula[-2]), TRUE), error = function(error) fit(~1, FALSE))
}

learn_rivals <- function(sources) {
  formula <- panel_formula(sources)
  predictors <- all.vars(formula[-2])
  centre <- colMeans(sources[predictors])
  spread <- sapply(sources[predictors], stats::sd)
  prepare <- function(rows) {
    rows[predictors] <- scale(rows[predictors], centre, spread)
    periods <- sort(unique(sources$time))
    rows$period <- factor(pmax(findInterval(rows$time, periods), 1), seq_along(periods))
    rows
  }
  scaled <- prepare(sources)
  slopes <- learn_random_slopes(scaled, formula)
  lasting <- suppressWarnings(fit_autoregressive(scaled, formula))
  two_way <- stats::coef(stats::lm(stats::update(formula, ~ . + period + domain), scaled))
  function(known, test) {
    rows <- prepare(rbind(known, test))
    x <- stats::model.matrix(formula, rows)
    timed <- stats::model.matrix(stats::update(formula, ~ . + period), rows)
    seen <- seq_len(nrow(known))
    fixed <- drop(timed %*% replace(two_way, is.na(two_way), 0)[colnames(timed)])
    law <- c(stats::coef(lasting$modelStruct$corStruct, unconstrained = FALSE), 0)
    errors <- (1 - law[2]) * exp(-abs(outer(rows$time, rows$time, "-")) / law[1]) +
      diag(law[2] + 1e-9, nrow(x))
    random <- as.matrix(lasting$modelStruct$reStruct$domain)
    z <- x[, seq_len(ncol(random)), drop = FALSE]
    cbind(
      lmer = slopes(rows[seen, ], rows[-seen, ]),
      two_way = fixed[-seen] + mean(known[[2]] - fixed[seen]),
      autoregressive = condition_on(
        known, drop(timed %*% nlme::fixef(lasting)), z %*% random %*% t(z) + errors
      )
    )
  }
}
