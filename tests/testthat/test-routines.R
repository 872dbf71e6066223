# Every .Call routine checks its own arguments. Starting from a valid call to each, spoil one
# argument, or one field of a list, at a time. A crash ends the whole run.

valid_calls <- valid_routine_calls()

# Each way of replacing `x`, or one thing nested in it, by one of `spoil(thing)`.
spoiled_versions <- function(x, spoil) {
  inner <- if (is.list(x)) {
    lapply(seq_along(x), function(i) {
      lapply(spoiled_versions(x[[i]], spoil), function(value) replace(unclass(x), i, list(value)))
    })
  }
  c(spoil(x), unlist(inner, recursive = FALSE))
}

wrong_types <- function(x) {
  Filter(function(value) typeof(value) != typeof(x), list(emptyenv(), 1i, quote(name)))
}

wrong_contents <- function(x) {
  if (!is.vector(x) && !is.matrix(x)) {
    return(list(NULL, list(), 1L, 1, "text"))
  }
  ends <- if (is.numeric(x) && length(x)) {
    largest <- .Machine$integer.max
    values <- c(NA, -1L, 0L, if (is.integer(x)) c(min(max(x), largest - 1L) + 1L, largest))
    lapply(values, function(value) replace(x, length(x), value))
  }
  shapes <- if (is.matrix(x)) list(t(x), x[-1, , drop = FALSE], x[, 0], x[0, ], cbind(x, x))
  c(list(NULL, list(), 1L, 1, "text", NA, x[0], x[-1], c(x, x), unname(x)), ends, shapes)
}

is_refused <- function(name, arguments) {
  inherits(try(call_routine(name, arguments), silent = TRUE), "try-error")
}

test_that("there is a valid call for every registered routine", {
  expect_setequal(names(valid_calls), names(getDLLRegisteredRoutines("causalaug")$.Call))
})

for (name in names(valid_calls)) {
  test_that(paste(name, "refuses wrong types, and survives wrong lengths and values"), {
    withr::defer(.Call(C_vector_width, 64L))
    arguments <- valid_calls[[name]]
    expect_false(is_refused(name, arguments))
    for (i in seq_along(arguments)) {
      refused <- function(values) {
        vapply(values, function(value) is_refused(name, replace(arguments, i, list(value))), NA)
      }
      outcome <- c(
        types = all(refused(wrong_types(arguments[[i]]))),
        contents = any(refused(spoiled_versions(arguments[[i]], wrong_contents)))
      )
      expect_identical(outcome, c(types = TRUE, contents = TRUE), info = i)
    }
  })
}
