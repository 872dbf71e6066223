#' Test whether borrowing from other domains helps in your panel
#'
#' Each country, school or firm takes a turn as the target. A few of its rows are known, a mechanism
#' is learned from the others, and its remaining rows are predicted. This says whether transfer
#' helps far more surely than [cv_augmented()] can from one target's few rows.
#'
#' These methods are compared:
#'
#' | method | predicts with |
#' |---|---|
#' | transfer | `learner`, fitted to the rows of [augment_transfer()] |
#' | predict() | [predict.mechanism()], if the outcome is a plain column |
#' | target alone | `learner`, fitted to the known rows |
#' | fixed effects | shared slopes, and an intercept for each domain and each period |
#' | random slopes | `lme4::lmer()`, or `lme4::glmer()` for two classes, if lme4 is installed |
#'
#' The mechanism's columns are the variables of `formula`. The loss is the squared error, or for
#' categories the Brier score. Terms that are constant in a target's rows are left out of its
#' models, and a rival is not scored in a domain where it fails. The work follows [future::plan()].
#'
#' @param data A data frame of rows from all the domains. Rows with missing values are left out.
#' @param learner A function that [fit_augmented()] can call, such as [lm()].
#' @param formula A formula with an outcome. A dot stands for all but the domain and the time.
#' @param rows A whole number: how many rows of a target are known. Domains with no more than that
#'   are only ever sources.
#' @param ... Named arguments for `learner`.
#' @param known A string: whether a target's `"first"` rows are known, or `"random"` ones. By
#'   default the first if there is a time column.
#' @param repeats A whole number: how often random rows are drawn.
#' @param folds A whole number. With more targets than this, they leave the sources in groups.
#' @param x A result of `cv_transfer()`.
#' @inheritParams learn_mechanism
#' @return A list of class `cv_transfer`. `results`, which `tidy()` returns, has a row for each
#'   `method`: the `domains` in which it was scored; its mean `loss`; `ratio`, the geometric mean
#'   over domains of its loss over that of transfer, with the 95% interval `conf.low` to
#'   `conf.high`; and in how many domains it `wins` against transfer. `losses` is a matrix by domain
#'   and method, and `failures` a data frame of folds that failed. `plot()` shows every domain's
#'   ratios.
#' @export
#' @examples
#' cv <- cv_transfer(gasoline, "country", lm, lgaspcar ~ ., rows = 6, time = "year", folds = 3)
#' cv
cv_transfer <- function(data, domain = NULL, learner, formula, rows = 6, time = NULL, ...,
                        known = NULL, repeats = 3, folds = 10) {
  call <- rlang::current_env()
  check_model_inputs(data, formula, "data", call)
  spec <- read_transfer_panel(data, domain, time, formula, call)
  known <- known %||% if (is.null(spec$time)) "random" else "first"
  spec <- c(spec, list(
    adapter = find_adapter(check_function(learner)), rows = check_count(rows),
    args = evaluate_arguments(rlang::enquos(...), spec$data, call),
    known = rlang::arg_match0(known, c("first", "random")),
    repeats = check_count(repeats, max = 1000)
  ))
  targets <- which(lengths(spec$domains) > rows)
  if (length(targets) < 2L || length(spec$domains) < 3L) {
    cli::cli_abort("{.arg data} needs three domains, and two with more than {rows} row{?s}.")
  }
  # Every fold must leave two sources.
  folds <- max(check_count(folds, min = 2), if (length(spec$domains) < 6L) length(targets))
  spec$folds <- split(sample(targets), seq_along(targets) %% folds)
  code <- c(learner, formula, spec$args)
  run <- run_tasks(length(spec$folds), score_targets, spec, code, "folds")
  failures <- report_failures(run$errors, "folds", call)
  losses <- do.call(rbind, run$values)
  losses <- losses[order(match(rownames(losses), names(spec$domains))), , drop = FALSE]
  losses <- losses[, colSums(!is.na(losses)) > 0L, drop = FALSE]
  structure(class = "cv_transfer", c(
    list(results = compare_methods(losses), losses = losses, failures = failures),
    spec[c("rows", "known", "domain")]
  ))
}

# The complete `data`, the rows of each of its `domains` in order of time, and what the model needs.
read_transfer_panel <- function(data, domain, time, formula, call) {
  index <- names(panel_index(data))
  time <- time %||% index_time(data, domain, all.vars(formula))
  data <- with_index(check_not_augmented(data, call), call)
  domain <- check_domain(domain %||% index[1L], names(data), call)
  time <- check_time(time, domain, names(data), call)
  formula <- expand_dot(formula, data[setdiff(names(data), c(domain, time, index))])
  check_present(all.vars(formula[[2L]])[1L], names(data), call)
  columns <- setdiff(intersect(names(data), all.vars(formula)), c(domain, time))
  used <- c(domain, time, columns)
  data <- new_frame(Map(accept_column, .subset(data, used), used, list(call)))
  absent <- lapply(data, function(x) is.na(bare_values(x)))
  dropped <- rows_to_drop(absent, nrow(data), "drop", call)
  if (any(dropped)) data <- take_rows(data, which(!dropped))
  # Every model then knows every level.
  for (name in columns) if (is_categorical(data[[name]])) data[[name]] <- factor(data[[name]])
  labels <- read_domains(data, domain, "fail", call)$labels
  periods <- if (!is.null(time)) learn_periods(data[[time]], as.integer(labels), time, call)
  periods <- if (!is.null(time)) period_times(data[[time]], periods, time, call)
  sorted <- order(periods %||% seq_len(nrow(data)))
  list(
    data = data, domain = domain, time = time, columns = columns, periods = periods,
    formula = fix_outcome(formula, data, call), labels = labels,
    domains = split(sorted, labels[sorted])
  )
}

compare_methods <- function(losses) {
  logs <- log(pmax(losses, 1e-300)) - log(pmax(losses[, "transfer"], 1e-300))
  count <- colSums(!is.na(logs))
  centre <- colMeans(logs, na.rm = TRUE)
  reach <- stats::qt(0.975, pmax(count - 1, 1)) * standard_errors(logs) / sqrt(count)
  new_frame(lapply(FUN = unname, list(
    method = colnames(losses), domains = count, loss = colMeans(losses, na.rm = TRUE),
    ratio = exp(centre), conf.low = exp(centre - reach), conf.high = exp(centre + reach),
    wins = colSums(logs < 0, na.rm = TRUE)
  )))
}

#' @rdname cv_transfer
#' @export
print.cv_transfer <- function(x, ...) {
  cat(sprintf(
    "Each of %d domains of %s as the target, with %s known\n\n", nrow(x$losses), x$domain,
    sprintf(if (x$known == "first") "its first %d rows" else "%d random rows", x$rows)
  ))
  print(x$results, digits = 3L, row.names = FALSE)
  cat("\nA ratio above 1 is a greater loss than that of transfer.\n")
  invisible(x)
}

#' @rdname cv_transfer
#' @export
tidy.cv_transfer <- function(x, ...) x$results
