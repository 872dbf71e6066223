# What all plots share. The vignettes and the README's figure take their colours from here too.

# A colour has one meaning. The hues are Okabe and Ito's, which colour-blind readers can tell apart.
plot_colours <- c(
  # Real rows, and what they give without augmentation.
  real = "#0072B2",
  # Synthetic rows, and what augmentation gives.
  synthetic = "#D55E00",
  # Augmentation at the settings of the original papers.
  published = "#CC79A7",
  # Arrows that a graph omits and the data support.
  omitted = "#009E73",
  # Anything that is none of those: in front, behind, and as a background.
  main = "grey20", minor = "grey65", background = "grey94"
)

draw_plot <- function(x, ...) {
  rlang::check_installed("ggplot2", "to draw plots.")
  picture <- ggplot2::autoplot(x, ...)
  print(picture)
  invisible(picture)
}

plot_theme <- function() {
  ggplot2::theme_bw() + ggplot2::theme(
    legend.position = "bottom", panel.grid.minor = ggplot2::element_blank(),
    strip.background = ggplot2::element_blank()
  )
}
