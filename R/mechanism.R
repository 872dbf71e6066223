#' A learned mechanism
#'
#' What [learn_mechanism()] found that the source domains share, as a plain list of class
#' `mechanism`. **It holds the sources' rows**, as a fitted [lm()] does, so share it only as you
#' would share them. [saveRDS()] keeps it for later sessions and releases.
#' One whose parts no longer fit together is refused.
#'
#' These elements are there to be read:
#'
#' * `columns`, `domain`, `time`, `domain_sizes`: the names of the columns that entered, those of
#'   the domain and time columns, and the rows in each source domain.
#' * `method`, `flow`, `layers`, `hidden`, `checkpoints`: the flow's settings. `layers` is 0 if the
#'   map stayed linear, or if there is no flow.
#' * `history`: a data frame with each `member`'s training `loss` and `held_out_loss` by `epoch`.
#'   A loss that was not measured is `NA`.
#' * `diverged`: how many members were set aside.
#'
#' @param x,object A `mechanism`.
#' @param outcome A character vector: the columns whose slopes to give. By default, all.
#' @param ... Not used.
#' @return `print()` returns `x` invisibly. `summary()` returns a list with the shared `slopes` of
#'   [tidy.mechanism()]. For a flow it has `members`, a data frame of the epoch that each member
#'   kept and its losses then; and `loadings`, a matrix that says by how many standard deviations
#'   each column moves for a unit step in each of the first member's components, at the sources'
#'   mean.
#' @name mechanism
#' @examples
#' measures <- c("lgaspcar", "lincomep", "lrpmg", "lcarpcap")
#' mechanism <- learn_mechanism(gasoline, "country", columns = measures, ensemble = 2)
#' summary(mechanism)
NULL

#' @rdname mechanism
#' @export
print.mechanism <- function(x, ...) {
  writeLines(describe_mechanism(validate_mechanism(x)))
  invisible(x)
}

describe_mechanism <- function(mechanism) {
  sizes <- mechanism$domain_sizes
  periods <- as.character(mechanism$periods$values)
  lines <- strwrap(exdent = 4L, c(
    sprintf("A mechanism learned by the %s method", mechanism$method),
    paste("Columns:", toString(mechanism$columns)),
    list_columns("On a log scale:", logged_columns(mechanism$traits), mechanism),
    list_columns("Constant within domains:", mechanism$fixed, mechanism),
    sprintf(
      "Sources: %s rows in %s domains of %s, with %s rows each",
      format_count(sum(sizes)), format_count(length(sizes)), mechanism$domain,
      paste(format_count(unique(range(sizes))), collapse = " to ")
    ),
    if (length(periods)) {
      sprintf(
        "Time: %s periods of %s, from %s to %s",
        format_count(length(periods)), mechanism$time, periods[[1L]], periods[[length(periods)]]
      )
    },
    ask_parts(mechanism, "describe"), describe_skips(mechanism$blueprint)
  ))
  c(lines, format_rules(describe_mechanism_rules(mechanism)))
}

list_columns <- function(label, j, mechanism) {
  if (length(j)) paste(label, toString(mechanism$columns[j]))
}

describe_regressions <- function(mechanism) {
  is_curved <- vapply(mechanism$outcomes, function(node) {
    !is.null(node$curve) && (node$curve$weight %||% 1) > 0.5
  }, NA)
  c(
    if (!flow_draws(mechanism)) "Rows come from regressions that vary between domains",
    list_columns("Nonlinear in the others:", which(is_curved), mechanism)
  )
}

describe_flow <- function(mechanism) {
  epochs <- mechanism$checkpoints
  c(
    if (mechanism$layers > 0L) {
      sprintf(
        "Flow: %s, with %d coupling layers of %d hidden units",
        mechanism$flow, mechanism$layers, mechanism$hidden
      )
    } else {
      paste0(
        "Flow: linear", if (anyNA(mechanism$history$loss)) ", since a nonlinear one did no better"
      )
    },
    paste0(
      "Members: ", length(mechanism$members),
      if (mechanism$diverged) sprintf(", after %d diverged", mechanism$diverged)
    ),
    if (length(epochs)) paste("Epochs kept:", toString(epochs, width = 120L)),
    if (has_filter(mechanism)) "Filter: a one-class support vector machine"
  )
}

#' @rdname mechanism
#' @export
summary.mechanism <- function(object, outcome = NULL, ...) {
  mechanism <- validate_mechanism(object)
  parts <- ask_parts(mechanism, "summarise", object, outcome)
  structure(class = "summary_mechanism", c(
    list(description = describe_mechanism(mechanism)), parts
  ))
}

summarise_regressions <- function(mechanism, object, outcome) {
  list(slopes = tidy(object, outcome))
}

summarise_flow <- function(mechanism, ...) {
  members <- data.frame(
    member = seq_along(mechanism$members), epoch = vapply(mechanism$members, `[[`, 0, "epoch")
  )
  list(
    members = merge(members, mechanism$history, all.x = TRUE),
    loadings = central_loadings(mechanism)
  )
}

central_loadings <- function(mechanism) {
  flow <- member_flow(mechanism, mechanism$members[[1L]], checkpoint_count(mechanism))
  d <- length(mechanism$columns)
  centre <- .Call(C_to_components, flow, rbind(mechanism$centre), FALSE, 1L)[rep(1L, d), ]
  rows <- function(step) do.call(rbind, .Call(C_from_components, flow, centre + diag(step, d), 1L))
  loadings <- (rows(0.5) - rows(-0.5)) / mechanism$scale
  dimnames(loadings) <- list(mechanism$columns, component_names(d))
  loadings
}

#' @export
print.summary_mechanism <- function(x, ...) {
  writeLines(x$description)
  if (NROW(x$slopes)) {
    writeLines(c("", "Shared slopes, and their spread between domains:"))
    shown <- x$slopes[c("outcome", "term", "estimate", "std.error", "spread")]
    print(utils::head(shown, 30L), digits = 3L, row.names = FALSE)
    if (nrow(shown) > 30L) writeLines(sprintf("And %d more: see tidy().", nrow(shown) - 30L))
  }
  if (!is.null(x$members)) {
    writeLines("")
    print(x$members, digits = 3L, row.names = FALSE)
    writeLines(c("", "Loadings of the first member, in standard deviations of each column:"))
    print(round(x$loadings, 3L))
  }
  invisible(x)
}
