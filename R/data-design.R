# How the rows were sampled. A table's `design` is a list with the rows' `clusters` and `strata`,
# numbered from one; it lacks either that was not given.

# A survey design's parts travel with its rows, in columns of these names.
design_columns <- c(weights = ".survey_weight", cluster = ".cluster", strata = ".stratum")

is_survey_design <- function(x) inherits(x, c("survey.design", "svyrep.design"))

# Only the first stage counts, and no finite population, which if anything widens an interval.
design_rows <- function(design, call) {
  if (!inherits(design, "survey.design2") || !is.data.frame(design$variables)) {
    cli::cli_abort(
      "A survey design must come from {.fn survey::svydesign}, and hold its data.",
      call = call
    )
  }
  data <- plain_frame(design$variables, call)
  data[[design_columns[["weights"]]]] <- unname(1 / design$prob)
  if (anyDuplicated(design$cluster[[1L]])) {
    data[[design_columns[["cluster"]]]] <- number_groups(design$cluster[[1L]])
  }
  if (design$has.strata) data[[design_columns[["strata"]]]] <- number_groups(design$strata[[1L]])
  take_rows(data, which(is.finite(design$prob)))
}

# The names of the design's columns: those `given` as a list, or a survey design's own.
name_design <- function(data, given, call) {
  own <- as.list(design_columns[design_columns %in% names(data)])
  given <- Filter(Negate(is.null), given)
  if (length(own) && length(given)) {
    cli::cli_abort(
      "{.arg data} is a survey design, so {.arg {names(given)}} must not be given too.",
      call = call
    )
  }
  c(own, given)
}

# For these `rows` of the data. Clusters that share a label in two strata are two.
read_design <- function(data, columns, rows, call) {
  strata <- group_codes(data, columns$strata, NULL, call, "strata")[rows]
  clusters <- group_codes(data, columns$cluster, NULL, call, "cluster")[rows]
  if (length(clusters)) {
    clusters <- paste(strata, clusters)
    if (all(clusters == clusters[[1L]])) {
      cli::cli_abort("The rows must come from at least two clusters.", call = call)
    }
  }
  lapply(Filter(length, list(clusters = clusters, strata = strata)), number_groups)
}

number_groups <- function(x) match(x, unique(x))

# Numbers the groups of a column from 1; without a column, the result is `otherwise`.
group_codes <- function(data, column, otherwise, call, arg = caller_arg(column)) {
  if (is.null(column)) {
    return(otherwise)
  }
  check_present(check_string(column, arg, call), names(data), call)
  values <- bare_values(read_key(data, column, call))
  if (anyNA(values)) {
    cli::cli_abort("The {.arg {arg}} column {.var {column}} has missing values.", call = call)
  }
  number_groups(values)
}

# The design of some of a table's rows.
take_design <- function(design, rows) {
  lapply(design, function(groups) number_groups(groups[rows]))
}

# Each sampled unit's stratum. A unit is a cluster, or else a row.
unit_strata <- function(design, rows) {
  strata <- design$strata %||% rep(1L, rows)
  if (is.null(design$clusters)) strata else strata[!duplicated(design$clusters)]
}

# From each row's part in some estimates, a matrix whose cross-product is their variance: the units'
# totals, less their stratum's mean. A unit alone in its stratum is compared with zero.
design_totals <- function(influence, design) {
  if (!length(design)) {
    return(influence)
  }
  strata <- unit_strata(design, nrow(influence))
  if (!is.null(design$clusters)) influence <- rowsum(influence, design$clusters, reorder = FALSE)
  sizes <- tabulate(strata)[strata]
  means <- rowsum(influence, strata)[strata, , drop = FALSE] / sizes
  (influence - means * (sizes > 1L)) * sqrt(sizes / pmax(sizes - 1, 1))
}

design_freedom <- function(design, rows) {
  strata <- unit_strata(design, rows)
  max(length(strata) - max(strata), 1)
}
