# Labels that a person would read as the same.

# The first two labels with one key, quoted, with escapes for what the eye cannot see; or NULL.
find_twins <- function(labels, keys = spelling_keys(labels)) {
  twin <- anyDuplicated(keys)
  if (twin) vapply(labels[keys == keys[[twin]]][1:2], escape_label, "", USE.NAMES = FALSE)
}

escape_label <- function(label) {
  codes <- utf8ToInt(label)
  shown <- ifelse(codes %in% 32:126, intToUtf8(codes, multiple = TRUE), sprintf("\\u{%x}", codes))
  paste0('"', paste(shown, collapse = ""), '"')
}

is_ascii <- function(labels) {
  !grepl("[^\\x01-\\x7f]", labels, perl = TRUE, useBytes = TRUE)
}

# One form for accents, widths, quotes and dashes, without invisible characters.
unicode_keys <- function(labels) {
  keys <- utf8::utf8_normalize(labels, map_compat = TRUE, map_quote = TRUE, remove_ignorable = TRUE)
  gsub("\\p{Pd}", "-", keys, perl = TRUE)
}

ignored_in_labels <- paste(
  collapse = "|", c(
    # All spaces but one between digits, which keeps "1 12" apart from "11 2".
    "(?<=\\d\\s)\\s++(?=\\d)", "(?<!\\d)\\s++", "\\s++(?!\\d)",
    # A final full stop.
    "(?<=\\pL)[.]\\s*$",
    # What a copy from a terminal, a web page or Markdown leaves.
    "\\e\\[[0-9;]*m", "</?(?:b|i|em|strong|span|p|br)>", "&nbsp;", "^[*]{2}(?=\\pL)",
    "(?<=\\pL)[*]{2}$"
  )
)

spelling_keys <- function(labels) {
  wide <- !is_ascii(labels)
  if (any(wide)) labels[wide] <- unicode_keys(labels[wide])
  keys <- gsub(ignored_in_labels, "", labels, perl = TRUE)
  # tolower() depends on the locale.
  folded <- chartr("A-Z", "a-z", keys)
  if (any(wide)) folded[wide] <- utf8::utf8_normalize(keys[wide], map_case = TRUE)
  # Genotypes such as "aA" and "Aa" differ by case on purpose.
  genotype <- folded %in% paste0(letters, letters)
  replace(folded, genotype, keys[genotype])
}
