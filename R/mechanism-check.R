#' Check how independent a mechanism leaves the components
#'
#' Transfer recombines components as if they were independent within a domain. `check_mechanism()`
#' measures, for each domain, how far they are from that, and tests whether chance explains it.
#'
#' Each component is replaced by a linear and a quadratic function of its ranks within the domain.
#' The test sums the squared correlations of these between every pair of components, so it sees
#' monotone and U-shaped relations and changes of spread (Kallenberg and Ledwina 1999).
#'
#' A nonlinear map is never exact, so with hundreds of rows a domain may be flagged for dependence
#' too slight to matter: read `dependence` as well as the p-value. The test takes rows to be
#' independent, and smooth time series raise false alarms. It flatters the rows that the mechanism
#' was learned from, and has next to no power on a handful of rows. Where dependence is large,
#' [augment_transfer()] leans on its smoothing, and [cv_augmented()] says whether it still helps.
#'
#' @param data A data frame with the mechanism's columns. Without the mechanism's domain column,
#'   all rows are taken as one domain.
#' @param alpha A number: the chance of flagging any domain when the mechanism is right.
#' @param x A result of `check_mechanism()`.
#' @param ... Passed to the data frame's method.
#' @inheritParams to_components
#' @inheritParams learn_mechanism
#' @return A data frame of class `mechanism_check` with a row for each `domain`: its `rows`;
#'   `dependence`, the typical correlation between two components beyond what chance gives, from 0
#'   to 1; `p_value`; `p_adjusted`, by Holm's method; and `contradicted` (`p_adjusted` is at most
#'   `alpha`). A domain with under five distinct rows gets `NA`.
#' @references Kallenberg, W. C. M. and Ledwina, T. (1999). Data-driven rank tests for independence.
#'   *Journal of the American Statistical Association*, 94, 285-301.
#' @export
#' @examples
#' measures <- c("lgaspcar", "lincomep", "lrpmg", "lcarpcap")
#' mechanism <- learn_mechanism(gasoline, "country", columns = measures, ensemble = 2)
#' check_mechanism(mechanism, gasoline)
check_mechanism <- function(mechanism, data, alpha = 0.05, member = 1L, epoch = NULL,
                            weights = NULL, na_action = c("fail", "drop")) {
  call <- environment()
  mechanism <- validate_mechanism(mechanism)
  flow <- choose_flow(mechanism, member, epoch)
  alpha <- check_number(alpha, 0, 1)
  na_action <- rlang::arg_match(na_action)
  data <- with_index(data, call)
  if (!mechanism$domain %in% names(data)) data[[mechanism$domain]] <- rep("all", nrow(data))
  rows <- read_domains(data, mechanism$domain, na_action, call)
  table <- read_rows(rows$data, mechanism, weights, na_action, call = call)
  labels <- factor(rows$labels[table$rows])
  table$values <- to_model_scale(table$values, mechanism$traits)
  panel <- merged_panel(table, as.integer(labels))
  components <- .Call(C_to_components, flow, panel$values, FALSE, check_threads(NULL))
  tests <- vapply(split(seq_along(panel$weights), panel_domains(panel)), function(i) {
    test_components(components[i, , drop = FALSE], panel$weights[i])
  }, numeric(2L), USE.NAMES = FALSE)
  adjusted <- stats::p.adjust(tests[2L, ], "holm")
  result <- new_frame(list(
    domain = levels(labels), rows = tabulate(labels), dependence = tests[1L, ],
    p_value = tests[2L, ], p_adjusted = adjusted, contradicted = adjusted <= alpha
  ))
  structure(result, alpha = alpha, class = c("mechanism_check", "data.frame"))
}

# The dependence and the p-value in one domain.
test_components <- function(components, weights) {
  if (nrow(components) < 5L) {
    return(c(NA_real_, NA_real_))
  }
  d <- ncol(components)
  weights <- weights / sum(weights)
  scores <- do.call(cbind, lapply(seq_len(d), function(j) rank_scores(components[, j], weights)))
  owner <- rep(seq_len(d), each = 2L)
  squares <- crossprod(scores * sqrt(weights))[outer(owner, owner, "<")]^2
  # Under independence each squared correlation has this mean.
  chance <- 1 / max(kish_size(weights) - 1, 1)
  c(
    sqrt(min(max(4 * (mean(squares) - chance) / (1 - min(chance, 0.5)), 0), 1)),
    stats::pchisq(sum(squares) / chance, length(squares), lower.tail = FALSE)
  )
}

# The first two orthonormal polynomials of the ranks, or zeros where ties leave none.
rank_scores <- function(x, weights) {
  standardise <- function(z) {
    z <- z - sum(weights * z)
    spread <- sqrt(sum(weights * z^2))
    if (spread > 1e-8) z / spread else 0 * z
  }
  linear <- standardise(rank(x))
  cbind(linear, standardise(linear^2 - sum(weights * linear^3) * linear))
}

#' @rdname check_mechanism
#' @export
print.mechanism_check <- function(x, ...) {
  writeLines(cli::format_inline(
    "The components are dependent in {sum(x$contradicted, na.rm = TRUE)} of ",
    "{sum(!is.na(x$p_value))} domain{?s} tested (Holm's method, alpha = {attr(x, 'alpha')})."
  ))
  print(format(as.data.frame(x), digits = 2L), row.names = FALSE, ...)
  invisible(x)
}

# A part of the table no longer supports the summary that print() gives.
#' @export
`[.mechanism_check` <- function(x, ...) {
  x <- as.data.frame(x)
  NextMethod()
}
