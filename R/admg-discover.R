#' Guess a causal graph from the data
#'
#' When no theory says what causes what, this proposes a graph. It tells cause from effect by the
#' ways in which the variables depart from a bell curve. Treat the result as a guess: you get a
#' graph whether or not the method suits your data, and it needs hundreds of rows to get directions
#' right. Give it what you know through `required` and `forbidden`.
#'
#' The method is DirectLiNGAM, which finds a causal order; an adaptive lasso then chooses the edges
#' by BIC. It assumes linear effects, independent errors that are not normal, and no unmeasured
#' common causes. When you measure prediction error, discover the graph on the training rows only.
#'
#' A forbidden edge is left out; its reverse is not implied. But if the allowed edges lead from `a`
#' to `b` and never back, as when you forbid all edges into `a`, then `a` comes first.
#'
#' @param data A data frame of numeric, binary or ordered columns, with more rows than columns.
#'   A constant column gets no edges.
#' @param required,forbidden Directed edges that the graph must have or must not have, in any form
#'   that [as_admg()] takes. `forbidden` may list both directions of an edge.
#' @param types A named character vector that overrides columns' inferred types, as in
#'   [augment_graph()].
#' @param na_action A string: `"fail"` refuses missing values, and `"drop"` leaves out their rows.
#' @return An `admg` whose nodes are in causal order. `$coefficients` holds each edge's
#'   least-squares effect, in the data's units and in the order of `as.data.frame()`.
#' @references Shimizu, S. and others (2011). DirectLiNGAM: a direct method for learning a linear
#'   non-Gaussian structural equation model. *Journal of Machine Learning Research*, 12, 1225-1248.
#'
#'   Hyvärinen, A. and Smith, S. M. (2013). Pairwise likelihood ratios for estimation of
#'   non-Gaussian structural equation models. *Journal of Machine Learning Research*, 14, 111-152.
#' @seealso [check_graph()]
#' @examples
#' set.seed(1)
#' educ <- rexp(500)
#' occ <- educ + runif(500, -2, 2)
#' people <- data.frame(income = 2 * occ + rexp(500), occ, educ)
#' graph <- discover_lingam(people)
#' cbind(as.data.frame(graph), effect = graph$coefficients)
#'
#' discover_lingam(people, required = income ~ educ, forbidden = educ ~ occ + income)
#' @export
discover_lingam <- function(data, required = NULL, forbidden = NULL, types = NULL,
                            na_action = c("fail", "drop")) {
  call <- environment()
  na_action <- rlang::arg_match0(na_action, c("fail", "drop"))
  table <- prepare_table(data, types = types, na_action = na_action, call = call)
  known <- edge_knowledge(required, forbidden, colnames(table$values), call)
  varying <- lingam_columns(table, known, call)
  known <- known[varying, varying, drop = FALSE]
  scaled <- standardise_columns(table, varying)
  correlation <- crossprod(scaled$x) / nrow(scaled$x)
  check_not_collinear(correlation, varying, call)

  report <- progress_reporter("Ordering the variables")
  order <- .Call(C_lingam_order, scaled$x, correlation, known_precedence(known), report)
  known <- known[order, order, drop = FALSE]
  effects <- .Call(C_lingam_prune, correlation[order, order, drop = FALSE], nrow(scaled$x), known)
  present <- effects != 0 | known == core$edge[["required"]]
  edges <- which(present, arr.ind = TRUE, useNames = FALSE)
  nodes <- union(varying[order], colnames(table$values))
  note <- sprintf("The graph was estimated by DirectLiNGAM from %d rows.", nrow(scaled$x))
  graph <- new_admg(new_draft(nodes, edges[, 1], edges[, 2], 1L, note = note))
  spread <- scaled$spread[order]
  graph$coefficients <- effects[edges] * spread[graph$to] / spread[graph$from]
  graph
}

edge_knowledge <- function(required, forbidden, columns, call) {
  known <- matrix(0L, length(columns), length(columns), dimnames = list(columns, columns))
  if (!is.null(required)) {
    draft <- read_directed(required, columns, "required", call)
    check_acyclic(draft, call)
    known[edge_ends(draft)] <- core$edge[["required"]]
  }
  if (!is.null(forbidden)) {
    draft <- read_directed(forbidden, columns, "forbidden", call)
    both <- format_edges(draft, which(known[edge_ends(draft)] == core$edge[["required"]]))
    if (length(both)) cli::cli_abort("{.val {both}} {?is/are} required and forbidden.", call = call)
    known[edge_ends(draft)] <- core$edge[["forbidden"]]
  }
  known
}

read_directed <- function(edges, columns, arg, call) {
  draft <- match_columns(read_graph(edges, call), columns, call)
  if (any(draft$kind != 1L)) {
    cli::cli_abort("{.arg {arg}} must have directed edges only.", call = call)
  }
  draft
}

edge_ends <- function(graph) {
  cbind(graph$nodes[graph$from], graph$nodes[graph$to])
}

# 1 where the row must precede the column: by a required edge, or as allowed paths run one way.
known_precedence <- function(known) {
  if (!any(known == core$edge[["forbidden"]])) {
    return(known)
  }
  reach <- known != core$edge[["forbidden"]]
  diag(reach) <- TRUE
  for (i in seq_len(ceiling(log2(nrow(known))))) reach <- reach %*% reach > 0
  (known == core$edge[["required"]] | reach & !t(reach)) + 0L
}

lingam_columns <- function(table, known, call) {
  types <- blueprint_types(table$blueprint)
  unordered <- names(types)[types == "categorical"]
  if (length(unordered)) {
    cli::cli_abort(c(
      "LiNGAM needs columns with an order, but {.var {unordered}} {?is/are} categorical.",
      i = "Leave such columns out, or declare them {.val ordered} in {.arg types}."
    ), call = call)
  }
  is_required <- known == core$edge[["required"]]
  stuck <- names(types)[types == "constant" & rowSums(is_required) + colSums(is_required) > 0]
  if (length(stuck)) {
    cli::cli_abort("{.var {stuck}} {?is/are} constant, but in a required edge.", call = call)
  }
  varying <- names(types)[types != "constant"]
  if (length(varying) < 2L || nrow(table$values) <= length(varying)) {
    cli::cli_abort(c(
      "LiNGAM needs at least two varying columns, and more rows than columns.",
      x = "The data have {nrow(table$values)} row{?s} and {length(varying)} varying column{?s}."
    ), call = call)
  }
  varying
}

# Discrete columns count by the values that their codes stand for.
standardise_columns <- function(table, columns) {
  x <- table$values[, columns, drop = FALSE]
  spread <- numeric(length(columns))
  for (j in seq_along(columns)) {
    levels <- table$blueprint[[columns[[j]]]]$levels
    values <- if (is.numeric(levels)) levels[x[, j] + 1] else x[, j]
    values <- values - sum(values) / length(values)
    spread[[j]] <- sqrt(crossprod(values) / length(values))
    x[, j] <- values / spread[[j]]
  }
  list(x = x, spread = spread)
}

check_not_collinear <- function(correlation, columns, call) {
  factor <- qr(correlation, tol = 1e-11)
  redundant <- columns[factor$pivot[-seq_len(factor$rank)]]
  if (length(redundant)) {
    cli::cli_abort(c(
      "{.var {redundant}} {?is a linear function/are linear functions} of other columns.",
      i = "LiNGAM needs each column to have an error of its own; leave out redundant ones."
    ), call = call)
  }
}
