#' Augment a few rows with a mechanism learned elsewhere
#'
#' Maps the rows of one target domain to independent components, combines each row's components
#' with those of the others, and maps the combinations back to new rows. The members of the
#' ensemble take equal shares of the new rows.
#'
#' A handful of rows says little about a distribution, so by default the combinations are also
#' smoothed. Their mean and covariance become those expected of the target, given its rows and how
#' the sources differ from one another, and they get noise that fades as the target grows. A
#' row that lands more than five standard deviations out is replaced by a real one. With
#' `smooth = FALSE` they are left exactly as they are, which is the published method.
#'
#' With n rows and d columns there are n^d combinations. All are used if `size` allows, each as
#' often as the others to within one; otherwise they are sampled. Whole numbers stay whole, and
#' counts do not fall below zero.
#'
#' @param data A data frame of at least two rows from one domain, with the mechanism's columns in
#'   any order. The domain column is kept if it is there, and other columns are left out.
#' @param size A whole number of synthetic rows. By default, all combinations if there are at most
#'   5,000, repeated up to 1,000 rows or more when smoothing and for each member when not.
#'   Otherwise 25 for each real row, from 4,000 to 100,000.
#' @param lambda A number from 0 to 1: the synthetic rows' share of the weight. Smoothed rows
#'   already reflect the real ones, so their default is 750 / (750 + n). Otherwise it is 0.5.
#' @param smooth `TRUE` or `FALSE`. By default `TRUE` for a mechanism learned by likelihood; the
#'   contrastive method cannot smooth.
#' @param filter `TRUE` or `FALSE`: whether to drop the synthetic rows that the sources' one-class
#'   support vector machine rejects. By default `TRUE` if the mechanism was learned with one.
#' @param replicate `TRUE` or `FALSE`: whether `data` is a bootstrap sample. The pull toward the
#'   sources is then drawn from what they allow, so that replicates show its error. By default
#'   `TRUE` for the samples of [boot_augmented()].
#' @inheritParams to_components
#' @inheritParams learn_mechanism
#' @return An [augmented] data frame: the real rows, then the synthetic rows, with `.weight`.
#' @seealso [fit_augmented()], [cv_augmented()], [boot_augmented()]
#' @export
#' @examples
#' panel <- gasoline[c("country", "lgaspcar", "lincomep", "lrpmg", "lcarpcap")]
#' mechanism <- learn_mechanism(panel[panel$country != "AUSTRIA", ], domain = "country")
#' rows <- augment_transfer(panel[c(1, 4, 8, 11, 15, 19), ], mechanism)
#' lm(lgaspcar ~ lincomep + lrpmg + lcarpcap, rows, weights = .weight)
augment_transfer <- function(data, mechanism, size = NULL, lambda = NULL, smooth = NULL,
                             epoch = NULL, filter = NULL, threads = NULL, weights = NULL,
                             na_action = c("fail", "drop"), replicate = NULL) {
  call <- rlang::current_env()
  replicate <- check_flag(replicate %||% has_copy_marks(data), "replicate")
  mechanism <- validate_mechanism(mechanism)
  smooth <- check_ability(smooth, mechanism$method == "likelihood", 'method = "likelihood"')
  filter <- check_ability(filter, !is.null(mechanism$support), "filter = TRUE")
  if (!is.null(lambda)) lambda <- check_number(lambda, 0, 1)
  threads <- check_threads(threads)
  checkpoint <- find_checkpoint(mechanism, epoch)
  na_action <- if (missing(na_action)) "fail" else rlang::arg_match(na_action)
  table <- read_target(data, mechanism, weights, na_action, call)
  target <- merged_panel(table)
  if (mechanism$layers == 0L) mechanism$members <- mechanism$members[1L]
  size <- transfer_size(size, dim(target$values), length(mechanism$members), smooth, call)

  # Bootstrap replicates would all be pulled toward the sources alike, which hides the error in that
  # pull. So each draws its pull from the prior, with one member, lest the draws average out.
  draws_prior <- smooth && replicate
  if (draws_prior) mechanism$members <- sample(mechanism$members, 1L)
  made <- recombine(
    mechanism, target, table$values, size, smooth, checkpoint, threads, draws_prior,
    table$blueprint[mechanism$columns]
  )
  if (is.null(made)) cli::cli_abort("{.arg data} lies too far from the sources for this mechanism.")
  n <- nrow(table$values)
  if (filter) made <- filter_rows(made, mechanism, n)
  kept <- length(made$columns[[1L]]) - n
  lambda <- lambda %||% if (smooth) 750 / (750 + n) else 0.5
  position <- match(names(table$blueprint), mechanism$columns)
  info <- list(
    method = sprintf("mechanism transfer (%s, %s flow)", mechanism$method, mechanism$flow),
    models = ifelse(!is.na(position), "shared mechanism", "the domain"),
    notes = transfer_notes(dim(target$values), size, smooth, if (filter) kept)
  )
  columns <- made$columns[position]
  # The domain's label has one level.
  columns[is.na(position)] <- list(integer(n + kept))
  new_augmented(table$blueprint, columns, table$weights, made$weights, lambda, info)
}

# A flag that is on by default if the mechanism is able, and cannot be on if it is not.
check_ability <- function(x, able, setting, arg = caller_arg(x), call = caller_env()) {
  if (is.null(x)) {
    return(able)
  }
  if (check_flag(x, arg, call) && !able) {
    cli::cli_abort("{.arg {arg}} needs a mechanism learned with {.code {setting}}.", call = call)
  }
  x
}

read_target <- function(data, mechanism, weights, na_action, call) {
  expected <- c(mechanism$columns, mechanism$domain, mechanism$unused, names(panel_index(data)))
  data <- with_index(data, call)
  if (".weight" %in% names(data)) survey_weights(data, weights, call)
  domain <- intersect(mechanism$domain, names(data))
  domains <- if (length(domain)) unique(bare_values(.subset2(data, domain)))
  if (sum(!is.na(domains)) > 1L) {
    cli::cli_abort(c(
      "{.arg data} holds more than one domain of {.var {domain}}.",
      i = "Augment each domain by itself, or drop the column to treat them as one."
    ), call = call)
  }
  table <- read_rows(data, mechanism, weights, na_action, domain, call)
  if (nrow(table$values) < 2L) {
    cli::cli_abort("{.arg data} has too few rows: recombining needs at least 2.", call = call)
  }
  others <- setdiff(names(data), c(expected, weights))
  if (length(others)) {
    rlang::inform(sprintf("Left out %s, which the mechanism does not name.", toString(others)))
  }
  table
}

transfer_size <- function(size, dimensions, members, smooth, call) {
  combinations <- dimensions[[1L]]^dimensions[[2L]]
  size <- if (!is.null(size)) {
    check_number(size, min = 0, whole = TRUE, call = call)
  } else if (combinations <= 5000) {
    combinations * if (smooth) ceiling(1000 / combinations) else members
  } else {
    min(max(4000, 25 * dimensions[[1L]]), 1e5)
  }
  check_output_size(size, dimensions[[2L]], call)
  as.integer(size)
}

# The first `n` rows are real, and always stay.
filter_rows <- function(made, mechanism, n) {
  kept <- in_support(mechanism, made$columns)
  kept[seq_len(n)] <- TRUE
  list(columns = lapply(made$columns, `[`, kept), weights = made$weights[kept[-seq_len(n)]])
}

transfer_notes <- function(dimensions, size, smooth, kept) {
  c(
    sprintf(
      "%s the %d^%d combinations of components%s.",
      if (dimensions[[1L]]^dimensions[[2L]] <= size) "Used all" else "Sampled from",
      dimensions[[1L]], dimensions[[2L]], if (smooth) ", smoothed toward the sources" else ""
    ),
    if (!is.null(kept)) sprintf("The filter kept %d of %d rows.", kept, size)
  )
}
