#' Predict a column in a new domain
#'
#' Predicts `outcome` in the rows of `newdata`, from a regression whose coefficients start at those
#' that the sources share and move toward the `target`'s own as far as its rows support. With
#' `time`, the prediction adds the period's effect, and the target's departure from the regression
#' in nearby periods, which fades with distance. Periods beyond the sources' last continue their
#' trend.
#'
#' This is what to expect on *seeing* the other columns, not the effect of setting them. It is often
#' more accurate than a model fitted to the rows of [augment_transfer()], whose formula has no place
#' for those departures. With a `graph`, only the columns that bear directly on the outcome count.
#' No random numbers are drawn. `vignette("panels", package = "causalaug")` has the model and its
#' accuracy.
#'
#' @param object A [mechanism] learned by likelihood.
#' @param newdata A data frame of rows from one domain, with the mechanism's time column and the
#'   columns that bear on the outcome. A row that lacks a value gets `NA`.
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
  rows <- read_new_periods(newdata, node, mechanism, call)
  timed <- !is.null(mechanism$time)
  table <- read_target(target, mechanism, weights, "available", timed, call, "target")
  mechanism$traits <- lift_bounds(mechanism$traits, table$values)
  node <- adapt_node(node, code_target(table, mechanism), mechanism)
  parts <- predict_parts(node, node_terms(rows, node, mechanism), rows$times, mechanism)
  if (!is_number(column)) {
    return(report_levels(level_probabilities(parts), column, type))
  }
  means <- if (flow_is_nonlinear(mechanism) && nrow(table$values) && !anyNA(table$values)) {
    predict_by_flow(mechanism, table, rows$values, node, parts[[1L]])
  } else {
    node_means(parts[[1L]], node$column, mechanism)
  }
  traits <- lapply(mechanism$traits, `[[`, node$column)
  as_quantity(pmin(pmax(means, traits$lowest), traits$highest), column)
}

outcome_node <- function(mechanism, outcome, call) {
  j <- match(check_string(outcome, call = call), mechanism$columns)
  if (is.na(j)) {
    cli::cli_abort(call = call, c(
      "The mechanism has no column {.var {outcome}}.", suggest_names(outcome, mechanism$columns)
    ))
  }
  check_has_regressions(mechanism, call)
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

read_new_periods <- function(newdata, node, mechanism, call) {
  used <- mechanism$columns[node$pillow]
  time <- mechanism$time
  check_mechanism_columns(newdata, c(used, time), mechanism, "newdata", call)
  check_input_size(nrow(newdata), length(mechanism$columns), call)
  values <- encode_new_rows(mechanism$blueprint, new_frame(newdata[used], nrow(newdata)), call)
  times <- if (!is.null(time)) {
    period_times(accept_column(newdata[[time]], time, call), mechanism$periods, time, call)
  }
  code_rows(values, times, mechanism)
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
  is.null(mechanism$chains) && mechanism$layers > 0L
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
