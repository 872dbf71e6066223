#' @rdname check_sensitivity
#' @export
plot.sensitivity_check <- function(x, terms = NULL, ...) draw_plot(x, terms = terms)

#' @rawNamespace S3method(ggplot2::autoplot, sensitivity_check)
autoplot.sensitivity_check <- function(object, terms = NULL, ...) { # nolint: object_name_linter.
  rows <- as.data.frame(object)
  slopes <- setdiff(rows$term, "(Intercept)")
  terms <- terms %||% utils::head(if (length(slopes)) slopes else rows$term[[1L]], 9L)
  if (!all(terms %in% rows$term)) {
    cli::cli_abort("{.arg terms} must pick from {.val {unique(rows$term)}}.")
  }
  rows <- rows[rows$term %in% terms, ]
  rows$term <- factor(rows$term, terms)
  is_path <- is.na(rows$restored)
  fitted <- rows[is_path & rows$lambda == 1, ]
  # The twelve arrows that move some term the furthest, against that term's whole range.
  gaps <- abs(rows$estimate - fitted$estimate[match(rows$term, fitted$term)])
  gaps <- gaps / (stats::ave(gaps, rows$term, FUN = max) + 1e-300)
  arrows <- utils::head(unique(rows$restored[!is_path][order(-gaps[!is_path])]), 12L)
  rows <- rows[is_path | rows$restored %in% arrows, ]
  labels <- ifelse(is.na(rows$restored), sprintf("lambda = %.2f", rows$lambda), rows$restored)
  rows$fit <- factor(labels, rev(unique(c(labels[is.na(rows$restored)], arrows))))
  rows$change <- factor(
    is.na(rows$restored), c(TRUE, FALSE), c("The graph's\nsay", "Arrow\nrestored")
  )
  lines <- rbind(
    cbind(rows[is.na(rows$restored) & rows$lambda == 0, c("term", "estimate")], kind = "plain"),
    cbind(fitted[c("term", "estimate")], kind = "with the graph")
  )
  ggplot2::ggplot(rows, ggplot2::aes(.data$estimate, .data$fit)) +
    ggplot2::geom_vline(ggplot2::aes(xintercept = .data$estimate, colour = .data$kind), lines) +
    ggplot2::geom_point(colour = plot_colours[["main"]]) +
    ggplot2::facet_grid(change ~ term, scales = "free", space = "free_y") +
    ggplot2::scale_x_continuous("Coefficient", n.breaks = 3L) +
    ggplot2::scale_colour_manual(NULL, values = unname(plot_colours[c("real", "synthetic")])) +
    ggplot2::labs(y = NULL) +
    plot_theme() +
    ggplot2::theme(strip.text.y = ggplot2::element_text(angle = 0))
}
