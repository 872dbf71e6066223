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
  terms <- raw_terms(x, mechanism$blueprint[[j]])
  unname((terms - rep(code$centre, each = length(x))) / rep(code$scale, each = length(x)))
}

# Rows as regressions take them: their encoded `values`, each column's `terms`, and their `times`.
code_rows <- function(values, times, mechanism) {
  scaled <- to_model_scale(values, mechanism$traits)
  list(
    values = values, times = times %||% numeric(nrow(values)),
    terms = lapply(seq_len(ncol(values)), function(j) column_terms(scaled[, j], mechanism, j))
  )
}

# A node has a `column`, its `pillow`, and `fits`. A number has one fit. Categories have one for
# each level but the first: whether a row has that level, given that it has no later one.
new_node <- function(column, pillow, mechanism) {
  fixed <- vapply(mechanism$coding[pillow], `[[`, NA, "fixed")
  discrete <- !blueprint_types(mechanism$blueprint[pillow]) %in% c("numeric", "count")
  pillow <- pillow[order(fixed, discrete)]
  widths <- vapply(mechanism$coding[pillow], function(code) length(code$scale), 0L)
  list(
    column = column, pillow = pillow,
    varying = min(1L + sum(widths[seq_len(sum(!fixed))]), most_varying),
    numbers = 1L + seq_len(min(sum(!fixed & !discrete), most_varying - 1L))
  )
}

part_count <- function(mechanism, j) {
  length(mechanism$coding[[j]]$scale)
}

# The response of one of a node's fits, and NA in the rows that it does not cover.
node_response <- function(rows, node, part, mechanism) {
  x <- rows$values[, node$column]
  switch(mechanism$coding[[node$column]]$family,
    normal = rows$terms[[node$column]][, 1L],
    count = x,
    binary = ifelse(x > part, NA, x == part) + 0
  )
}

# The intercept, the terms of the pillow, and the trend. Domains have no trends of their own: a few
# smooth periods would pass for one, and lead long forecasts astray.
node_terms <- function(rows, node, mechanism) {
  trend <- if (!is.null(mechanism$periods)) list(trend_term(rows$times, mechanism$periods$knots))
  do.call(cbind, c(list(rep(1, length(rows$times))), rows$terms[node$pillow], trend))
}

# The columns of `terms` whose coefficients vary are measured from the domain's own `means`, so that
# its slopes turn about its own rows, however far those are from the other domains'.
varying_terms <- function(terms, node, means) {
  own <- seq_len(node$varying)
  means[, 1L] <- 0
  terms[, own, drop = FALSE] - means[, own, drop = FALSE]
}

# Squares of the columns of `x`, and their products while those are few.
second_order <- function(x) {
  d <- ncol(x)
  pairs <- which(if (d <= 6L) upper.tri(diag(d), diag = TRUE) else diag(d) == 1, arr.ind = TRUE)
  x[, pairs[, 1L], drop = FALSE] * x[, pairs[, 2L], drop = FALSE]
}
