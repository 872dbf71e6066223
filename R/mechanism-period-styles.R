# Periods as people write them.

# Each style reads text, and gives NA for what it cannot. The sources take the first that reads them
# all, and keep it for all later periods.
period_styles <- list(
  day = function(x) {
    x <- sub("^(\\d{4})(\\d\\d)(\\d\\d)$", "\\1-\\2-\\3", chartr("/", "-", x))
    is_date <- grepl("^(1[6-9]|2[01])\\d\\d-\\d\\d?-\\d\\d?$", x)
    as.double(as.Date(replace(x, !is_date, NA), "%Y-%m-%d"))
  },
  quarter = function(x) {
    x <- sub("^q([1-4])\\W*(\\d{4})$", "\\2q\\1", tolower(x))
    part_of_year(sub("^(\\d{4})(\\W*q|[.:]?)([1-4])$", "\\1_\\3", x), 4)
  },
  month = function(x) {
    names <- tolower(sprintf("(%s|%s)[.]?", month.name, month.abb))
    x <- tolower(x)
    for (k in 1:12) x <- sub(names[[k]], sprintf(" %02d ", k), x)
    x <- sub("^(\\d\\d?)\\W+(\\d{4})$", "\\2-\\1", trimws(x))
    # As a number, October has lost its last digit.
    x <- sub("^(\\d{4})[.]1$", "\\1.10", x)
    part_of_year(sub("^(\\d{4})((m|[-/: ]+)(\\d\\d?)|[.]?(\\d\\d))$", "\\1_\\4\\5", x), 12)
  },
  # School and fiscal years, such as 1999-00.
  span = function(x) {
    as.double(replace(substr(x, 1L, 4L), !grepl("^\\d{4}[-/]\\d\\d(\\d\\d)?$", x), NA))
  },
  short_year = function(x) {
    years <- period_styles$count(x)
    ifelse(years %in% c(0:39, 60:99), years + 100 * (years < 40), NA)
  },
  # Such as 1990 and "wave 3".
  count = function(x) {
    stems <- sub("-?[0-9.]+$", "", x)
    digits <- substring(x, nchar(stems) + 1L)
    if (nzchar(stems[[1L]])) digits <- sub("^-", "", digits)
    suppressWarnings(as.double(ifelse(stems == stems[[1L]], digits, NA)))
  }
)

# From text such as "1990_3".
part_of_year <- function(x, parts) {
  x[!grepl("^(1[6-9]|2[01])\\d\\d_\\d\\d?$", x)] <- NA
  part <- as.double(substring(x, 6L))
  ifelse(part %in% seq_len(parts), parts * as.double(substr(x, 1L, 4L)) + part, NA)
}

# The name of a style; or "plain" for numbers and dates that say when they are, and "levels" for a
# factor that gives only their order.
choose_period_style <- function(x) {
  if (!is_categorical(x) && describe_unit(x) != "numbers") {
    return("plain")
  }
  labels <- trimws(key_text(sort(unique(x))))
  style <- Find(function(style) {
    numbers <- period_styles[[style]](labels)
    !anyNA(numbers) && !(is.ordered(x) && is.unsorted(numbers)) && is_meant(style, numbers, x)
  }, names(period_styles))
  if (!is_categorical(x) && (style %||% "count") == "count") "plain" else style %||% "levels"
}

# Plain numbers such as 2000.2 and 2000.4, or 60 and 90, may mean just that. And 2001-02 followed by
# 2002-03 are school years.
is_meant <- function(style, numbers, x) {
  switch(style,
    quarter = is_categorical(x) || all(0:1 %in% (numbers %% 4)),
    month = any(diff(numbers) %% 13 != 0) &&
      (is_categorical(x) || 1 %in% diff(numbers) || min(x) > 1e5),
    short_year = 99 %in% numbers && any(c(98, 100) %in% numbers),
    TRUE
  )
}

# A mechanism that was saved without a style read its periods by these.
saved_period_style <- function(known) {
  if (is_categorical(known)) {
    labels <- trimws(levels(as.factor(known)))
    Find(function(style) !anyNA(period_styles[[style]](labels)), c("count", "day")) %||% "levels"
  } else {
    "plain"
  }
}
