# From forecasts and placebo errors to a table of a policy's effects.

new_policy_effect <- function(effect, check, panel, mechanism, about) {
  since <- col(panel$y) - panel$start
  tabulate_gaps <- function(compared, labels) {
    has_gap <- !is.na(compared$gaps)
    times <- sort(unique(since[has_gap]))
    if (!length(times)) {
      return(NULL)
    }
    cells <- c(list(has_gap), lapply(times, function(time) has_gap & since == time))
    numbers <- vapply(cells, function(cells) {
      mean_gap(compared, proportions(panel$weights * cells), about$level)
    }, numeric(6L))
    data.frame(effect = rep(labels, c(1L, length(times))), time = c(NA, times), t(numbers))
  }
  table <- rbind(
    tabulate_gaps(effect, c("on the treated", "since adoption")),
    tabulate_gaps(check, c("check", "before adoption"))
  )
  gaps <- ifelse(is.na(effect$gaps), check$gaps, effect$gaps)
  cells <- which(panel$weights > 0 & rowSums(!is.na(effect$gaps)) > 0L)
  cells <- cells[order(row(gaps)[cells])]
  donors <- unique(unlist(lapply(effect$groups, `[[`, "donors")))
  structure(table, class = c("policy_effect", "data.frame"), about = c(about, list(
    time = mechanism$time, donors = length(donors), rows = sum(panel$rows),
    paths = new_frame(list(
      domain = names(mechanism$domain_sizes)[row(gaps)[cells]],
      period = slice_column(mechanism$periods$values, col(gaps)[cells]), time = since[cells],
      actual = panel$actual[cells], counterfactual = (panel$actual - gaps)[cells],
      weight = panel$weights[cells]
    ))
  )))
}

# The mean of the gaps under `weights` that sum to one, with its interval. A treated domain errs as
# the placebos do, at its own scale. Several also err together, as far as they share their donors.
mean_gap <- function(compared, weights, level) {
  estimate <- sum(weights * compared$gaps, na.rm = TRUE)
  variance <- scarcity <- bias <- 0
  pulls <- numeric(nrow(weights))
  for (group in compared$groups) {
    own <- seq_along(group$targets)
    at <- which(colSums(weights[group$targets, group$periods, drop = FALSE]) > 0)
    if (!length(at)) next
    shares <- weights[group$targets, group$periods[at], drop = FALSE]
    is_seen <- !is.na(group$errors[, at, drop = FALSE])
    errors <- ifelse(is_seen, group$errors[, at], 0)
    standard <- ifelse(is_seen, errors / group$scales[-own, at], 0)
    scaled <- ifelse(shares > 0, shares * group$scales[own, at], 0)
    covariance <- crossprod(standard) / pmax(crossprod(is_seen), 1)
    borrowed <- Reduce(`+`, lapply(seq_along(at), function(k) {
      group$shares[[at[[k]]]] * tcrossprod(shares[, k], errors[, k])
    }))
    variance <- variance + sum(scaled %*% covariance * scaled) - sum(borrowed^2)
    pulls[group$donors] <- pulls[group$donors] + colSums(borrowed)
    bias <- bias + sum(colSums(shares) * group$bias[at])
    scarcity <- scarcity + sum(colSums(shares) / (colSums(is_seen) - 1))
    placebos <- (standard %*% colSums(scaled))[rowSums(!is_seen) == 0L]
  }
  error <- sqrt(max(variance + sum(pulls^2), 0) + bias^2)
  reach <- stats::qt((1 + level) / 2, 1 / scarcity) * error
  domains <- sum(rowSums(weights) > 0)
  c(
    estimate = estimate, std.error = error, conf.low = estimate - reach,
    conf.high = estimate + reach, p.value = if (domains == 1L) {
      mean(abs(c(estimate, placebos)) >= abs(estimate))
    } else {
      2 * stats::pt(-abs(estimate) / error, 1 / scarcity)
    }, domains = domains
  )
}

#' @rdname estimate_effect.mechanism
#' @export
print.policy_effect <- function(x, ...) {
  about <- attr(x, "about")
  writeLines(cli::format_inline(
    "Effect of {about$treatment} on {about$outcome} in {x$domains[[1L]]} treated domain{?s}, ",
    "against {about$donors} untreated, with {format(100 * about$level)}% intervals"
  ))
  if (length(about$adjust)) writeLines(paste("Adjusted for", toString(about$adjust)))
  shown <- as.data.frame(x)[x$effect != "before adoption", ]
  shown$time <- ifelse(is.na(shown$time), "", shown$time)
  shown$p.value <- format.pval(shown$p.value, digits = 2L, eps = 0.001)
  print(shown, digits = 3L, row.names = FALSE)
  check <- x$p.value[x$effect == "check"]
  writeLines(if (!length(check)) {
    "There are too few earlier periods for a check."
  } else if (isTRUE(check < 0.05)) {
    "The check finds an effect before the policy, so doubt the estimate."
  } else {
    "The check is the effect in the last periods before the policy, which should be none."
  })
  invisible(x)
}

# A part of the table no longer supports the summary that print() gives.
#' @export
`[.policy_effect` <- function(x, ...) {
  x <- structure(as.data.frame(x), about = NULL)
  NextMethod()
}

#' @rdname estimate_effect.mechanism
#' @export
tidy.policy_effect <- function(x, ...) {
  data.frame(term = ifelse(is.na(x$time), x$effect, paste("period", x$time)), x[-1L])
}

#' @rdname estimate_effect.mechanism
#' @export
glance.policy_effect <- function(x, ...) {
  about <- attr(x, "about")
  data.frame(nobs = about$rows, treated = x$domains[[1L]], untreated = about$donors)
}
