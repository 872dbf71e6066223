# What augmented rows keep when they are subset or converted.

# NULL once the rows were changed. Some verbs carry attributes along regardless, so the
# description is trusted only while the weights are the ones that it was made for.
augmentation_info <- function(x) {
  info <- attr(x, "augmentation", exact = TRUE)
  if (!is.null(info) && identical(info$weight, .subset2(x, ".weight"))) info
}

is_synthetic <- function(x, info = augmentation_info(x)) {
  seq_len(nrow(x)) > nrow(x) - info$n_synthetic
}

#' @export
as.data.frame.augmented <- function(x, ...) {
  attr(x, "augmentation") <- NULL
  class(x) <- "data.frame"
  x
}

#' @export
`[.augmented` <- function(x, ...) {
  x <- as.data.frame(x)
  NextMethod()
}
