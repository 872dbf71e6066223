#' @rdname plots
#' @export
plot.mechanism <- function(x, data = NULL, ...) draw_plot(x, data = data)

#' @rawNamespace S3method(ggplot2::autoplot, mechanism)
autoplot.mechanism <- function(object, data = NULL, ...) { # nolint: object_name_linter.
  if (!is.null(data)) {
    return(plot_components(object, data))
  }
  if (has_part(validate_mechanism(object), "flow")) plot_training(object) else plot_slopes(object)
}

# Each domain's slopes in the regression of the first column that has one.
plot_slopes <- function(mechanism) {
  outcome <- sloped_columns(open_part(validate_mechanism(mechanism), "regressions"))
  if (!length(outcome)) cli::cli_abort("This mechanism has no slopes to plot.", call = NULL)
  slopes <- tidy(mechanism, outcome[[1L]], effects = "domains")
  slopes <- slopes[slopes$outcome == slopes$outcome[1L], ]
  slopes$domain <- factor(slopes$domain, rev(unique(slopes$domain)))
  ggplot2::ggplot(slopes, ggplot2::aes(.data$estimate, .data$domain)) +
    ggplot2::geom_vline(xintercept = 0, colour = plot_colours[["minor"]]) +
    ggplot2::geom_pointrange(ggplot2::aes(xmin = .data$conf.low, xmax = .data$conf.high),
      colour = plot_colours[["main"]], size = 0.2
    ) +
    ggplot2::facet_wrap("term", scales = "free_x") +
    ggplot2::labs(
      x = paste("Slope of", slopes$outcome[1L], "(95% interval)"), y = mechanism$domain
    ) +
    plot_theme()
}

#' @rdname cv_transfer
#' @export
plot.cv_transfer <- function(x, ...) draw_plot(x)

#' @rawNamespace S3method(ggplot2::autoplot, cv_transfer)
autoplot.cv_transfer <- function(object, ...) { # nolint: object_name_linter.
  results <- object$results[-1L, ]
  results$method <- factor(results$method, rev(results$method))
  ratios <- object$losses[, -1L, drop = FALSE] / object$losses[, 1L]
  domains <- stats::na.omit(data.frame(method = results$method[col(ratios)], ratio = c(ratios)))
  ggplot2::ggplot(results, ggplot2::aes(.data$ratio, .data$method)) +
    ggplot2::geom_vline(xintercept = 1, colour = plot_colours[["synthetic"]]) +
    ggplot2::geom_point(data = domains, colour = plot_colours[["minor"]], shape = 124L, size = 3) +
    ggplot2::geom_pointrange(ggplot2::aes(xmin = .data$conf.low, xmax = .data$conf.high),
      colour = plot_colours[["real"]]
    ) +
    ggplot2::scale_x_log10() +
    ggplot2::labs(
      x = "Loss over that of transfer (below 1 is better)", y = NULL,
      caption = "A tick for each domain, and their geometric mean with its 95% interval."
    ) +
    plot_theme()
}

plot_training <- function(mechanism, call = caller_env()) {
  kept <- summary(mechanism)$members
  history <- mechanism$history
  if (!nrow(history)) {
    cli::cli_abort(c(
      "This mechanism is linear and needed no training, so it has no curve.",
      i = "Pass {.arg data} to see its components."
    ), call = call)
  }
  long <- function(frame) {
    rows <- factor(rep(1:2, each = nrow(frame)), 1:2, c("training rows", "held-out rows"))
    losses <- data.frame(
      member = frame$member, epoch = frame$epoch, rows, loss = c(frame$loss, frame$held_out_loss)
    )
    losses[!is.na(losses$loss), ]
  }
  curves <- long(history)
  ggplot2::ggplot(curves, ggplot2::aes(.data$epoch, .data$loss, group = .data$member)) +
    ggplot2::geom_line(colour = plot_colours[["minor"]]) +
    ggplot2::geom_point(data = long(kept), colour = plot_colours[["main"]]) +
    ggplot2::facet_wrap("rows") +
    ggplot2::labs(
      x = "Epoch", y = "Loss", caption = "A line for each member, and a dot at the epoch it kept."
    ) +
    plot_theme()
}

plot_components <- function(mechanism, data, call = caller_env()) {
  components <- to_components(mechanism, data)
  domain <- plain_frame(data)[[mechanism$domain]] %||% panel_index(data)[[mechanism$domain]]
  if (is.null(domain)) check_present(mechanism$domain, names(data), call)
  domain <- factor(domain)
  values <- data.frame(
    domain = factor(domain, rev(levels(domain))), value = c(components),
    component = factor(c(col(components)), labels = paste("component", seq_len(ncol(components))))
  )
  ggplot2::ggplot(values, ggplot2::aes(.data$value, .data$domain)) +
    ggplot2::geom_boxplot(colour = plot_colours[["real"]], outlier.size = 0.6) +
    ggplot2::facet_wrap("component", scales = "free_x", ncol = 4L) +
    ggplot2::labs(x = NULL, y = mechanism$domain) +
    plot_theme()
}

#' @rdname estimate_effect.mechanism
#' @export
plot.policy_effect <- function(x, type = c("paths", "effects"), ...) draw_plot(x, type = type)

#' @rawNamespace S3method(ggplot2::autoplot, policy_effect)
autoplot.policy_effect <- function(object, # nolint: object_name_linter.
                                   type = c("paths", "effects"), ...) {
  about <- attr(object, "about")
  points <- as.data.frame(object)[!is.na(object$time), ]
  draw <- if (rlang::arg_match(type) == "paths") plot_policy_paths else plot_policy_effects
  draw(points, about) + plot_theme() + ggplot2::labs(caption = sprintf(
    "%s%% intervals. Before the policy, forecasts are from an earlier, pretended adoption.",
    format(100 * about$level)
  ))
}

plot_policy_effects <- function(points, about) {
  ggplot2::ggplot(points, ggplot2::aes(.data$time, .data$estimate)) +
    ggplot2::geom_hline(yintercept = 0, colour = plot_colours[["minor"]]) +
    ggplot2::geom_vline(xintercept = -0.5, colour = plot_colours[["minor"]], linetype = 2L) +
    ggplot2::geom_pointrange(ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high),
      colour = plot_colours[["main"]], size = 0.3
    ) +
    ggplot2::labs(x = "Periods since adoption", y = paste("Effect on", about$outcome))
}

# With one date of adoption, the axis shows the periods themselves.
plot_policy_paths <- function(points, about) {
  paths <- about$paths
  paths <- paths[!is.na(paths$counterfactual) | !paths$time %in% points$time & paths$time < 0L, ]
  sums <- rowsum(cbind(1, paths$actual) * paths$weight, paths$time)
  actual <- data.frame(time = sort(unique(paths$time)), value = sums[, 2L] / sums[, 1L])
  bounds <- actual$value[match(points$time, actual$time)] -
    points[c("estimate", "conf.high", "conf.low")]
  points[c("value", "low", "high")] <- bounds
  periods <- paths$period[match(actual$time, paths$time)]
  is_dated <- identical(periods[match(paths$time, actual$time)], paths$period)
  marks <- if (is_dated && is.numeric(periods)) periods else actual$time
  breaks <- actual$time[marks %in% pretty(marks)]
  ggplot2::ggplot(points, ggplot2::aes(.data$time, .data$value, group = .data$time < 0L)) +
    ggplot2::geom_vline(xintercept = -0.5, colour = plot_colours[["minor"]], linetype = 2L) +
    ggplot2::geom_ribbon(ggplot2::aes(ymin = .data$low, ymax = .data$high),
      fill = plot_colours[["synthetic"]], alpha = 0.2
    ) +
    ggplot2::geom_point(ggplot2::aes(colour = "without the policy"), size = 1) +
    ggplot2::geom_path(ggplot2::aes(colour = "without the policy")) +
    ggplot2::geom_line(ggplot2::aes(colour = "actual", group = 1L), actual) +
    ggplot2::scale_colour_manual(NULL, values = unname(plot_colours[c("real", "synthetic")])) +
    ggplot2::scale_x_continuous(
      if (is_dated) about$time else "Periods since adoption", breaks,
      labels = as.character(if (is_dated) periods[match(breaks, actual$time)] else breaks)
    ) +
    ggplot2::labs(y = about$outcome)
}
