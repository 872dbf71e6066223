# Fits the nodes of a plan.

# A table of completions also has the `observed` table that they complete.
fit_nodes <- function(table, plan, threads, call) {
  given <- core$given[vapply(table$blueprint, given_name, "")]
  plan$skips <- lapply(plan_skips(plan, table$blueprint), function(skip) {
    list(
      gates = match(skip$gates, names(table$blueprint)) - 1L, levels = as.double(skip$levels),
      filler = skip$filler %||% 0
    )
  })
  plan["doubts"] <- list(plan$doubts)
  report <- progress_reporter("Fitting each variable")
  fits <- .Call(C_fit_model, table, table$observed, plan, given, threads, report)
  if (!is.list(fits)) {
    cli::cli_abort(
      "Cannot model {.var {names(table$blueprint)[fits]}}: what it depends on is past the limit of
       {limits$pillow} columns and categories.",
      call = call
    )
  }
  fits
}

given_name <- function(column) {
  switch(column$type,
    categorical = "categorical",
    numeric = ,
    count = if (column$whole) "whole" else if (column$free) "continuous" else "number",
    "ordered"
  )
}
