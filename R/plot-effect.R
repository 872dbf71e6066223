#' @rdname tidy.causal_effect
#' @export
plot.causal_effect <- function(x, ...) draw_plot(x)

#' @rawNamespace S3method(ggplot2::autoplot, causal_effect)
autoplot.causal_effect <- function(object, ...) { # nolint: object_name_linter.
  about <- attr(object, "about")
  points <- as.data.frame(object)
  in_order <- function(x) factor(x, unique(x))
  points$panel <- in_order(points$group %||% "")
  points$effect <- in_order(points$effect)
  title <- sprintf("Effect on %s\n(%s%% interval)", about$outcome, format(100 * about$level))
  draw <- if (is.null(about$doses)) plot_contrasts else plot_curve
  draw(points, about, title) + plot_theme()
}

plot_contrasts <- function(points, about, title) {
  varies <- vapply(points[c("effect", "panel")], nlevels, 0L) > 1L
  labels <- do.call(paste, c(unname(points[c("contrast", names(which(varies)))]), sep = ", "))
  points$label <- factor(labels, rev(unique(labels)))
  ggplot2::ggplot(points, ggplot2::aes(.data$estimate, .data$label)) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["minor"]]) +
    ggplot2::geom_linerange(ggplot2::aes(xmin = .data$conf.low, xmax = .data$conf.high),
      colour = plot_colours[["main"]], na.rm = TRUE
    ) +
    ggplot2::geom_point(colour = plot_colours[["main"]], size = 2.5, na.rm = TRUE) +
    ggplot2::labs(x = title, y = about$treatment)
}

plot_curve <- function(points, about, title) {
  points$dose <- unname(about$doses[points$contrast])
  panels <- names(which(vapply(points[c("effect", "panel")], nlevels, 0L) > 1L))
  band <- ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high)
  ggplot2::ggplot(points, ggplot2::aes(.data$dose, .data$estimate)) +
    ggplot2::geom_hline(yintercept = 0, colour = plot_colours[["minor"]]) +
    list(
      if (!all(is.na(points$conf.low))) {
        ggplot2::geom_ribbon(band, fill = plot_colours[["main"]], alpha = 0.2)
      },
      if (length(panels)) ggplot2::facet_wrap(panels)
    ) +
    ggplot2::geom_line(colour = plot_colours[["main"]], na.rm = TRUE) +
    ggplot2::labs(x = paste0(about$treatment, ", against ", about$baseline), y = title)
}
