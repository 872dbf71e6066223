# Rules that every row obeys: constraints found in the data, and those that the user declares.

find_constraints <- function(table, skipped) {
  levels <- lengths(lapply(table$blueprint, `[[`, "levels"))
  levels[c(which(levels == 1L), skipped + 1L, skipping_columns(table$blueprint))] <- -1L
  found <- search_observed(
    table$values, function(values) .Call(C_find_constraints, values, levels),
    function(constraint) constraint$columns,
    function(constraint, columns) .Call(C_breaks_constraint, constraint, columns)
  )
  utils::head(found[!duplicated(lapply(found, `[`, c("demand", "columns")))], core$max_constraints)
}

# A list of calls in which every variable is a column. Other variables are replaced by their values,
# so that a saved model needs no environment.
check_rules <- function(rules, table, call) {
  lapply(unname(if (is.list(rules)) rules else c(rules)), function(rule) {
    if (!rlang::is_formula(rule, lhs = FALSE)) {
      abort_argument(rule, "a formula such as `~ hits <= tries`, or a list of them", "rules", call)
    }
    columns <- names(table$blueprint)
    others <- mget(setdiff(all.vars(rule), columns), environment(rule) %||% globalenv(),
      ifnotfound = list(NULL), inherits = TRUE
    )
    absent <- names(others)[vapply(others, function(x) is.null(x) || !is.atomic(x), NA)]
    if (length(absent)) {
      cli::cli_abort(
        c("A rule uses {.var {absent}}, which the graph lacks.", suggest_names(absent, columns)),
        call = call
      )
    }
    rule <- do.call(substitute, list(rule[[2L]], others))
    broken <- sum(breaks_rule(rule, table$blueprint, matrix_columns(table$values), call))
    if (broken) {
      cli::cli_abort("{broken} real row{?s} break{?s/} the rule {.code {deparse1(rule)}}.",
        call = call
      )
    }
    rule
  })
}

# For each row of a list of encoded columns. A rule that gives NA is not broken.
breaks_rule <- function(rule, blueprint, columns, call) {
  gates <- lapply(blueprint[all.vars(rule)], function(column) column$skip$gates)
  used <- match(union(all.vars(rule), unlist(gates)), names(blueprint))
  holds <- if (length(used)) eval(rule, decode_rows(blueprint[used], columns[used]), globalenv())
  if (!is.logical(holds) || length(holds) != length(columns[[1L]])) {
    cli::cli_abort("The rule {.code {deparse1(rule)}} must give TRUE or FALSE for each row.",
      call = call
    )
  }
  holds %in% FALSE
}

breaks_any_rule <- function(rules, blueprint, columns, call) {
  Reduce(`|`, lapply(rules, breaks_rule, blueprint, columns, call), FALSE)
}

# One sentence for each rule.
describe_rules <- function(constraints, rules, blueprint) {
  c(
    vapply(constraints, describe_constraint, "", blueprint),
    vapply(rules, function(rule) paste(deparse1(rule), "(declared)"), "")
  )
}

describe_constraint <- function(constraint, blueprint) {
  columns <- blueprint[constraint$columns + 1L]
  names <- names(columns)
  if (constraint$demand == core$demand[["at_most"]]) {
    return(paste(names[[1L]], if (constraint$numbers > 0) "<" else "<=", names[[2L]]))
  }
  if (constraint$demand == core$demand[["exclusive"]]) {
    on <- vapply(columns, function(column) level_labels(column)[[2L]], "")
    return(paste("at most one of", format_some(paste(names, "=", on))))
  }
  fixed <- matrix(constraint$numbers, 2L)
  if (ncol(fixed) == length(columns[[1L]]$levels)) {
    return(sprintf("%s is nested in %s", names[[1L]], names[[2L]]))
  }
  format_some(sprintf(
    "%s is %s when %s is %s", names[[2L]], as.character(decode_column(columns[[2L]], fixed[2L, ])),
    names[[1L]], level_labels(columns[[1L]])[fixed[1L, ] + 1]
  ), most = 3L)
}

format_rules <- function(rules, most = 10L) {
  if (length(rules)) {
    c(
      "Rules that every row obeys:", strwrap(utils::head(rules, most), indent = 2L, exdent = 4L),
      if (length(rules) > most) sprintf("  ... and %d more", length(rules) - most)
    )
  }
}
