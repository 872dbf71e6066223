skip_if_not_installed("ggplot2")
withr::local_pdf(NULL)

test_that("a graph is drawn with causes above effects, and edges clear of other nodes", {
  graph <- as_admg(list(b ~ a, c ~ a + b, a ~ ~c))
  picture <- expect_invisible(plot(graph))
  expect_equal(picture$data$name[order(-picture$data$y)], c("a", "b", "c"))
  directed <- ggplot2::layer_data(picture, 1)
  bidirected <- ggplot2::layer_data(picture, 2)
  expect_equal(c(max(directed$group), max(bidirected$group)), c(3, 1))
  middle <- picture$data[picture$data$name == "b", ]
  for (path in list(directed, bidirected)) {
    level <- abs(path$y - middle$y) < middle$half_height
    expect_gt(min(abs(path$x[level] - middle$x)), middle$half_width)
  }
  expect_equal(plot(as_admg(a ~ 1))$data$name, "a")
})

test_that("augmented rows are drawn by weight, whatever their columns' types", {
  real <- learner_rows(40)
  real$text <- as.character(real$g)
  real$flag <- real$x > 0
  real$day <- as.Date("2020-01-01") + 1:40
  real$constant <- 1
  real$w <- 1:40
  rows <- augment_by_noise(real, weights = "w")
  expect_no_warning(shares <- plot(rows)$data)
  expect_equal(range(tapply(shares$share, shares[c("column", "kind")], sum)), c(1, 1))
  expect_equal(
    shares$share[shares$column == "g" & shares$kind == "real"],
    unname(c(prop.table(tapply(real$w, real$g, sum))))
  )
  expect_no_warning(points <- plot(rows, c("y", "x", "text"), type = "scatter")$data)
  expect_equal(points$x[points$kind == "real" & points$column == "x"], real$x)
  expect_error(plot(rows, "yy"), "nearest name")
  expect_error(plot(rows, "y", type = "scatter"), "needs two")
})

test_that("a cross-validation is drawn with two standard errors on either side", {
  cv <- cv_augmented(learner_rows(40), augment_by_noise, lm, y ~ x, lambda = 1:2 / 4, folds = 2)
  drawn <- ggplot2::layer_data(plot(cv), 2)
  expect_equal(drawn$xmax, with(cv$results, difference + 2 * std.error))
  expect_equal(drawn$colour == plot_colours[["real"]], cv$results$augment == "none")
  expect_equal(drawn$shape == 19L, cv$results$chosen)
})

test_that("a mechanism is drawn by its losses, or by its components in each domain", {
  withr::local_seed(1)
  panel <- simulate_panel()
  mechanism <- quick_mechanism(panel, epochs = 3)
  curves <- plot(mechanism)$data
  expect_equal(curves$loss, c(stats::na.omit(mechanism$history$loss)))
  values <- plot(mechanism, panel)$data
  drawn <- values$value[values$domain == "site2" & values$component == "component 3"]
  expect_equal(drawn, to_components(mechanism, panel[panel$site == "site2", ])[, 3])
  expect_error(plot(mechanism, panel[-1]), "no column `site`")
})
