# Rows that stand for more or less than one person.

# Kish's effective number of rows.
kish_size <- function(weights) {
  .Call(C_kish_size, as.double(weights))
}

# A plain data frame's rows, each as often as the column `counts` says, without that column.
expand_counts <- function(data, counts, call) {
  if (is.null(counts)) {
    return(data)
  }
  check_present(check_string(counts, call = call), names(data), call)
  times <- accept_column(.subset2(data, counts), counts, call)
  if (!is.numeric(times) || !rlang::is_integerish(bare_values(times), finite = TRUE) ||
    any(bare_values(times) < 0)) {
    cli::cli_abort(c(
      "The counts in {.var {counts}} must be whole numbers, none negative or missing.",
      i = "Give survey weights as {.arg weights}."
    ), call = call)
  }
  times <- as.double(bare_values(times))
  data[[counts]] <- NULL
  check_input_size(sum(times), min(length(data), limits$columns), call)
  if (all(times == 1)) data else take_rows(data, rep.int(seq_along(times), times))
}

# `count` of the numbers up to `total`. Uneven gaps keep them from falling in with a pattern in the
# rows' order.
evenly_spaced <- function(total, count) {
  starts <- floor((0:count) * (total / count))
  starts[[count + 1L]] <- total
  1 + starts[-(count + 1L)] + floor(diff(starts) * ((seq_len(count) * 0.618034) %% 1))
}

# A plain data frame with a row for each person.
real_data <- function(data, counts, call) {
  if (is_survey_design(data)) data <- design_rows(data, call)
  check_not_augmented(data, call)
  expand_counts(plain_frame(data, call), counts, call)
}
