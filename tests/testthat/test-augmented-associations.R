test_that("associations are Pearson's correlation, the correlation ratio and Cramer's V", {
  data <- transform(mtcars[c("mpg", "wt", "cyl", "gear")], cyl = factor(cyl), gear = factor(gear))
  found <- associations(data, c(FALSE, FALSE, TRUE, TRUE), rep(1, 32))
  counts <- table(data$cyl, data$gear)
  expect_equal(found[1, 2], cor(data$mpg, data$wt))
  expect_equal(found[1, 3]^2, summary(lm(mpg ~ cyl, data))$r.squared)
  expect_equal(found[3, 4]^2, summary(counts)$statistic / (32 * 2))
})

test_that("a summary shows the association that the graph removed", {
  rows <- withr::with_seed(
    1, augment_graph(mtcars[c("mpg", "wt", "hp")], mpg ~ wt + hp, certain = TRUE)
  )
  first <- summary(rows)$associations[1, ]
  expect_identical(c(first$first, first$second), c("wt", "hp"))
  expect_equal(c(first$real, first$synthetic), c(cor(mtcars$wt, mtcars$hp), 0), tolerance = 0.15)
  expect_output(print(summary(rows)), "differ most.*wt +hp +0.66")
})

test_that("a column that is missing by design counts only where it applies", {
  data <- mtcars[c("mpg", "wt", "hp", "disp")]
  data$wt[1:9] <- NA
  data$disp[5:14] <- NA
  found <- pairwise_associations(data, logical(4), rep(1, 32))
  expect_equal(found, cor(data, use = "pairwise"), ignore_attr = TRUE)
})
