#' Predict a column in a new domain
#'
#' Predicts or forecasts `outcome` in one country, school or firm, from a few of its rows and what
#' the others share. The regression starts at the sources' coefficients, and moves toward the
#' `target`'s own as far as its rows support. With `time`, it adds the period's effect and the
#' target's departure in nearby periods, which fades with distance. Periods beyond the sources' last
#' continue their trend.
#'
#' This is what to expect on *seeing* the other columns, not the effect of setting them. It is often
#' more accurate than a model fitted to the rows of [augment_transfer()]. With a `graph`, only the
#' columns that bear directly on the outcome count. No random numbers are drawn.
#' `vignette("panels", package = "causalaug")` has the model and its accuracy.
#'
#' @param object A [mechanism] learned by likelihood.
#' @param newdata A data frame of rows from one domain, with the mechanism's time column and the
#'   columns that bear on the outcome. A missing value is averaged over, given the row's others.
#'   A row gets `NA` if it is not asked the outcome, or if a fact about its whole domain is unknown.
#' @param outcome A string: the column to predict.
#' @param target A data frame of the rows known from that domain, with the outcome. With none, or
#'   `NULL`, the prediction is for a domain of which nothing is known. Rows with missing values are
#'   used as far as they go.
#' @param weights A string: the name of a column of survey weights in `target`.
#' @param ... Not used.
#' @inheritParams predict.causal_model
#' @return A vector or matrix with an element or row for each row of `newdata`.
#' @seealso [learn_mechanism()], [cv_transfer()]
#' @export
#' @examples
#' france <- gasoline$country == "FRANCE"
#' mechanism <- learn_mechanism(gasoline[!france, ], domain = "country", time = "year")
#' known <- gasoline[france & gasoline$year <= 1965, ]
#' later <- gasoline[france & gasoline$year > 1965, ]
#' cbind(later$lgaspcar, predict(mechanism, later, outcome = "lgaspcar", target = known))
predict.mechanism <- function(object, newdata, outcome, target = NULL,
                              type = c("response", "prob", "class"), weights = NULL, ...) {
  rlang::check_dots_empty()
  rlang::check_required(newdata)
  rlang::check_required(outcome)
  call <- environment()
  mechanism <- validate_mechanism(object)
  type <- rlang::arg_match0(type, c("response", "prob", "class"))
  node <- outcome_node(mechanism, outcome, call)
  column <- mechanism$blueprint[[node$column]]
  check_prediction_type(column, outcome, type, FALSE, call)
  newdata <- with_index(newdata, call, "newdata")
  target <- with_index(target %||% take_rows(newdata, integer()), call, "target")
  check_same_domain(newdata, target, mechanism, call)
  new <- read_new_periods(newdata, node, mechanism, call)
  timed <- !is.null(mechanism$time)
  table <- read_target(target, mechanism, weights, "available", timed, call, "target")
  mechanism <- heed_target(mechanism, table$values, "target", call)
  new$values <- fill_fixed(fill_skipped(new$values, mechanism$rules$skips), table$values, mechanism)
  made <- predict_rows(node, new, table, mechanism)
  skip <- column_skip(mechanism, node$column)
  is_blank <- is_skipped(skip, matrix_columns(new$values))
  if (any(is_blank)) made[is_blank, ] <- if (is.null(column$skip)) skip$filler else NA
  if (!is_number(column)) {
    return(report_levels(made, column, type))
  }
  traits <- lapply(mechanism$traits, `[[`, node$column)
  as_quantity(pmin(pmax(made[, 1L], traits$lowest), traits$highest), column)
}

# A matrix of the mean, or of each level's probability, in the `new` rows of the target's `table`.
predict_rows <- function(node, new, table, mechanism) {
  target <- code_target(table, mechanism)
  node <- adapt_node(node, target, mechanism)
  expect <- function(values, times, by_flow = FALSE) {
    rows <- code_rows(values, times, mechanism)
    parts <- predict_parts(node, node_terms(rows, node, mechanism), rows$times, mechanism)
    if (!is_number(mechanism$blueprint[[node$column]])) {
      level_probabilities(parts)
    } else if (by_flow) {
      cbind(predict_by_flow(mechanism, table, values, node, parts[[1L]]))
    } else {
      cbind(node_means(parts[[1L]], node$column, mechanism))
    }
  }
  by_flow <- flow_is_nonlinear(mechanism) && nrow(table$values) && !anyNA(table$values)
  made <- expect(new$values, new$times, by_flow)
  fixed <- new$values[, fixed_columns(mechanism), drop = FALSE]
  gaps <- which(is.na(made[, 1L]) & !is.na(rowSums(fixed)))
  if (length(gaps) && length(mechanism$chains)) {
    made[gaps, ] <- map_completions(
      new$values[gaps, , drop = FALSE], new$times[gaps],
      lapply(mechanism$chains, adapt_chain, target, mechanism), mechanism, mechanism$blueprint,
      function(values, times, weights) rowsum(expect(values, times) * c(weights), c(row(weights)))
    )
  }
  made
}

outcome_node <- function(mechanism, outcome, call) {
  j <- find_mechanism_columns(check_string(outcome, call = call), mechanism, call)
  check_has_regressions(mechanism, call)
  rule <- column_rule(mechanism, j)
  if (!is.null(rule)) {
    cli::cli_abort("{describe_derived(rule, mechanism$columns)}, so it has no regression.",
      call = call
    )
  }
  mechanism$outcomes[[j]] %||% cli::cli_abort(
    "{.var {outcome}} is constant within every domain, so it has no regression.",
    call = call
  )
}

check_has_regressions <- function(mechanism, call) {
  if (is.null(mechanism$outcomes)) {
    cli::cli_abort(call = call, c(
      "This mechanism holds a flow, and no regressions.",
      i = "Learn it again by likelihood, with at most {most_regressed} columns or with {.arg time}."
    ))
  }
}

check_same_domain <- function(newdata, target, mechanism, call) {
  name <- mechanism$domain
  labels <- unique(c(as.character(newdata[[name]]), as.character(target[[name]])))
  if (nrow(target) && sum(!is.na(labels)) > 1L) {
    cli::cli_abort(call = call, c(
      "{.arg newdata} and {.arg target} hold more than one domain of {.var {name}}.",
      i = "Take each domain by itself, or drop the column to treat them as one."
    ))
  }
}

# The encoded `values` of every column that `newdata` has but the outcome, and the rows' `times`.
read_new_periods <- function(newdata, node, mechanism, call) {
  used <- union(mechanism$columns[node$pillow], column_skip(mechanism, node$column)$gates)
  time <- mechanism$time
  check_mechanism_columns(newdata, c(used, time), mechanism, "newdata", call)
  check_input_size(nrow(newdata), length(mechanism$columns), call)
  # The others matter only where they help to complete a row, unless they give the outcome away.
  if (anyNA(newdata[used])) {
    reveals <- vapply(column_needs(mechanism), is.element, NA, el = node$column)
    used <- intersect(names(newdata), mechanism$columns[-c(node$column, which(reveals))])
  }
  values <- encode_new_rows(mechanism$blueprint, new_frame(newdata[used], nrow(newdata)), call)
  times <- if (!is.null(time)) {
    period_times(accept_column(newdata[[time]], time, call), mechanism$periods, time, call)
  }
  list(values = values, times = times)
}

node_means <- function(part, j, mechanism) {
  code <- mechanism$coding[[j]]
  if (code$family == "count") {
    return(count_mean(part, mechanism$blueprint[[j]]))
  }
  logged <- j %in% logged_columns(mechanism$traits)
  mean <- code$centre + code$scale * part$mean + logged * code$scale^2 * part$variance / 2
  from_model_scale(unname(mean), mechanism$traits, j)
}

report_levels <- function(probabilities, column, type) {
  if (type == "class") {
    return(decode_column(column, max.col(probabilities, "first") - 1))
  }
  if (type == "response" && is_quantity(column)) {
    return(drop(probabilities %*% column$levels))
  }
  colnames(probabilities) <- level_labels(column)
  is_vector <- type == "response" && ncol(probabilities) == 2L
  if (is_vector) unname(probabilities[, 2L]) else probabilities
}

flow_is_nonlinear <- function(mechanism) {
  is.null(mechanism$time) && mechanism$layers > 0L
}

# The outcome's mean under the flow's density, with normal components as the target leads each
# member to expect. The regression's `part` only says where to look.
predict_by_flow <- function(mechanism, table, values, node, part) {
  j <- node$column
  code <- mechanism$coding[[j]]
  means <- node_means(part, j, mechanism)
  table$values <- to_model_scale(table$values, mechanism$traits)
  target <- merged_panel(table)
  flows <- lapply(mechanism$members, function(member) {
    flow <- member_flow(mechanism, member, checkpoint_count(mechanism), TRUE)
    c(flow, .Call(C_expect_components, flow, target))
  })
  values <- to_model_scale(values, mechanism$traits)
  known <- which(!is.na(means) & code$family == "normal")
  for (block in split(known, (seq_along(known) - 1L) %/% 256L)) {
    grid <- outer(seq(-6, 6, length.out = 241L), sqrt(part$variance[block]))
    grid <- code$centre + code$scale * (grid + rep(part$mean[block], each = nrow(grid)))
    rows <- values[rep(block, each = nrow(grid)), , drop = FALSE]
    rows[, j] <- grid
    outcomes <- from_model_scale(grid, mechanism$traits, j)
    means[block] <- Reduce(`+`, lapply(flows, function(flow) {
      logs <- matrix(flow_log_density(flow, rows), nrow(grid))
      shares <- exp(logs - rep(apply(logs, 2L, max), each = nrow(grid)))
      colSums(shares * outcomes) / colSums(shares)
    })) / length(flows)
  }
  means
}

flow_log_density <- function(flow, rows) {
  components <- .Call(C_to_components, flow, rows, TRUE, check_threads(NULL))
  distances <- stats::mahalanobis(components, flow$mean, solve_scaled(flow$covariance), TRUE)
  attr(components, "log_det") - distances / 2
}
