# scale(), poly(), splines and smooths take their basis from the rows. A replicate's coefficients
# are then those of other columns than the real fit's, and cannot be compared with them. So its
# linear predictor is worked out on the real rows, and written in the real fit's basis.

# The real `rows` and the model's `columns` on them; or NULL if its basis does not follow the rows.
learned_basis <- function(model, rows) {
  terms <- if (is_model(model)) tryCatch(stats::terms(unseal(model)), error = function(error) NULL)
  learned <- attr(terms, "predvars") %||% attr(terms, "variables")
  if (inherits(model, "gam") || !identical(learned, attr(terms, "variables"))) {
    rows <- guard_of(model)$rows %||% rows
    list(rows = rows, columns = basis_columns(model, rows))
  }
}

basis_columns <- function(model, rows) {
  if (inherits(model, "gam")) {
    return(stats::predict(model, rows, type = "lpmatrix"))
  }
  terms <- stats::delete.response(stats::terms(unseal(model)))
  frame <- stats::model.frame(terms, rows, na.action = stats::na.pass)
  stats::model.matrix(terms, frame)
}

# `numbers` are the coefficients of a replicate's `model`.
in_real_basis <- function(numbers, model, basis) {
  if (is.null(basis)) {
    return(numbers)
  }
  columns <- basis_columns(model, basis$rows)
  used <- intersect(colnames(columns), colnames(basis$columns))
  used <- used[!is.na(numbers[used])]
  is_whole <- !is.na(rowSums(columns))
  predictor <- columns[is_whole, used, drop = FALSE] %*% numbers[used]
  # A model without an intercept, such as Cox's, has another way to absorb a constant.
  constant <- setdiff(intersect("(Intercept)", colnames(basis$columns)), used)
  target <- basis$columns[is_whole, c(constant, used), drop = FALSE]
  replace(numbers, used, qr.coef(qr(target), predictor)[used, ])
}
