# The regressions behind an effect: one step for each column that the treatment affects on the way
# to the outcome, and one for the treatment, whose fitted mean guards the others against bias.
#
# A step has its `column`, the `view` of the treatment that it responds to, and either a `rule` that
# derives it or `fits`. A number has a fit of its mean and, unless it is the outcome, of its spread.
# A category has one for the chance of each of its `codes`, or with two, of the second.

# A treatment with more levels than this has guards only for its commonest.
most_guards <- 20L

# Returns the `rows`, whose matrix has the plan's columns, any `groups` and the guards; the `steps`;
# and for each set of `causes` that a step adjusts for, the fits that made its `guards`.
fit_steps <- function(plan, rows, call, affected = (plan$treatment + 1L):plan$outcome) {
  # Fixed effects are taken to add, which is what lets them compare groups that never overlap.
  causes <- lapply(plan$pillows, function(pillow) {
    pillow[pillow < plan$treatment & !plan$is_fixed[pillow]]
  })
  is_direct <- vapply(plan$pillows, function(pillow) plan$treatment %in% pillow, NA)
  # A guard may hold only what the step adjusts for, so as to undo no omitted arrow.
  sets <- Filter(length, unique(causes[affected][is_direct[affected]]))
  guards <- lapply(sets, function(set) fit_guards(plan, rows, set, call))
  ends <- ncol(rows$x) + cumsum(vapply(guards, function(guard) length(guard$fits), 0L))
  chain <- list(guards = guards)
  chain$rows <- add_guards(chain, rows)
  chain$steps <- lapply(affected, function(column) {
    k <- if (is_direct[[column]]) match(causes[column], sets, 0L) else 0L
    guarded <- if (k) ends[[k]] + 1L - seq_along(guards[[k]]$fits)
    fit_step(plan, chain$rows, column, step_inputs(plan, rows, column, guarded), call)
  })
  chain
}

fit_guards <- function(plan, rows, causes, call) {
  own <- rows$x[, plan$treatment]
  inputs <- kernel_inputs(causes, plan$is_category[causes], "predictor")
  codes <- if (plan$is_discrete[[plan$treatment]]) sort(unique(own))
  if (length(codes) > most_guards) {
    codes <- utils::head(codes[order(-tabulate(match(own, codes)))], most_guards)
  }
  targets <- if (length(codes)) indicator_targets(own, codes) else list(own)
  link <- if (length(codes)) "logit" else "identity"
  fits <- lapply(targets, function(y) learn_process(rows, y, inputs, link, call, is_brief = TRUE))
  # The less of the treatment a guard leaves, the more bias shrinking it would let through.
  spreads <- Map(function(fit, y) max(stats::sd(fit$errors), stats::sd(y) / 20), fits, targets)
  list(causes = causes, codes = codes, fits = fits, spreads = spreads)
}

indicator_targets <- function(x, codes) {
  lapply(if (length(codes) == 2L) codes[[2L]] else codes, function(code) as.double(x == code))
}

add_guards <- function(chain, rows) {
  guards <- lapply(chain$guards, function(guard) {
    Map(function(fit, spread) predict_process(fit, rows$x) / spread, guard$fits, guard$spreads)
  })
  rows$x <- do.call(cbind, c(list(rows$x), unlist(guards, recursive = FALSE)))
  rows
}

step_inputs <- function(plan, rows, column, guards) {
  pillow <- plan$pillows[[column]]
  omitted <- plan$omitted[[column]]
  roles <- c("cause", "treatment", "mediator")[2L + sign(pillow - plan$treatment)]
  roles[plan$is_fixed[pillow]] <- "fixed"
  # A curve's band must allow for a bend that is too slight to be sure of.
  bends <- isTRUE(plan$is_curve) * (roles == "treatment") * kernel_settings$bend
  Map(
    c, kernel_inputs(pillow, plan$is_category[pillow], roles, bends),
    kernel_inputs(as.integer(guards), FALSE, "guard"),
    kernel_inputs(as.integer(plan$group), TRUE, "group"),
    kernel_inputs(
      omitted$columns, plan$is_category[omitted$columns], "omitted",
      omitted$scales^2 / own_shares(rows$x, omitted$columns, pillow)
    )
  )
}

# The share of each of the `columns`' variance that straight lines in `others` leave.
own_shares <- function(x, columns, others) {
  if (!length(columns)) {
    return(numeric())
  }
  given <- x[, columns, drop = FALSE]
  left <- apply(qr.resid(qr(cbind(1, x[, others])), given), 2L, stats::var)
  pmax(left / apply(given, 2L, stats::var), 0.01, na.rm = TRUE)
}

fit_step <- function(plan, rows, column, inputs, call) {
  step <- list(column = column, view = plan$views[column])
  is_outcome <- column == plan$outcome
  if (!is.null(plan$rules[[column]]) && !is_outcome) {
    return(c(step, list(rule = plan$rules[[column]])))
  }
  y <- rows$x[, column]
  if (plan$is_discrete[[column]] && !is_outcome) {
    step$codes <- sort(unique(y))
    step$fits <- lapply(indicator_targets(y, step$codes), function(target) {
      learn_process(rows, target, inputs, "logit", call)
    })
    return(step)
  }
  stated <- lapply(inputs, `[`, !inputs$role %in% c("guard", "omitted"))
  step$fits <- list(learn_process(rows, y, inputs, choose_link(rows, y, stated, call), call))
  if (!is_outcome) {
    # Here every slope is shrunk, so that a spread which does not vary costs nothing.
    terms <- line_terms(rows$x, stated)
    terms$groups <- term_groups(terms$groups$first, "line")
    step$fits[[2L]] <- fit_process(as_basis(terms, call), rows, abs(step$fits[[1L]]$errors), "log")
  }
  step
}

outcome_link <- function(chain) {
  chain$steps[[length(chain$steps)]]$fits[[1L]]$link
}

# A column with less than this share of its variance left is a function of the others.
aliased_share <- 1e-7

# Shrinking would still give a number, but one that only the priors decided.
check_separable <- function(plan, chain, call) {
  rows <- chain$rows
  check <- function(column, others) {
    own <- rows$x[, column]
    inputs <- kernel_inputs(others, plan$is_category[others])
    targets <- if (plan$is_category[[column]]) indicator_targets(own, unique(own)) else list(own)
    for (y in utils::head(targets, most_guards)) {
      fit <- fit_plain(rows, y, inputs, "identity", call)
      if (mean(fit$errors^2) < aliased_share * stats::var(y) && length(y) > length(fit$ridges)) {
        cli::cli_abort(c(
          "These rows cannot give the effect.",
          x = "{.var {plan$columns[[column]]}} is an exact function of the columns that must be
               adjusted for."
        ), call = call)
      }
    }
  }
  direct <- Filter(function(pillow) plan$treatment %in% pillow, plan$pillows)
  for (causes in unique(lapply(direct, function(pillow) pillow[pillow < plan$treatment]))) {
    check(plan$treatment, causes)
  }
  for (column in plan$mediators) check(column, plan$pillows[[column]])
}

# The same terms and priors on other rows. Each fit's priors are centred on a draw from themselves,
# so that resamples show the doubt of shrinking as well as that of sampling.
refit_steps <- function(chain, rows) {
  rows <- chain$rows <- add_guards(chain, rows)
  refit <- function(y, like) {
    fit <- fit_process(like$basis, rows, y, like$link, like)
    pull <- sqrt(like$noise * fit$ridges) * stats::rnorm(length(fit$ridges))
    fit$coefficients <- fit$coefficients + drop(solve_terms(fit, pull))
    fit$fitted <- predict_process(fit, rows$x)
    fit$errors <- y - fit$fitted
    fit
  }
  chain$steps <- lapply(chain$steps, function(step) {
    y <- rows$x[, step$column]
    if (length(step$codes)) {
      step$fits <- Map(refit, indicator_targets(y, step$codes), step$fits)
    } else {
      for (k in seq_along(step$fits)) {
        step$fits[[k]] <- refit(y, step$fits[[k]])
        y <- abs(step$fits[[k]]$errors)
      }
    }
    step
  })
  chain
}
