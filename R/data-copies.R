# Which rows of a bootstrap sample are copies of one real row.
#
# The mark is in the row names, since those follow the rows through the user's own subsetting and
# transforming, where an attribute would be dropped or fall out of line.

copy_mark <- " resampled as "

mark_copies <- function(data, origins) {
  structure(data, row.names = paste0(origins, copy_mark, seq_along(origins)))
}

# A label for each row that its copies share, or NULL if the rows are no bootstrap sample.
copy_origins <- function(data) {
  names <- if (is.data.frame(data)) .row_names_info(data, 0L)
  ends <- if (is.character(names)) regexpr(copy_mark, names, fixed = TRUE)
  if (any(ends > 0L)) ifelse(ends > 0L, substr(names, 1L, ends), names)
}
