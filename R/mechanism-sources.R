# From the user's source domains to a panel, refusing what a mechanism cannot take.

# Returns the `panel`, a `whitening` of its pooled within-domain covariance, and the `description`
# of the data that a mechanism keeps.
read_sources <- function(data, domain, columns, weights, types, na_action, call) {
  index <- panel_index(data)
  data <- with_index(data, call)
  domain <- check_domain(domain %||% names(index)[1L], names(data), call)
  if (!is.null(columns) && !is.character(columns)) {
    abort_argument(columns, "a character vector of column names", "columns", call)
  }
  columns <- setdiff(columns %||% setdiff(names(data), c(weights, names(index))), domain)
  check_column_count(columns, call)
  rows <- read_domains(data, domain, na_action, call)
  table <- prepare_table(rows$data, columns, weights, types, na_action, call)
  labels <- factor(rows$labels[table$rows])
  check_domain_sizes(labels, domain, call)
  check_continuous(table, call)
  description <- list(
    domain = domain, domain_sizes = c(table(labels)), columns = colnames(table$values),
    unused = setdiff(names(data), c(columns, domain)),
    blueprint = table$blueprint
  )
  sources <- standardise_sources(merged_panel(table, as.integer(labels)), description, call)
  check_not_derived(table, call)
  sources
}

# A plain data frame that holds a pdata.frame's index even if that was dropped from its columns.
with_index <- function(data, call) {
  index <- panel_index(data)
  data <- plain_frame(data, call)
  for (name in setdiff(names(index), names(data))) data[[name]] <- index[[name]]
  data
}

check_domain <- function(domain, available, call) {
  if (is.null(domain)) {
    cli::cli_abort("{.arg domain} must name the column that holds each row's domain.", call = call)
  }
  if (!check_string(domain, call = call) %in% available) {
    cli::cli_abort(c(
      "{.arg data} has no domain column {.var {domain}}.", suggest_names(domain, available),
      i = if (length(available) == 1L) "If the file was read as one column, set {.arg sep}."
    ), call = call)
  }
  domain
}

check_column_count <- function(columns, call) {
  if (length(columns) < 2L) {
    cli::cli_abort("A mechanism needs at least two columns besides the domain.", call = call)
  }
  if (length(columns) > core$max_flow_columns) {
    abort_limit("The mechanism has", length(columns), core$max_flow_columns, "columns", call)
  }
}

# The domain of each row of `data` that has one. Domains are numbered as they first appear, so
# results depend on neither their labels nor the locale.
read_domains <- function(data, domain, na_action, call) {
  column <- read_key(data, domain, call)
  values <- bare_values(column)
  empty <- if (anyNA(values)) is_empty_row(data) else FALSE
  absent <- rlang::set_names(list(is.na(values) & !empty), domain)
  dropped <- empty | rows_to_drop(absent, length(values) - sum(empty), na_action, call)
  if (any(dropped)) {
    kept <- new_frame(lapply(data, slice_column, !dropped), sum(!dropped))
    data <- keep_copy_marks(kept, data, !dropped)
    values <- values[!dropped]
  }
  distinct <- unique(values)
  text <- if (is.factor(column)) levels(column)[distinct] else as.character(distinct)
  if (inherits(column, c("Date", "POSIXct"))) text <- format(restore_column(distinct, column))
  labels <- structure(match(values, distinct), levels = make.unique(text), class = "factor")
  list(data = data, labels = labels)
}

check_domain_sizes <- function(labels, domain, call) {
  if (nlevels(labels) < 2L) {
    cli::cli_abort(
      "{.var {domain}} holds only one domain; a mechanism needs at least two.",
      call = call
    )
  }
  small <- levels(labels)[tabulate(labels) < 3L]
  if (length(small)) {
    cli::cli_abort(c(
      "{cli::qty(length(small))}Domain{?s} {.val {utils::head(small, 10L)}} {?has/have} too few
       rows: each needs at least 3.",
      i = if (length(small) > 10L) "So do {length(small) - 10L} more."
    ), call = call)
  }
}

check_continuous <- function(table, call) {
  types <- blueprint_types(table$blueprint)
  refuse_columns(names(types)[types == "constant"], "{?is/are} constant", call)
  refuse_columns(
    names(types)[!types %in% c("numeric", "count")],
    "{?is/are} not numeric but discrete, and a mechanism can only make continuous values", call
  )
}

# Rows on a curve or surface have no invertible map to as many independent components.
check_not_derived <- function(table, call) {
  table <- merge_copied_rows(table)
  order <- seq_len(ncol(table$values)) - 1L
  for (rule in c(find_derived(table, order), find_derived(table, rev(order)))) {
    names <- colnames(table$values)
    sources <- escape_braces(toString(sprintf("`%s`", names[rule$sources + 1L])))
    refuse_columns(names[[rule$column + 1L]], paste("is derived from", sources), call)
  }
}
