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
    pairwise_associations(columns, types[used] == "categorical", weight[kept])[pairs]
  })
  result <- c(list(first = names[used][pairs[, 1L]], second = names[used][pairs[, 2L]]), among)
  new_frame(lapply(result, `[`, order(-abs(among$real - among$synthetic))))
}

# Each pair on the rows that have both. Columns that are missing by design share a few patterns.
pairwise_associations <- function(columns, is_unordered, weight) {
  absent <- lapply(columns, function(x) which(is.na(x)))
  pattern <- match(absent, absent)
  found <- matrix(NA_real_, length(columns), length(columns))
  for (a in unique(pattern)) {
    for (b in unique(pattern[pattern >= a])) {
      rows <- setdiff(seq_along(weight), c(absent[[a]], absent[[b]]))
      if (length(rows) < 2L) next
      both <- which(pattern %in% c(a, b))
      part <- associations(
        lapply(columns[both], slice_column, rows), is_unordered[both], weight[rows]
      )
      is_pair <- a == b | outer(pattern[both], pattern[both], "!=")
      found[both, both][is_pair] <- part[is_pair]
    }
  }
  found
}

# The root mean square of each pair's canonical correlations, which is Pearson's correlation, the
# correlation ratio or Cramer's V. Only the first has a sign.
associations <- function(columns, is_unordered, weight) {
  roots <- sqrt(weight / sum(weight))
  blocks <- Map(function(x, is_unordered) {
    x <- bare_values(x)
    if (is.character(x)) x <- match(x, sorted_values(x))
    x <- if (is_unordered) outer(x, unique(x), "==") + 0 else x - min(x)
    parts <- qr(cbind(1, x) * roots)
    kept <- seq_len(parts$rank)[-1L]
    qr.Q(parts)[, kept, drop = FALSE] * rep(sign(diag(parts$qr))[kept], each = length(roots))
  }, columns, is_unordered)
  widths <- vapply(blocks, ncol, 0L)
  owner <- outer(rep(seq_along(blocks), widths), seq_along(blocks), "==")
  products <- crossprod(do.call(cbind, blocks))
  signs <- ifelse(outer(widths, widths) == 1, sign(crossprod(owner, products %*% owner)), 1)
  signs * sqrt(crossprod(owner, products^2 %*% owner) / outer(widths, widths, pmin))
}
