# The one place where columns become numbers and come back.
#
# Columns are handled as bare values plus attributes, so that classes such as haven's behave the
# same whether or not their package is loaded.

column_types <- c("numeric", "count", "binary", "ordered", "categorical")

bare_values <- function(x) {
  if (!is.null(attributes(x))) attributes(x) <- NULL
  x
}

# Gives `values` the class, levels and labels of `template`.
restore_column <- function(values, template) {
  kept <- attributes(template)
  if (is.null(kept)) {
    return(values)
  }
  kept[c("names", "dimnames", "dim", "tsp")] <- NULL
  if (inherits(template, "ts")) kept$class <- NULL
  attributes(values) <- kept
  if (is.matrix(template)) {
    dim(values) <- c(length(values), 1L)
    if (!is.null(colnames(template))) dimnames(values) <- list(NULL, colnames(template))
  }
  values
}

slice_column <- function(x, rows) {
  restore_column(bare_values(x)[rows], x)
}

# Refuses what cannot be a variable, and turns declared missing codes into NA.
accept_column <- function(x, name, call) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  problem <- if (is.list(x)) {
    "is a list or a data frame; give each variable a plain column of its own"
  } else if (length(x) != NROW(x)) {
    "is a matrix with several columns; give each variable a column of its own"
  } else if (inherits(x, "integer64")) {
    "holds 64-bit integers; convert it with `as.numeric()`"
  } else if (!typeof(x) %in% c("logical", "integer", "double", "character")) {
    paste("has type", typeof(x), "and cannot be a variable")
  }
  if (!is.null(problem)) cli::cli_abort("Column {.var {name}} {problem}.", call = call)
  coded <- which(is_coded_missing(x))
  if (length(coded)) x <- restore_column(replace(bare_values(x), coded, NA), x)
  x
}

# SPSS's user-defined missing codes, and the blanks that read.csv() leaves in text.
is_coded_missing <- function(x) {
  if (is.factor(x)) {
    blank <- which(is_blank(levels(x)))
    return(if (length(blank)) bare_values(x) %in% blank else FALSE)
  }
  coded <- if (is.character(x)) is_blank(x) else FALSE
  codes <- attr(x, "na_values", exact = TRUE)
  range <- attr(x, "na_range", exact = TRUE)
  if (length(codes)) coded <- coded | bare_values(x) %in% codes
  if (length(range)) coded <- coded | (bare_values(x) >= range[[1]] & bare_values(x) <= range[[2]])
  coded
}

is_blank <- function(text) {
  !is.na(text) & !grepl("[^ \t]", text, useBytes = TRUE)
}

check_types <- function(types, available, call) {
  if (is.null(types)) {
    return(character())
  }
  types <- unlist(types)
  if (!is.character(types) || !rlang::is_named(types) || !all(types %in% column_types)) {
    cli::cli_abort(
      "{.arg types} must be a named character vector with values among {.val {column_types}}.",
      call = call
    )
  }
  check_present(names(types), available, call)
  types
}

# Returns `values`, with discrete columns as codes from zero, and `column`, which describes them.
encode_column <- function(x, name, declared, call) {
  values <- bare_values(x)
  column <- if (is.character(x) || is.factor(x)) {
    describe_text(x, values, name, declared, call)
  } else {
    describe_numbers(x, values, name, declared, call)
  }
  if (length(column$levels) > limits$levels) {
    subject <- sprintf("Column `%s` has", name)
    abort_limit(subject, length(column$levels), limits$levels, "categories", call)
  }
  if (identical(column$type, "binary") && length(column$levels) > 2L) {
    abort_declared(name, declared, "it has more than two values", call)
  }
  if (length(column$levels) == 1L) column$type <- "constant"
  values <- if (is.null(column$levels)) as.double(values) else match(values, column$levels) - 1
  list(values = values, column = column)
}

describe_text <- function(x, values, name, declared, call) {
  if (declared %in% c("numeric", "count")) abort_declared(name, declared, "it holds text", call)
  levels <- unique(values[!is.na(values)])
  levels <- levels[order(if (is.factor(x)) levels else enc2utf8(levels), method = "radix")]
  if (is.na(declared) && !is.ordered(x)) {
    labels <- if (is.factor(x)) levels(x)[levels] else levels
    check_categories(labels, length(values), is.factor(x), name, call)
  }
  inferred <- if (length(levels) == 2L) "binary" else if (is.ordered(x)) "ordered"
  type <- if (is.na(declared)) inferred %||% "categorical" else unname(declared)
  list(type = type, levels = levels)
}

describe_numbers <- function(x, values, name, declared, call) {
  profile <- .Call(C_profile_column, as.double(values))
  check_magnitude(profile, name, call)
  if (is.na(declared) && profile[["whole"]]) check_not_identifier(values, name, call)
  type <- if (is.na(declared)) {
    infer_type(x, values, profile)
  } else {
    accept_declared(unname(declared), x, profile, name, call)
  }
  if (profile[["distinct"]] > 1 && type %in% c("numeric", "count")) {
    # Declaring a double column numeric frees it from being whole.
    free <- declared %in% "numeric" && is.double(values)
    return(list(type = type, whole = profile[["whole"]] == 1 && !free, free = free))
  }
  list(type = type, levels = sort(unique(values), method = "radix"))
}

accept_declared <- function(type, x, profile, name, call) {
  if (type == "count" && !is_count(profile)) {
    abort_declared(name, type, "it has negative or fractional values", call)
  }
  if (is.logical(x) && type %in% c("numeric", "count")) "binary" else type
}

is_count <- function(profile) {
  profile[["whole"]] == 1 && profile[["min"]] >= 0
}

infer_type <- function(x, values, profile) {
  labels <- attr(x, "labels", exact = TRUE)
  if (profile[["distinct"]] <= 2) {
    "binary"
  } else if (length(labels) && all(values %in% labels | is.na(values))) {
    "categorical"
  } else if (is_count(profile) && !inherits(x, c("Date", "POSIXct", "difftime"))) {
    "count"
  } else {
    "numeric"
  }
}

abort_declared <- function(name, type, reason, call) {
  cli::cli_abort("Column {.var {name}} cannot have type {.val {type}}: {reason}.", call = call)
}

# Encoded values in the class of the real column.
decode_column <- function(real, encoded, column) {
  if (length(column$levels) == 1L) {
    encoded <- rep_len(column$levels, length(encoded))
  } else if (!is.null(column$levels)) {
    encoded <- column$levels[encoded + 1]
  } else if (typeof(real) == "integer") {
    encoded <- as.integer(encoded)
  }
  restore_column(encoded, real)
}

# Appends encoded values to a real column, in that column's class.
extend_column <- function(real, encoded, column) {
  values <- if (is.null(column$levels)) {
    .Call(C_append_numbers, real, as.double(encoded), column$whole)
  } else {
    c(bare_values(real), column$levels[encoded + 1])
  }
  restore_column(values, real)
}
