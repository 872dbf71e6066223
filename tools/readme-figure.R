# Draws the README's figure from the coefficient benchmark's results.
# From the package root, with causalaug installed: Rscript tools/readme-figure.R

colours <- causalaug:::plot_colours
shown <- read.csv(file.path("inst", "bench", "results", "coefficients.csv"))
shown$label <- reorder(sprintf("%s (%s)", shown$design, shown$learner), -shown$rmse_ratio)
shown$rows <- factor(shown$n)
shown$kind <- ifelse(shown$informs, "Designs with something to gain", "Designs that tempt a bias")

figure <- ggplot2::ggplot(shown, ggplot2::aes(rmse_ratio, label, shape = rows)) +
  ggplot2::geom_vline(xintercept = 1, colour = colours[["real"]]) +
  ggplot2::geom_point(size = 2.2, colour = colours[["synthetic"]]) +
  ggplot2::facet_wrap(~kind, scales = "free_y") +
  ggplot2::scale_shape_manual(values = c(1L, 19L, 3L)) +
  ggplot2::labs(x = "Error of a coefficient with the graph / without", y = NULL) +
  ggplot2::theme_minimal() +
  ggplot2::theme(legend.position = "bottom")
ggplot2::ggsave(
  file.path("man", "figures", "coefficients.png"), figure,
  width = 8, height = 3.6, dpi = 110, bg = "white"
)
