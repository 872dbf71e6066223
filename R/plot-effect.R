#' @rdname tidy.causal_effect
#' @export
plot.causal_effect <- function(x, type = c("effects", "overlap"), ...) draw_plot(x, type = type)

#' @rawNamespace S3method(ggplot2::autoplot, causal_effect)
autoplot.causal_effect <- function(object, # nolint: object_name_linter.
                                   type = c("effects", "overlap"), ...) {
  about <- attr(object, "about")
  if (rlang::arg_match(type) == "overlap") {
    return(plot_overlap(about$overlap, about$treatment, environment()) + plot_theme())
  }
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

# Each group's fitted chances of the last level; or a dose against what the covariates predict.
plot_overlap <- function(overlap, treatment, call) {
  if (is.null(overlap$fitted)) {
    cli::cli_abort("No covariate was matched on, so there is no overlap to show.", call = call)
  }
  points <- new_frame(list(
    fitted = overlap$fitted[, ncol(overlap$fitted)], own = overlap$own, count = overlap$counts
  ))
  if (is.null(overlap$codes)) {
    return(
      ggplot2::ggplot(points, ggplot2::aes(.data$fitted, .data$own)) +
        ggplot2::geom_point(colour = plot_colours[["main"]], alpha = 0.3) +
        ggplot2::labs(x = paste(treatment, "as the covariates predict it"), y = treatment)
    )
  }
  labels <- paste(treatment, "=", overlap$labels)
  points$group <- factor(points$own, overlap$codes, labels)
  points <- points[!is.na(points$group), ]
  ggplot2::ggplot(points, ggplot2::aes(.data$fitted, weight = .data$count)) +
    ggplot2::geom_histogram(breaks = 0:25 / 25, fill = plot_colours[["main"]]) +
    ggplot2::facet_wrap("group", ncol = 1L, scales = "free_y") +
    ggplot2::labs(x = paste("Fitted chance of", labels[[length(labels)]]), y = "Rows")
}
