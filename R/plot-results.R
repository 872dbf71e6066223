#' Plot a graph, augmented rows, a mechanism, a cross-validation or a bootstrap
#'
#' @description
#' Call `plot()` on a result to see it. In every plot, blue stands for the real rows and what they
#' give alone, and orange for synthetic rows and what augmentation gives.
#'
#' * A graph is drawn with causes above their effects, and hidden common causes as two-headed
#'   arrows.
#' * Augmented rows show each column's weighted distribution among the real and the synthetic rows,
#'   or with `type = "scatter"`, the first of `columns` against each of the others.
#' * A mechanism shows each domain's slopes, or if it trained networks, how their loss fell. With
#'   `data` it shows the components of those rows by domain.
#' * A cross-validation shows each candidate's difference from no augmentation, with two standard
#'   errors on either side.
#' * A bootstrap shows each term's estimate and interval, without the intercept if there are others.
#'
#' The plots need ggplot2. `ggplot2::autoplot()` takes the same arguments and returns the plot
#' undrawn, so that you can add to it.
#'
#' @param x An `admg`, or a result of [augment_graph()], [augment_transfer()], [learn_mechanism()],
#'   [cv_augmented()] or [boot_augmented()].
#' @param columns A character vector of the columns to show. The default is the first 12.
#' @param type A string, `"distribution"` or `"scatter"`.
#' @param data A data frame with the mechanism's columns and its domain column, or `NULL`.
#' @param ... For a bootstrap, the arguments of [confint.boot_augmented()]. Otherwise not used.
#' @return The ggplot, invisibly.
#' @name plots
#' @importFrom rlang .data
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' plot(as_admg(gss_graph))
#' rows <- augment_graph(gss[1:100, ], gss_graph)
#' plot(rows)
#' plot(rows, c("occ", "educ", "father_occ"), type = "scatter")
NULL

#' @rdname plots
#' @export
plot.admg <- function(x, ...) draw_plot(x)

#' @rdname plots
#' @export
plot.augmented <- function(x, columns = NULL, type = c("distribution", "scatter"), ...) {
  draw_plot(x, columns = columns, type = rlang::arg_match(type))
}

#' @rdname plots
#' @export
plot.cv_augmented <- function(x, ...) draw_plot(x)

#' @rdname plots
#' @export
plot.boot_augmented <- function(x, ...) draw_plot(x, ...)

# nolint start: object_name_linter.

#' @rawNamespace S3method(ggplot2::autoplot, augmented)
autoplot.augmented <- function(object, columns = NULL, type = c("distribution", "scatter"), ...) {
  type <- rlang::arg_match(type)
  info <- augmentation_info(object)
  if (is.null(info)) {
    cli::cli_abort("The rows were subset or reordered, so it is not known which are real.")
  }
  available <- setdiff(names(object), ".weight")
  constant <- names(info$types)[info$types == "constant"]
  columns <- unique(columns) %||% utils::head(setdiff(available, constant), 12L)
  check_present(columns, available, rlang::current_env())
  kind <- factor(is_synthetic(object, info), c(FALSE, TRUE), c("real", "synthetic"))
  draw <- if (type == "scatter") plot_scatter else plot_distributions
  draw(.subset(object, columns), kind, info$weight)
}

#' @rawNamespace S3method(ggplot2::autoplot, cv_augmented)
autoplot.cv_augmented <- function(object, ...) {
  results <- object$results
  results$candidate <- factor(rev(seq_len(nrow(results))))
  results$reach <- 2 * results$std.error
  ggplot2::ggplot(results, ggplot2::aes(.data$difference, .data$candidate)) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["real"]]) +
    ggplot2::geom_pointrange(ggplot2::aes(
      xmin = .data$difference - .data$reach, xmax = .data$difference + .data$reach,
      colour = ifelse(.data$augment == "none", "real", "synthetic"),
      shape = ifelse(.data$chosen, "chosen", "other")
    ), fill = "white") +
    ggplot2::scale_y_discrete(NULL, labels = rev(candidate_labels(results))) +
    ggplot2::scale_colour_manual(values = plot_colours, guide = "none") +
    ggplot2::scale_shape_manual(NULL, values = c(chosen = 19L, other = 21L), breaks = "chosen") +
    ggplot2::labs(x = "Change in loss from no augmentation \u00b1 2 SE\n(negative is better)") +
    plot_theme()
}

#' @rawNamespace S3method(ggplot2::autoplot, boot_augmented)
autoplot.boot_augmented <- function(object, parm = NULL, ...) {
  terms <- names(object$estimate)
  parm <- parm %||% if (length(terms) > 1L) setdiff(terms, "(Intercept)") else terms
  limits <- stats::confint(object, parm, ...)
  terms <- unique(rownames(limits))
  points <- data.frame(
    term = factor(terms, rev(terms)), estimate = object$estimate[terms],
    low = limits[terms, 1L], high = limits[terms, 2L]
  )
  ggplot2::ggplot(points, ggplot2::aes(.data$estimate, .data$term)) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["minor"]]) +
    ggplot2::geom_pointrange(ggplot2::aes(xmin = .data$low, xmax = .data$high),
      colour = plot_colours[["main"]], na.rm = TRUE
    ) +
    ggplot2::labs(
      x = paste("Estimate, with limits at", paste(colnames(limits), collapse = " and ")), y = NULL
    ) +
    plot_theme()
}

# nolint end

# Panels cannot mix kinds of axis, so every column is cut into labelled bins, which also gives
# numbers and categories one measure: the share of the weight.
plot_distributions <- function(columns, kind, weight) {
  bins <- lapply(columns, bin_column)
  shares <- do.call(rbind, lapply(seq_along(bins), function(j) {
    totals <- tapply(weight, list(bin = bins[[j]]$bin, kind = kind), sum, default = 0)
    shares <- as.data.frame.table(prop.table(totals, 2L), responseName = "share")
    shares$bin <- paste(j, as.integer(shares$bin))
    shares$column <- factor(names(columns)[[j]], names(columns))
    shares[!is.na(shares$share), ]
  }))
  labels <- unlist(lapply(seq_along(bins), function(j) {
    stats::setNames(bins[[j]]$labels, paste(j, seq_along(bins[[j]]$labels)))
  }))
  shares$bin <- factor(shares$bin, names(labels))
  ggplot2::ggplot(shares, ggplot2::aes(.data$bin, .data$share, fill = .data$kind)) +
    ggplot2::geom_col(position = "dodge") +
    ggplot2::facet_wrap("column", scales = "free") +
    ggplot2::scale_x_discrete(NULL,
      breaks = names(labels)[nzchar(labels)], labels = labels[nzchar(labels)],
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::scale_fill_manual(NULL, values = plot_colours[levels(kind)]) +
    ggplot2::labs(y = "Share of the weight") +
    plot_theme() +
    ggplot2::theme(panel.grid.major.x = ggplot2::element_blank())
}

# Numbers go to the nearest of some round values, a few of them labelled. Classes keep their own.
bin_column <- function(x) {
  if (is_categorical(x) || is.logical(x)) {
    bin <- as.factor(x)
    return(list(bin = bin, labels = levels(bin)))
  }
  values <- as.double(bare_values(x))
  limits <- range(values, na.rm = TRUE)
  few_wholes <- diff(limits) <= 25 && all(values == round(values), na.rm = TRUE)
  centres <- if (few_wholes) seq(limits[[1L]], limits[[2L]]) else pretty(limits, 10L)
  nearest <- findInterval(values, (centres[-1L] + centres[-length(centres)]) / 2) + 1L
  shown <- if (inherits(x, c("Date", "POSIXct"))) restore_column(centres, x) else centres
  labels <- format(shown, trim = TRUE)
  labels[(seq_along(labels) - 1L) %% ceiling(length(labels) / 6) != 0] <- ""
  list(bin = factor(nearest, seq_along(centres)), labels = labels)
}

plot_scatter <- function(columns, kind, weight) {
  if (length(columns) < 2L) cli::cli_abort("A scatter plot needs two {.arg columns}.", call = NULL)
  # A few thousand points show all that a million would. Real ones go on top.
  shown <- unlist(lapply(rev(split(seq_along(kind), kind)), function(rows) {
    rows[seq(1, length(rows), length.out = min(length(rows), 2000L))]
  }), use.names = FALSE)
  values <- lapply(columns, function(x) {
    as.double(bare_values(if (is.character(x)) factor(x) else x))[shown]
  })
  names(values) <- make.unique(unlist(Map(axis_title, names(columns), columns)))
  points <- data.frame(
    x = unlist(values[-1L], use.names = FALSE), y = values[[1L]], kind = kind[shown],
    column = factor(rep(names(values)[-1L], each = length(shown)), names(values)[-1L])
  )
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y, colour = .data$kind)) +
    ggplot2::geom_point(ggplot2::aes(alpha = .data$kind, size = .data$kind), na.rm = TRUE) +
    ggplot2::facet_wrap("column", scales = "free_x", strip.position = "bottom") +
    ggplot2::scale_colour_manual(NULL, values = plot_colours[levels(kind)]) +
    ggplot2::scale_alpha_manual(values = c(real = 1, synthetic = 0.25), guide = "none") +
    ggplot2::scale_size_manual(values = c(real = 1.3, synthetic = 0.7), guide = "none") +
    ggplot2::labs(x = NULL, y = names(values)[[1L]]) +
    plot_theme() +
    ggplot2::theme(strip.placement = "outside")
}

# Categories are drawn at 1, 2, 3 and so on, so the title says which is which.
axis_title <- function(name, x) {
  if (!is_categorical(x)) {
    return(name)
  }
  levels <- levels(as.factor(x))
  paste0(name, "\n", toString(paste(seq_along(levels), "=", levels), width = 40L))
}
