# Draws the README's figure from the coefficient benchmark's results.
# From the package root: Rscript tools/readme-figure.R

shown <- read.csv(file.path("inst", "bench", "results", "coefficients.csv"))
shown$label <- reorder(sprintf("%s (%s)", shown$design, shown$learner), -shown$rmse_ratio)
shown$rows <- factor(shown$n)
shown$kind <- ifelse(shown$informs, "Designs with something to gain", "Designs that tempt a bias")

figure <- ggplot2::ggplot(shown, ggplot2::aes(rmse_ratio, label, colour = rows, shape = rows)) +
  ggplot2::geom_vline(xintercept = 1, linetype = "dashed") +
  ggplot2::geom_point(size = 2.2) +
  ggplot2::facet_wrap(~kind, scales = "free_y") +
  ggplot2::scale_colour_manual(values = c("#0072B2", "#E69F00", "#009E73")) +
  ggplot2::labs(x = "Error of a coefficient with the graph / without", y = NULL) +
  ggplot2::theme_minimal()
ggplot2::ggsave(
  file.path("man", "figures", "coefficients.png"), figure,
  width = 8, height = 3.2, dpi = 110, bg = "white"
)
