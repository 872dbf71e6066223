# The result of estimate_effect().

new_causal_effect <- function(labels, boot, level, about) {
  about$boot <- structure(boot, class = "boot_augmented")
  about$level <- level
  numbers <- effect_numbers(about$boot, level)
  structure(
    new_frame(c(labels, numbers[c("estimate", "std.error", "conf.low", "conf.high", "p.value")])),
    about = about, failures = boot$failures, class = c("causal_effect", "data.frame")
  )
}

effect_terms <- function(labels) {
  make.unique(do.call(paste, c(unname(labels), sep = ", ")))
}

effect_numbers <- function(boot, level) {
  boot$replicates <- boot$replicates %||% rbind(NA * boot$estimate, NA)
  numbers <- tidy.boot_augmented(boot, level)
  numbers$std.error <- unname(standard_errors(apply(boot$replicates, 2L, draw_in_tails)))
  numbers$statistic <- numbers$estimate / numbers$std.error
  numbers
}

# Now and then a resample finds a shape that a few copies of one row hold up, and lands far out.
# That hardly moves an interval, but could double a standard deviation.
draw_in_tails <- function(x) {
  ends <- stats::quantile(x, c(0.005, 0.995), na.rm = TRUE, names = FALSE)
  pmin(pmax(x, ends[[1L]]), ends[[2L]])
}

#' Tables and figures of a causal effect
#'
#' Present the result of [estimate_effect()]. `plot()` draws each estimate with its interval, or for
#' several values of the treatment, a curve with its band. `ggplot2::autoplot()` returns that plot
#' undrawn. modelsummary makes tables from `tidy()` and `glance()`.
#'
#' @param x A result of [estimate_effect()].
#' @param conf.level A number between 0 and 1, or `NULL` for the level of `x`.
#' @param ... Not used.
#' @return `tidy()` gives a plain data frame with the columns of `x`, a `term` that names each row,
#'   and a `statistic`, the estimate over its standard error. `glance()` gives one row of `nobs`,
#'   `replicates` and `failed`. `plot()` gives the ggplot, invisibly.
#' @export
#' @examples
#' model <- learn_causal_model(gss[1:200, ], gss_graph)
#' curve <- estimate_effect(model, "educ", "income", times = 200, from = 12, to = 10:18)
#' tidy(curve, conf.level = 0.9)
#' if (requireNamespace("ggplot2", quietly = TRUE)) plot(curve)
tidy.causal_effect <- function(x, conf.level = NULL, ...) { # nolint: object_name_linter.
  about <- attr(x, "about")
  numbers <- effect_numbers(about$boot, conf.level %||% about$level)
  labels <- .subset(x, intersect(c("effect", "contrast", "group"), names(x)))
  # dplyr keeps the class when it drops or sorts rows.
  numbers <- numbers[match(effect_terms(labels), numbers$term), ]
  new_frame(c(numbers["term"], labels, numbers[-1L]))
}

#' @rdname tidy.causal_effect
#' @export
glance.causal_effect <- function(x, ...) {
  boot <- attr(x, "about")$boot
  new_frame(list(nobs = boot$n, replicates = NROW(boot$replicates), failed = NROW(boot$failures)))
}

#' @export
as.data.frame.causal_effect <- function(x, ...) new_frame(.subset(x, seq_along(x)))

# Some of the rows, or those of several results, no longer match the replicates.
#' @export
`[.causal_effect` <- function(x, ...) as.data.frame(x)[...]

#' @export
rbind.causal_effect <- function(...) do.call(rbind, lapply(list(...), as.data.frame))

#' @export
print.causal_effect <- function(x, ...) {
  about <- attr(x, "about")
  boot <- about$boot
  writeLines(strwrap(paste0(
    "Effect of ", about$treatment, " on ", about$outcome,
    if (length(about$mediator)) paste0(", with ", toString(about$mediator), " as mediator")
  )))
  cat("\n")
  print(as.data.frame(x), digits = 3L, row.names = FALSE)
  cat("\n")
  resampled <- if (about$is_clustered) paste(format_count(boot$units), "clusters") else "them"
  writeLines(strwrap(exdent = 2L, c(
    paste0(
      "From ", format_count(boot$n), " real rows",
      if (length(boot$replicates)) {
        sprintf(
          ", with %s%% intervals from %s resamples of %s", format(100 * about$level),
          format_count(nrow(boot$replicates)), resampled
        )
      }, "."
    ),
    about$notes, "The answer is only as right as the graph."
  )))
  invisible(x)
}
