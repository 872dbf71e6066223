# The terms of the regressions that vary between domains.
#
# A mechanism's `coding` has an entry for each column: its `family` as a response; whether it is
# `fixed` within every domain; and the `centre` and `scale` of each of its terms.

# Further terms have only a shared coefficient, since the cost grows as the cube of this.
most_varying <- 32L

learn_coding <- function(table, domains, traits) {
  values <- to_model_scale(table$values, traits)
  lapply(seq_along(table$blueprint), function(j) {
    column <- table$blueprint[[j]]
    seen <- !is.na(values[, j])
    terms <- raw_terms(values[seen, j], column)
    list(
      family = choose_family(table$values[seen, j], column),
      fixed = is_fixed_within(values[seen, j], domains[seen]), centre = colMeans(terms),
      scale = if (is.null(column$levels)) stats::sd(terms) else rep(1, ncol(terms))
    )
  })
}

fixed_columns <- function(mechanism) {
  which(vapply(mechanism$coding, `[[`, NA, "fixed"))
}

is_fixed_within <- function(x, domains) {
  all(x == x[match(domains, domains)])
}

# Only counts that are often zero, and at least as spread out as Poisson's, need a law of their own.
choose_family <- function(x, column) {
  if (!is.null(column$levels)) {
    return("binary")
  }
  sparse <- column$type == "count" && mean(x == 0) > 0.15 && stats::var(x) > 0.8 * mean(x)
  if (sparse) "count" else "normal"
}

# A number is its own term. Categories have a dummy for each level but the first.
raw_terms <- function(x, column) {
  if (is.null(column$levels)) cbind(x) else outer(x, seq_along(column$levels[-1L]), "==") + 0
}

# The standardised terms of column `j`, from values on the model's scale.
column_terms <- function(x, mechanism, j) {
  code <- mechanism$coding[[j]]
  terms <- unname(raw_terms(x, mechanism$blueprint[[j]]))
  if (ncol(terms) > 1L) {
    return(terms - rep(unname(code$centre), each = length(x)))
  }
  (terms - code$centre[[1L]]) / code$scale[[1L]]
}

# Rows as regressions take them: their `times`, and lists of each column's encoded `values`, of
# those `scaled` as the model has them, and of its `terms`.
code_rows <- function(values, times, mechanism) {
  empty <- rlang::rep_named(mechanism$columns, list(NULL))
  rows <- list(times = times %||% numeric(nrow(values)), values = empty, scaled = empty)
  rows$terms <- unname(empty)
  dimnames(values) <- NULL
  for (j in seq_along(empty)) rows <- set_column(rows, j, values[, j], mechanism)
  rows
}

set_column <- function(rows, j, x, mechanism) {
  rows$values[[j]] <- x
  rows$scaled[[j]] <- to_column_scale(x, mechanism$traits, j)
  rows$terms[[j]] <- column_terms(rows$scaled[[j]], mechanism, j)
  rows
}

# A node has a `column`, its `pillow`, perhaps a `curve` of that, and `fits`. A number has one fit.
# Categories have one for each level but the first: whether a row has that level, given that it has
# no later one. The first `varying` terms vary between domains, and those at `numbers` are numbers.
new_node <- function(column, pillow, mechanism, curve = NULL) {
  fixed <- vapply(mechanism$coding[pillow], `[[`, NA, "fixed")
  discrete <- !vapply(mechanism$blueprint[pillow], is_number, NA)
  pillow <- pillow[order(fixed, discrete)]
  widths <- vapply(mechanism$coding[pillow], function(code) length(code$scale), 0L)
  leading <- 1L + !is.null(curve)
  list(
    column = column, pillow = pillow, curve = curve,
    varying = min(leading + sum(widths[seq_len(sum(!fixed))]), most_varying),
    numbers = leading + seq_len(min(sum(!fixed & !discrete), most_varying - leading))
  )
}

part_count <- function(mechanism, j) {
  length(mechanism$coding[[j]]$scale)
}

# The response of one of a node's fits, and NA in the rows that it does not cover.
node_response <- function(rows, node, part, mechanism) {
  x <- rows$values[[node$column]]
  y <- switch(mechanism$coding[[node$column]]$family,
    normal = rows$terms[[node$column]][, 1L],
    count = x,
    binary = ifelse(x > part, NA, x == part) + 0
  )
  skip <- mechanism$rules$skips[[node$column]]
  if (is.null(skip)) y else replace(y, is_skipped(skip, rows$values), NA)
}

# The intercept, the curve, the terms of the pillow, and the trend. Domains have no trends of their
# own: a few smooth periods would pass for one, and lead long forecasts astray.
node_terms <- function(rows, node, mechanism) {
  curve <- if (!is.null(node$curve)) {
    list(.Call(C_curve_values, node$curve, do.call(cbind, rows$scaled[node$pillow])))
  }
  trend <- if (!is.null(mechanism$periods)) list(trend_term(rows$times, mechanism$periods$knots))
  do.call(cbind, c(list(rep(1, length(rows$times))), curve, rows$terms[node$pillow], trend))
}

# Squares of the columns of `x`, and their products while those are few.
second_order <- function(x) {
  d <- ncol(x)
  pairs <- which(if (d <= 6L) upper.tri(diag(d), diag = TRUE) else diag(d) == 1, arr.ind = TRUE)
  x[, pairs[, 1L], drop = FALSE] * x[, pairs[, 2L], drop = FALSE]
}
