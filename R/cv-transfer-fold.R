# One fold of cv_transfer(): learn from the other domains, and score each method on the targets.

# A matrix of mean losses, by target and method.
score_targets <- function(index, spec) {
  targets <- spec$domains[spec$folds[[index]]]
  sources <- setdiff(seq_len(nrow(spec$data)), unlist(targets))
  mechanism <- learn_mechanism(take_rows(spec$data, sources), spec$domain,
    columns = spec$columns, time = spec$time
  )
  first <- spec$known == "first"
  rounds <- lapply(seq_len(if (first) 1L else spec$repeats), function(round) {
    known <- lapply(
      targets, function(rows) if (first) rows[seq_len(spec$rows)] else sample(rows, spec$rows)
    )
    rivals <- fit_rivals(c(sources, unlist(known)), spec)
    do.call(rbind, Map(score_target, targets, known, MoreArgs = list(mechanism, rivals, spec)))
  })
  losses <- apply(simplify2array(rounds, except = NULL), 1:2, mean, na.rm = TRUE)
  replace(losses, is.nan(losses), NA)
}

score_target <- function(rows, known, mechanism, rivals, spec) {
  unseen <- setdiff(rows, known)
  real <- take_rows(spec$data, known)
  test <- take_rows(spec$data, unseen)
  # A category that only this target has is one that nothing could have learned.
  for (name in names(Filter(Negate(is_number), mechanism$blueprint))) {
    column <- mechanism$blueprint[[name]]
    levels <- decode_column(column, seq_along(column$levels) - 1)
    real[[name]][!real[[name]] %in% levels] <- levels[[1L]]
    if (!name %in% all.vars(spec$formula[[2L]])) {
      test[[name]][!test[[name]] %in% levels] <- levels[[1L]]
    }
  }
  observed <- outcome_values(spec$formula, drop_value_labels(test))
  score <- function(predicted) mean_loss(observed, predicted)
  outcome <- spec$formula[[2L]]
  synthetic <- augment_transfer(real, mechanism, at = if (!is.null(spec$time)) test[[spec$time]])
  c(
    transfer = score(learner_predictions(synthetic, test, spec)),
    `predict()` = if (is.name(outcome)) score(
      predict(mechanism, test, as.character(outcome), real)
    ),
    `target alone` = or_missing(score(learner_predictions(real, test, spec))),
    vapply(rivals, function(rival) or_missing(score(rival(unseen))), 0)
  )
}

learner_predictions <- function(rows, test, spec) {
  still <- Filter(function(name) length(unique(rows[[name]])) == 1L, spec$columns)
  spec$formula <- drop_variables(spec$formula, still)
  job <- scored_job(rows, spec, NULL)
  test <- drop_value_labels(test)
  for (name in intersect(all.vars(spec$formula[[3L]]), spec$columns)) {
    if (is.factor(test[[name]])) test[[name]] <- replace_unseen(test[[name]], job$data[[name]])
  }
  spec$adapter$predict(run_adapter(spec$adapter, job, spec$args), test)
}

# Within one domain a factor such as its sector has one level, which most learners refuse.
drop_variables <- function(formula, names) {
  terms <- stats::terms(formula)
  labels <- attr(terms, "term.labels")
  kept <- vapply(labels, function(label) !any(all.vars(str2lang(label)) %in% names), NA)
  if (all(kept)) {
    return(formula)
  }
  offsets <- vapply(as.list(attr(terms, "variables"))[attr(terms, "offset") + 1L], deparse1, "")
  stats::reformulate(c("1", labels[kept], offsets), formula[[2L]], env = environment(formula))
}

# A few rows often leave a rival singular or unable to run, which is no news to the user.
or_missing <- function(expr, otherwise = NA_real_) {
  tryCatch(suppressMessages(suppressWarnings(expr)), error = function(error) otherwise)
}

mean_loss <- function(observed, predicted) {
  mean(if (is.factor(observed)) {
    brier_score(observed, as_probabilities(predicted, levels(observed), length(observed)))
  } else {
    squared_error(observed, predicted)
  })
}

# Functions from row numbers to predictions, of models fitted to the `train` rows. They work on the
# formula's standardised terms, which keeps lme4 well conditioned and users' names out of formulas.
fit_rivals <- function(train, spec) {
  frame <- or_missing(stats::model.frame(spec$formula, drop_value_labels(spec$data)), NULL)
  y <- frame[[1L]]
  if (NROW(y) != nrow(spec$data) || nlevels(y) > 2L) {
    return(list())
  }
  x <- stats::model.matrix(attr(frame, "terms"), frame)
  x <- scale(x[, is_moving(x), drop = FALSE])
  within <- !vapply(matrix_columns(x), is_fixed_within, NA, spec$labels)
  rows <- data.frame(y = if (is.factor(y)) as.integer(y) - 1 else y + 0, domain = spec$labels)
  terms <- Filter(ncol, list(x = x, z = x[, within, drop = FALSE]))
  for (name in names(terms)) rows[[name]] <- terms[[name]]
  rows$known <- stats::model.offset(frame) %||% 0
  family <- if (all(rows$y %in% 0:1)) stats::binomial() else stats::gaussian()
  rivals <- list(`fixed effects` = fit_fixed_effects)
  if (rlang::is_installed("lme4")) rivals$`random slopes` <- fit_random_slopes
  lapply(rivals, function(fit) or_missing(fit(rows, train, family, spec$periods), NULL))
}

fit_fixed_effects <- function(rows, train, family, periods) {
  # A period that no training row has takes the effect of the one before.
  if (!is.null(periods)) {
    rows$period <- factor(pmax(findInterval(periods, sort(unique(periods[train]))), 1L))
  }
  terms <- intersect(c("z", "domain", "period"), names(rows))
  fit <- stats::glm(stats::reformulate(c(terms, "offset(known)"), "y"), family, rows[train, ])
  function(unseen) stats::predict(fit, rows[unseen, ], type = "response")
}

fit_random_slopes <- function(rows, train, family, periods) {
  random <- if (is.null(rows[["z"]])) "(1 | domain)" else "(z | domain)"
  formula <- stats::reformulate(c(intersect("x", names(rows)), random, "offset(known)"), "y")
  fit <- if (family$family == "gaussian") {
    lme4::lmer(formula, rows[train, ], control = lme4::lmerControl(calc.derivs = FALSE))
  } else {
    lme4::glmer(formula, rows[train, ], family, nAGQ = 0L)
  }
  function(unseen) stats::predict(fit, rows[unseen, ], type = "response")
}
