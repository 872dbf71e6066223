# How each pair of columns goes together, among real and among synthetic rows.

compare_associations <- function(rows, names, types, weight, synthetic) {
  used <- utils::head(which(types != "constant" & names %in% names(rows)), 100L)
  if (length(used) < 2L) {
    return(NULL)
  }
  pairs <- which(upper.tri(diag(length(used))), arr.ind = TRUE)
  among <- lapply(list(real = which(!synthetic), synthetic = which(synthetic)), function(kept) {
    if (length(kept) < 2L) {
      return(rep(NA_real_, nrow(pairs)))
    }
    kept <- kept[evenly_spaced(length(kept), min(length(kept), 20000L))]
    columns <- lapply(.subset(rows, names[used]), slice_column, kept)
    associations(columns, types[used] == "categorical", weight[kept])[pairs]
  })
  result <- c(list(first = names[used][pairs[, 1L]], second = names[used][pairs[, 2L]]), among)
  new_frame(lapply(result, `[`, order(-abs(among$real - among$synthetic))))
}

# The root mean square of each pair's canonical correlations, which is Pearson's correlation, the
# correlation ratio or Cramer's V. Only the first has a sign.
associations <- function(columns, is_unordered, weight) {
  roots <- sqrt(weight / sum(weight))
  blocks <- Map(function(x, is_unordered) {
    x <- bare_values(x)
    if (is.character(x)) x <- match(x, sort(unique(x), method = "radix"))
    x <- if (is_unordered) outer(x, unique(x), "==") + 0 else x - min(x, na.rm = TRUE)
    parts <- qr(cbind(1, replace(x, is.na(x), 0)) * roots)
    kept <- seq_len(parts$rank)[-1L]
    qr.Q(parts)[, kept, drop = FALSE] * rep(sign(diag(parts$qr))[kept], each = length(roots))
  }, columns, is_unordered)
  widths <- vapply(blocks, ncol, 0L)
  owner <- outer(rep(seq_along(blocks), widths), seq_along(blocks), "==")
  products <- crossprod(do.call(cbind, blocks))
  signs <- ifelse(outer(widths, widths) == 1, sign(crossprod(owner, products %*% owner)), 1)
  signs * sqrt(crossprod(owner, products^2 %*% owner) / outer(widths, widths, pmin))
}
