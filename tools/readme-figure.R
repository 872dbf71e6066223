# Draws the README's figure from the results on real populations.
# From the package root, with causalaug installed: Rscript tools/readme-figure.R

colours <- causalaug:::plot_colours
shown <- read.csv(file.path("inst", "bench", "results", "populations-held-out.csv"))
shown$rows <- factor(shown$n, c(1600, 400, 100), c("1,600 rows", "400 rows", "100 rows"))

figure <- ggplot2::ggplot(shown, ggplot2::aes(rmse_ratio, rows)) +
  ggplot2::geom_vline(xintercept = 1, colour = colours[["real"]]) +
  ggplot2::geom_point(
    colour = colours[["minor"]], position = ggplot2::position_jitter(0, 0.2, seed = 1)
  ) +
  ggplot2::stat_summary(
    fun = function(x) exp(mean(log(x))), geom = "point", shape = 18, size = 6,
    colour = colours[["synthetic"]]
  ) +
  ggplot2::labs(x = "Error of a slope with the graph / without", y = NULL) +
  ggplot2::theme_minimal()
ggplot2::ggsave(
  file.path("man", "figures", "coefficients.png"), figure,
  width = 8, height = 2.4, dpi = 110, bg = "white"
)
