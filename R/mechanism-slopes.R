#' Slopes that domains share, and each domain's own
#'
#' Gives the slopes that the countries, schools or firms have in common, or those of each one. A
#' domain's slopes borrow from the other domains as far as its own rows leave them uncertain.
#'
#' They are the slopes of a linear mixed model, whatever curves the [mechanism] uses to predict, and
#' with `time` they are net of period effects. They are in the columns' own units, or in logarithms
#' where `outcome` or `term` says so. Those of a category are log odds of having that level rather
#' than an earlier one. With a `graph`, the terms are the columns that bear directly on the outcome,
#' its effects as well as its causes.
#'
#' An interval for a domain's slope takes the domains to be a sample from one population. It holds
#' its level on average over domains, and less for a domain that is far from the rest.
#'
#' @param x A [mechanism] learned by likelihood.
#' @param outcome A character vector of columns. By default, all that have a regression.
#' @param effects A string: `"shared"` or `"domains"`.
#' @param conf.level A number between 0 and 1: the confidence level.
#' @param ... Not used.
#' @return A data frame of `outcome`, `term`, `estimate`, `std.error`, `conf.low` and `conf.high`.
#'   Shared slopes also have their `spread`, the standard deviation between domains. With
#'   `effects = "domains"` the first column is the `domain`.
#' @export
#' @examples
#' mechanism <- learn_mechanism(gasoline, domain = "country", time = "year")
#' tidy(mechanism, "lgaspcar")
#' head(tidy(mechanism, "lgaspcar", effects = "domains"))
tidy.mechanism <- function(x, outcome = NULL, effects = c("shared", "domains"),
                           conf.level = 0.95, ...) { # nolint: object_name_linter.
  call <- environment()
  mechanism <- validate_mechanism(x)
  check_has_regressions(mechanism, call)
  by_domain <- rlang::arg_match(effects) == "domains"
  list_slopes(mechanism, outcome, by_domain, check_number(conf.level, 0, 1), call)
}

list_slopes <- function(mechanism, outcome, by_domain, level, call) {
  outcome <- outcome %||% mechanism$columns[modelled_columns(mechanism)]
  if (!length(outcome)) abort_argument(outcome, "the names of columns", "outcome", call)
  nodes <- lapply(outcome, outcome_node, mechanism = mechanism, call = call)
  do.call(rbind, unlist(recursive = FALSE, lapply(nodes, function(node) {
    lapply(seq_along(node$fits), slope_table, node$linear %||% node, mechanism, by_domain, level)
  })))
}

slope_table <- function(part, node, mechanism, by_domain, level) {
  fit <- node$fits[[part]]
  code <- mechanism$coding[[node$column]]
  terms <- as.character(unlist(lapply(node$pillow, term_labels, mechanism)))
  units <- (if (code$family == "normal") code$scale else 1) /
    unlist(lapply(mechanism$coding[node$pillow], `[[`, "scale"))
  own <- seq_along(terms) + 1L
  varies <- own <= node$varying
  if (by_domain) {
    own <- own[varies]
    first <- list(domain = rep(names(mechanism$domain_sizes)[fit$domains], each = length(own)))
    terms <- rep(terms[varies], length(fit$domains))
    estimate <- c((fit$shared[own] + fit$departures[own, , drop = FALSE]) * units[varies])
    error <- c(fit$errors[own, , drop = FALSE] * units[varies])
  } else {
    estimate <- fit$shared[own] * units
    error <- fit$shared_errors[own] * units
  }
  reach <- stats::qt((1 + level) / 2, length(fit$domains) - 1L) * error
  label <- if (code$family == "count") {
    sprintf("log(mean of %s)", mechanism$columns[[node$column]])
  } else {
    term_labels(node$column, mechanism)[[part]]
  }
  new_frame(rows = length(terms), lapply(FUN = unname, c(
    if (by_domain) first,
    list(
      outcome = rep(label, length(terms)), term = terms, estimate = estimate, std.error = error,
      conf.low = estimate - reach, conf.high = estimate + reach
    ),
    if (!by_domain) list(spread = sqrt(diag(fit$spread))[own] * units)
  )))
}

# Named as lm() would name them.
term_labels <- function(j, mechanism) {
  name <- mechanism$columns[[j]]
  column <- mechanism$blueprint[[j]]
  shift <- mechanism$traits$shift[[j]]
  if (!is_number(column)) {
    is_dummy <- is.numeric(column$template) && identical(as.double(column$levels), c(0, 1))
    paste0(name, if (!is_dummy) level_labels(column)[-1L])
  } else if (is.na(shift)) {
    name
  } else {
    sprintf("log(%s%s)", name, if (shift > 0) paste(" +", format(shift, digits = 3L)) else "")
  }
}
