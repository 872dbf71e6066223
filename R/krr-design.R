# From krr()'s formula, data and weights to numbers.

# The centres come from about `candidates` rows. Scoring a row costs as much as fitting it, and
# `scored` rows are plenty to choose a penalty.
krr_limits <- list(rows = 2e5, rank = 1000L, candidates = 5000L, scored = 2e4, median_rows = 1500L)

krr_design <- function(formula, data, weights, call = caller_env()) {
  if (!rlang::is_formula(formula, lhs = TRUE)) {
    abort_argument(formula, "a formula with an outcome", "formula", call)
  }
  own <- if (is.data.frame(data) && rlang::quo_is_null(weights)) row_weights(data, call)
  data <- plain_frame(data, call)
  if (!is.null(own)) data$.weight <- own
  if (nrow(data) > krr_limits$rows) {
    cli::cli_abort(
      "{.arg data} has {format_count(nrow(data))} rows, past the limit of
       {format_count(krr_limits$rows)}.",
      call = call
    )
  }
  weights <- krr_weights(weights, data, call)
  in_dot <- new_frame(.subset(data, !names(data) %in% weights$columns), nrow(data))
  terms <- stats::terms(formula, data = in_dot)
  variables <- krr_variables(terms, data, call)
  predictors <- variables[predictor_positions(terms, call)]
  check_finite_variables(c(variables[1L], predictors), call)
  y <- variables[[1L]]
  if (!(is.numeric(y) || is.logical(y)) || NCOL(y) != 1L) {
    cli::cli_abort("The outcome {.var {names(variables)[[1]]}} must be numeric.", call = call)
  }
  levels <- lapply(predictors, function(x) if (is_categorical(x)) unique(as.character(x)))
  x <- krr_matrix(predictors, levels, call)
  widths <- pmax(lengths(levels), vapply(predictors, NCOL, 0L))
  list(
    x = x, y = as.double(y), weight = weights$values, levels = levels,
    terms = stats::delete.response(attr(variables, "terms")),
    is_indicator = rep(lengths(levels) > 0L, widths)
  )
}

# The weights, and the columns that `y ~ .` must leave out.
krr_weights <- function(weights, data, call) {
  values <- rlang::eval_tidy(weights, data)
  columns <- c(".weight", if (rlang::quo_is_symbol(weights)) rlang::as_name(weights))
  if (rlang::is_string(values)) {
    check_present(values, names(data), call)
    columns <- c(columns, values)
    values <- data[[values]]
  }
  values <- values %||% .subset2(data, ".weight") %||% rep(1, nrow(data))
  values <- if (is.numeric(values)) as.double(unclass(values)) else NA_real_
  if (length(values) != nrow(data) || !all(is.finite(values) & values >= 0)) {
    cli::cli_abort(
      "{.arg weights} must hold one finite number for each row, none negative.",
      call = call
    )
  }
  list(values = values, columns = columns)
}

krr_variables <- function(terms, data, call) {
  absent <- setdiff(all.vars(terms), names(data))
  is_elsewhere <- function(name) is.atomic(get0(name, environment(terms), ifnotfound = list()))
  if (length(absent)) check_present(Filter(Negate(is_elsewhere), absent), names(data), call)
  data <- unclass(data)
  for (name in intersect(all.vars(terms), names(data))) {
    data[[name]] <- accept_column(data[[name]], name, call)
  }
  unclass(stats::model.frame(terms, data, na.action = NULL))
}

predictor_positions <- function(terms, call) {
  if (!is.null(attr(terms, "offset"))) {
    cli::cli_abort("Offsets are not supported; subtract them from the outcome.", call = call)
  }
  factors <- attr(terms, "factors")
  if (!length(factors)) cli::cli_abort("{.arg formula} has no predictors.", call = call)
  which(rowSums(factors) > 0)
}

check_finite_variables <- function(variables, call) {
  is_bad <- function(x) anyNA(x) || is.double(x) && any(abs(unclass(x)) > 1e100)
  bad <- names(variables)[vapply(variables, is_bad, NA)]
  if (length(bad)) {
    cli::cli_abort("{.var {bad}} {?has/have} missing (NA), infinite or huge values.", call = call)
  }
}

krr_matrix <- function(variables, levels, call) {
  blocks <- Map(krr_columns, variables, levels, names(levels), list(call))
  do.call(cbind, unname(blocks))
}

krr_columns <- function(x, levels, name, call) {
  if (is.null(levels)) {
    if (is_categorical(x)) {
      cli::cli_abort("{.var {name}} must be numeric, as in the fit.", call = call)
    }
    return(matrix(as.double(unclass(x)), NROW(x), NCOL(x)))
  }
  if (length(levels) > limits$levels) {
    subject <- sprintf("`%s` has", name)
    abort_limit(subject, length(levels), limits$levels, "categories", call)
  }
  # A level that the fit never saw is equally far from all the others.
  codes <- match(as.character(x), levels, nomatch = 0L)
  codes[is.na(x)] <- NA
  outer(codes, seq_along(levels), "==") + 0
}

# The rows that enter the fit. `left_out` is the weight that leave-one-out removes from each, and
# `score` the weight of its error.
krr_rows <- function(design, scored, merge, call = caller_env()) {
  weight <- design$weight
  score <- weight
  if (!is.null(scored)) {
    check_row_numbers(scored, length(weight), "scored", call)
    score[!seq_along(weight) %in% scored] <- 0
  }
  rows <- list(x = design$x, y = design$y, weight = weight, left_out = weight, score = score)
  if (any(weight == 0)) rows <- slice_rows(rows, weight > 0)
  if (merge && anyDuplicated(rows$y)) rows <- merge_copies(rows)
  if (length(rows$y) < 2L || !any(score > 0)) {
    cli::cli_abort(
      "Too few rows: two different ones must have positive weight, and one of them be scored.",
      call = call
    )
  }
  rows
}

check_row_numbers <- function(x, rows, arg, call = caller_env()) {
  if (!is.numeric(x) || !all(x %in% seq_len(rows))) {
    abort_argument(x, "row numbers of `data`", arg, call)
  }
}

slice_rows <- function(rows, which) {
  lapply(rows, function(x) if (is.matrix(x)) x[which, , drop = FALSE] else x[which])
}

# Light copies leave together, up to the weight of one observation; otherwise splitting a row's
# weight among copies would hide overfitting from leave-one-out.
merge_copies <- function(rows) {
  keys <- c(list(rows$y), lapply(seq_len(ncol(rows$x)), function(j) rows$x[, j]))
  sorted <- do.call(order, c(keys, list(-rows$weight, method = "radix")))
  first <- c(TRUE, Reduce(`|`, lapply(keys, function(key) diff(key[sorted]) != 0)))
  if (all(first)) {
    return(rows)
  }
  totals <- unname(rowsum(cbind(rows$weight, rows$score)[sorted, ], cumsum(first)))
  totals <- totals[order(sorted[first]), , drop = FALSE]
  rows <- slice_rows(rows, sort(sorted[first]))
  rows$left_out <- pmin(totals[, 1L], pmax(1, rows$weight))
  rows$weight <- totals[, 1L]
  rows$score <- totals[, 2L]
  rows
}

krr_units <- function(rows, is_indicator, standardise) {
  share <- rows$weight / sum(rows$weight)
  centre <- drop(share %*% rows$x)
  units <- list(centre = centre, scale = rep(1, length(centre)))
  if (standardise) {
    spread <- sqrt(drop(share %*% in_units(rows$x, units)^2))
    # A constant predictor says nothing, so it must add nothing to a new row's distance.
    spread[spread <= 1e-12 * abs(centre)] <- Inf
    units$scale[!is_indicator] <- spread[!is_indicator]
  }
  units
}

in_units <- function(x, units) {
  (x - rep(units$centre, each = nrow(x))) / rep(units$scale, each = nrow(x))
}

median_distance <- function(x) {
  if (nrow(x) > krr_limits$median_rows) {
    x <- x[round(seq(1, nrow(x), length.out = krr_limits$median_rows)), , drop = FALSE]
  }
  distance <- .Call(C_median_distance, x)
  if (distance > 0) distance else 1
}
