#' Limits on input and output
#'
#' How large a job the package takes. Anything larger is refused before memory is taken for it.
#'
#' | what | limit |
#' |---|---|
#' | input rows | 10 million |
#' | input columns in use | 1,000 |
#' | categories in one column | 200 |
#' | synthetic rows | 10 million |
#' | cells (rows times columns), in or out | 500 million |
#' | inputs of one variable, for `method = "sample"` | 300 columns, counting each category |
#' | mechanism: columns, coupling layers, hidden units | 100, 64, 1,024 |
#' | mechanism: ensemble members, epochs | 100, 100,000 |
#' | periods, for a policy's effect | 1,000 |
#'
#' A variable's inputs are its causes, and any variables that share a hidden cause with it, with
#' theirs; [admg_pillows()] lists them. Its model is fitted on a random subset once there are more
#' than 200,000 rows, or fewer if it has many inputs: 6,000 rows at the most inputs.
#'
#' Compiled code runs on two threads unless the `threads` argument or
#' `options(causalaug.threads = )` says otherwise, and on one for small jobs or in a forked
#' child. Results never depend on the number.
#'
#' @name causalaug_limits
#' @examples
#' try(augment_graph(gss, gss_graph, size = 1e8))
NULL

limits <- list(
  rows = 1e7, cells = 5e8, columns = core$max_columns, levels = core$max_levels,
  pillow = core$max_pillow_width
)

max_rows <- function(columns) {
  min(limits$rows, floor(limits$cells / columns))
}

check_input_size <- function(rows, columns, call = caller_env()) {
  if (columns > limits$columns) {
    abort_limit("The data have", columns, limits$columns, "columns", call)
  }
  if (rows > max_rows(columns)) abort_limit("The data have", rows, max_rows(columns), "rows", call)
}

check_output_size <- function(rows, columns, call = caller_env(), arg = "size") {
  if (rows > max_rows(columns)) {
    abort_limit(sprintf("`%s` asks for", arg), rows, max_rows(columns), "rows", call)
  }
}

abort_limit <- function(subject, count, limit, unit, call) {
  cli::cli_abort(c(
    "{subject} {format_count(count)} {unit}, past the limit of {format_count(limit)} {unit}.",
    i = "See {.code ?causalaug_limits}."
  ), call = call)
}
