# Each node's model in a few words.

describe_nodes <- function(model) {
  words <- unlist(Map(describe_node, model$nodes, blueprint_types(model$blueprint)))
  for (rule in model$derived) {
    words[[rule$column + 1L]] <- paste("derived from", toString(names(words)[rule$sources + 1L]))
  }
  words
}

describe_node <- function(node, type) {
  if (!length(node$members)) {
    return("observed values")
  }
  family <- switch(names(core$family)[[node$family + 1L]],
    ordinal = if (type == "binary") "logit" else "ordered logit",
    categorical = "sequential logit",
    location = "mean + residual"
  )
  terms <- c(node$model$terms, unlist(lapply(node$hurdles, `[[`, "terms")))
  dim(terms) <- c(core$term_fields, length(terms) / core$term_fields)
  # A term starts with the shapes of its two factors, half a term less one field apart.
  shapes <- terms[c(1L, core$term_fields / 2L), , drop = FALSE]
  # Each shape is followed by its member.
  is_product <- shapes[2L, ] != core$basis_shape[["one"]]
  is_square <- is_product & colSums(shapes != core$basis_shape[["raw"]]) == 0L &
    terms[2L, ] == terms[core$term_fields / 2L + 1L, ]
  marks <- c(
    nonlinear = any(shapes == core$basis_shape[["curve"]], is_square),
    steps = any(shapes == core$basis_shape[["step"]]),
    interactions = any(is_product & !is_square),
    `varying spread` = length(node$model$spread) > 0L,
    `varying shape` = any(node$model$split_count > 0L),
    `log scale` = any(node$model$is_warped == 1L), robust = any(node$model$tail > 0),
    spike = family == "mean + residual" && length(node$hurdles) > 0L
  )
  paste(c(family, names(marks)[marks]), collapse = ", ")
}
