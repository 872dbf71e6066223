# The result of estimate_effect().

new_causal_effect <- function(labels, level, about) {
  about[c("level", "terms")] <- list(level, effect_terms(labels))
  numbers <- effect_numbers(about, level)
  structure(
    new_frame(c(labels, numbers[c("estimate", "std.error", "conf.low", "conf.high", "p.value")])),
    about = about, failures = about$boot$failures, class = c("causal_effect", "data.frame")
  )
}

effect_terms <- function(labels) {
  make.unique(do.call(paste, c(unname(labels), sep = ", ")))
}

effect_numbers <- function(about, level) {
  if (!is.null(about$boot)) {
    return(tidy.boot_augmented(about$boot, level))
  }
  new_frame(c(list(term = about$terms), closed_numbers(about$errors, check_number(level, 0, 1))))
}

#' Tables and figures of a causal effect
#'
#' Present the result of [estimate_effect()]. `plot()` draws each estimate with its interval, or for
#' several values of the treatment, a curve with its band. With `type = "overlap"` it draws
#' each group's fitted chances of treatment, or a dose against its fitted value.
#' `ggplot2::autoplot()` returns that plot
#' undrawn. modelsummary makes tables from `tidy()` and `glance()`.
#'
#' @param x A result of [estimate_effect()].
#' @param conf.level A number between 0 and 1, or `NULL` for the level of `x`.
#' @param type A string: `"effects"` or `"overlap"`.
#' @param ... Not used.
#' @return `tidy()` gives a plain data frame with the columns of `x`, a `term` that names each row,
#'   and a `statistic`, the estimate over its standard error. `glance()` gives one row of `nobs`,
#'   `replicates` and `failed`. `plot()` gives the ggplot, invisibly.
#' @export
#' @examples
#' model <- learn_causal_model(gss[1:200, ], gss_graph)
#' curve <- estimate_effect(model, "educ", "income", from = 12, to = 10:18)
#' tidy(curve, conf.level = 0.9)
#' if (requireNamespace("ggplot2", quietly = TRUE)) plot(curve)
tidy.causal_effect <- function(x, conf.level = NULL, ...) { # nolint: object_name_linter.
  about <- attr(x, "about")
  numbers <- effect_numbers(about, conf.level %||% about$level)
  labels <- .subset(x, intersect(c("effect", "contrast", "group"), names(x)))
  # dplyr keeps the class when it drops or sorts rows.
  numbers <- numbers[match(effect_terms(labels), numbers$term), ]
  new_frame(c(numbers["term"], labels, numbers[-1L]))
}

#' @rdname tidy.causal_effect
#' @export
glance.causal_effect <- function(x, ...) {
  about <- attr(x, "about")
  boot <- about$boot
  new_frame(list(nobs = about$n, replicates = NROW(boot$replicates), failed = NROW(boot$failures)))
}

#' @export
as.data.frame.causal_effect <- function(x, ...) new_frame(.subset(x, seq_along(x)))

# Some of the rows, or those of several results, no longer match what is kept about them.
#' @export
`[.causal_effect` <- function(x, ...) as.data.frame(x)[...]

#' @export
rbind.causal_effect <- function(...) do.call(rbind, lapply(list(...), as.data.frame))

#' @export
print.causal_effect <- function(x, ...) {
  about <- attr(x, "about")
  writeLines(c(strwrap(effect_title(about)), ""))
  print(as.data.frame(x), digits = 3L, row.names = FALSE)
  writeLines(c("", strwrap(effect_notes(about), exdent = 2L)))
  invisible(x)
}

effect_title <- function(about) {
  paste0(
    "Effect of ", about$treatment, " on ", about$outcome,
    if (about$on != "all") paste(", among the", about$on),
    if (length(about$mediator)) paste0(", with ", toString(about$mediator), " as mediator")
  )
}

effect_notes <- function(about) {
  intervals <- paste0(", with ", format(100 * about$level), "% intervals")
  c(
    paste0(
      "From ", format_count(about$n), " real rows",
      if (length(about$clusters)) paste(" in", format_count(about$clusters), "clusters"),
      if (!is.null(about$boot)) {
        paste(intervals, "from", format_count(nrow(about$boot$replicates)), "resamples")
      } else if (!anyNA(about$errors$covariance)) {
        intervals
      }, "."
    ),
    about$remarks, about$doubts, about$advice, "The answer is only as right as the graph."
  )
}
