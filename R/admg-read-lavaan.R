# lavaan's tables of parameters.

lavaan_paths <- c("~", "=~", "<~", "~~")
lavaan_constraints <- c(":=", "==", "<", ">")

is_lavaan_table <- function(x) {
  all(c("lhs", "op", "rhs") %in% names(x))
}

read_lavaan_table <- function(table, call) {
  if ("mi" %in% names(table)) {
    cli::cli_abort("Give lavaan's model, not its modification indices.", call = call)
  }
  rows <- lapply(unclass(table)[c("lhs", "op", "rhs")], function(x) trim_spaces(as.character(x)))
  if (any(lengths(rows) != length(rows$op))) {
    cli::cli_abort("A table of parameters must have columns of one length.", call = call)
  }
  rows <- list2DF(rows)
  is_path <- rows$op %in% lavaan_paths
  blank <- rows$lhs %in% c(NA, "") | rows$rhs %in% c(NA, "")
  others <- c(lavaan_constraints, "~1", "~*~", "|", "|~", "%", ":", "r2")
  wrong <- match(TRUE, ifelse(is_path, blank, !rows$op %in% others))
  if (!is.na(wrong)) {
    cli::cli_abort(
      "Can't read row {wrong} of the parameters: {.code {paste(rows[wrong, ], collapse = ' ')}}.",
      call = call
    )
  }
  zero_labels <- rows$lhs[rows$op == "==" & rows$rhs %in% "0"]
  rows$zero <- fixed_at_zero(table) | (table[["label"]] %||% NA) %in% zero_labels
  rows$added <- rep_len((table[["user"]] %||% 1L) %in% 0L, nrow(rows))
  lavaan_draft(rows)
}

# Covariances among exogenous variables are fixed too, but at the sample's values.
fixed_at_zero <- function(table) {
  if (all(c("free", "ustart") %in% names(table))) {
    table[["free"]] %in% 0L & table[["ustart"]] %in% 0
  } else {
    value <- table[["est"]] %||% table[["est.std"]] %||% table[["fixed"]]
    grepl("^0(;0)*$", value %||% character(length(table[["op"]])))
  }
}

lavaan_draft <- function(rows) {
  paths <- rows[rows$op %in% lavaan_paths, ]
  latent <- unique(paths$lhs[paths$op %in% c("=~", "<~")])
  # `f =~ 0` declares a factor without indicators, which lavaan writes as its own.
  paths$zero <- paths$zero | paths$op == "=~" & paths$lhs == paths$rhs
  paths <- split_products(split_products(paths, "rhs"), "lhs")
  nodes <- unique(c(rbind(paths$rhs, paths$lhs)))
  paths <- paths[!paths$zero, ]
  draft <- draft_from_names(paths$rhs, paths$lhs, 1L + (paths$op == "~~"), nodes, latent = latent)
  draft <- reverse_edges(draft, paths$op %in% c("=~", "~~"))
  added <- which(paths$added & paths$op == "~~" & paths$lhs != paths$rhs)
  if (length(added)) {
    draft$note <- sprintf("lavaan added %s.", format_some(unique(format_edges(draft, added))))
  }
  # An instrument is no path. As a node without edges, it would be said to be independent of all.
  instruments <- unique(rows$rhs[rows$op == "|~" & rows$rhs != rows$lhs])
  announce(draft, if (length(instruments)) {
    sprintf(
      "Instruments (`|~`) add no node or arrow: %s. Give their paths with `~`, and confounding %s",
      format_some(instruments), "with `~~`."
    )
  })
}

# A path from the product `a:b` is a path from each of `a` and `b`.
split_products <- function(paths, side) {
  factors <- strsplit(paths[[side]], ":", fixed = TRUE)
  paths <- paths[rep(seq_along(factors), lengths(factors)), ]
  paths[[side]] <- as.character(unlist(factors))
  paths
}
