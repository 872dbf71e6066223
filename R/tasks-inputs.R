# What cross-validation, the bootstrap and the recipe step take from the user.

# The real rows, as a plain data frame. Resampling augmented rows would leak.
check_real_rows <- function(data, call) {
  if (inherits(data, "augmented")) {
    cli::cli_abort(c(
      "{.arg data} must hold real rows only, not augmented ones.",
      i = "Pass the original data, and a function that augments it as {.arg augment}."
    ), call = call)
  }
  plain_frame(data, call)
}

run_augment <- function(augment, data, call) {
  rows <- augment(data)
  if (!is.data.frame(rows)) {
    cli::cli_abort("{.arg augment} must return a data frame, not {describe_value(rows)}.",
      call = call
    )
  }
  rows
}

# Numbers the groups of a column from 1; without a column, the result is `otherwise`.
group_codes <- function(data, column, otherwise, call, arg = caller_arg(column)) {
  if (is.null(column)) {
    return(otherwise)
  }
  check_present(check_string(column, arg, call), names(data), call)
  values <- data[[column]]
  if (anyNA(values)) {
    cli::cli_abort("The {.arg {arg}} column {.var {column}} has missing values.", call = call)
  }
  match(values, unique(values))
}
