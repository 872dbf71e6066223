#' A learned mechanism
#'
#' [learn_mechanism()] returns a plain list of class `mechanism`. It holds no source rows, except
#' for the support vectors of a filter. [saveRDS()] keeps it for later sessions and releases. One
#' whose parts no longer fit together is refused.
#'
#' These elements are there to be read:
#'
#' * `method`, `flow`, `layers`, `hidden`, `checkpoints`: the settings. `layers` is 0 if the map
#'   stayed linear; the members are then all the same.
#' * `columns`, `domain`, `domain_sizes`: the names of the columns that entered, that of the domain
#'   column, and the rows in each source domain.
#' * `history`: a data frame with each `member`'s training `loss` and `held_out_loss` by `epoch`.
#'   A loss that was not measured is `NA`.
#' * `diverged`: how many members were set aside.
#'
#' @param x,object A `mechanism`.
#' @param ... Not used.
#' @return `print()` returns `x` invisibly. `summary()` returns a list with `members`, a data frame
#'   of the epoch that each member kept and its
#'   losses then; and `loadings`, a matrix that says by how many standard deviations each column
#'   moves for a unit step in each of the first member's components, at the sources' mean.
#' @name mechanism
#' @examples
#' measures <- c("lgaspcar", "lincomep", "lrpmg", "lcarpcap")
#' mechanism <- learn_mechanism(gasoline, "country", columns = measures, ensemble = 2)
#' summary(mechanism)
NULL

flow_shape <- function(mechanism) {
  list(
    columns = length(mechanism$centre), layers = mechanism$layers, hidden = mechanism$hidden,
    map = core$map[[mechanism$flow]], glow = mechanism$method == "contrastive"
  )
}

checkpoint_count <- function(mechanism) {
  max(1L, length(mechanism$checkpoints))
}

# The position among the checkpoints of the user's `epoch`.
find_checkpoint <- function(mechanism, epoch, call = caller_env()) {
  if (is.null(epoch)) {
    return(checkpoint_count(mechanism))
  }
  position <- match(check_count(epoch, call = call), mechanism$checkpoints)
  if (is.na(position)) {
    kept <- as.character(mechanism$checkpoints)
    cli::cli_abort(c(
      "The mechanism has no checkpoint at {.arg epoch} {epoch}.",
      i = if (length(kept)) "It has {kept}." else "It chose its own epoch, and kept no others."
    ), call = call)
  }
  position
}

# One member at one checkpoint, as the C routines take it.
member_flow <- function(mechanism, member, checkpoint, with_prior = FALSE) {
  size <- length(member$parameters) %/% checkpoint_count(mechanism)
  list(
    shape = flow_shape(mechanism),
    parameters = member$parameters[(checkpoint - 1L) * size + seq_len(size)],
    centre = mechanism$centre, scale = mechanism$scale,
    prior = if (with_prior) member$priors[[checkpoint]]
  )
}

choose_flow <- function(mechanism, member, epoch, call = caller_env()) {
  member <- check_count(member, max = length(mechanism$members), call = call)
  member_flow(mechanism, mechanism$members[[member]], find_checkpoint(mechanism, epoch, call))
}

#' @rdname mechanism
#' @export
print.mechanism <- function(x, ...) {
  writeLines(describe_mechanism(validate_mechanism(x)))
  invisible(x)
}

describe_mechanism <- function(mechanism) {
  sizes <- mechanism$domain_sizes
  epochs <- mechanism$checkpoints
  strwrap(exdent = 4L, c(
    sprintf("A mechanism learned by the %s method", mechanism$method),
    paste("Columns:", toString(mechanism$columns)),
    sprintf(
      "Sources: %s rows in %s domains of %s, with %s rows each",
      format_count(sum(sizes)), format_count(length(sizes)), mechanism$domain,
      paste(format_count(unique(range(sizes))), collapse = " to ")
    ),
    if (mechanism$layers > 0L) {
      sprintf(
        "Flow: %s, with %d coupling layers of %d hidden units",
        mechanism$flow, mechanism$layers, mechanism$hidden
      )
    } else {
      paste0("Flow: linear", if (anyNA(mechanism$history$loss)) ", since bending did not pay")
    },
    paste0(
      "Members: ", length(mechanism$members),
      if (mechanism$diverged) sprintf(", after %d diverged", mechanism$diverged)
    ),
    if (length(epochs)) paste("Epochs kept:", toString(epochs, width = 120L)),
    if (!is.null(mechanism$support)) "Filter: a one-class support vector machine"
  ))
}

#' @rdname mechanism
#' @export
summary.mechanism <- function(object, ...) {
  mechanism <- validate_mechanism(object)
  members <- data.frame(
    member = seq_along(mechanism$members),
    epoch = vapply(mechanism$members, `[[`, 0, "epoch")
  )
  structure(class = "summary_mechanism", list(
    description = describe_mechanism(mechanism),
    members = merge(members, mechanism$history, all.x = TRUE),
    loadings = central_loadings(mechanism)
  ))
}

central_loadings <- function(mechanism) {
  flow <- choose_flow(mechanism, 1L, NULL)
  d <- length(mechanism$columns)
  centre <- .Call(C_to_components, flow, rbind(mechanism$centre), FALSE, 1L)[rep(1L, d), ]
  rows <- function(step) do.call(rbind, .Call(C_from_components, flow, centre + diag(step, d), 1L))
  loadings <- (rows(0.5) - rows(-0.5)) / mechanism$scale
  dimnames(loadings) <- list(mechanism$columns, component_names(d))
  loadings
}

#' @export
print.summary_mechanism <- function(x, ...) {
  writeLines(c(x$description, ""))
  print(x$members, digits = 3L, row.names = FALSE)
  writeLines(c("", "Loadings of the first member, in standard deviations of each column:"))
  print(round(x$loadings, 3L))
  invisible(x)
}
