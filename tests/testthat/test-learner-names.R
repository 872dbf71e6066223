test_that("a column's name is never run as code", {
  for (package in c("mgcv", "fixest", "nlme", "plm", "MASS")) skip_if_not_installed(package)
  withr::local_seed(1)
  calls <- 0
  hit <- function() calls <<- calls + 1
  data <- data.frame(
    `hit()` = rnorm(40), z = rnorm(40), y = rnorm(40), g = gl(4, 10), check.names = FALSE
  )
  rows <- augment_graph(data, y ~ ., size = 50)
  refused <- function(...) expect_error(fit_augmented(...), class = "causalaug_unsafe_name")
  wrapper <- function(formula, data, weights) mgcv::gam(formula, data = data, weights = weights)
  for (learner in c(mgcv::gam, mgcv::bam, MASS::rlm, wrapper)) refused(rows, learner, y ~ .)
  refused(rows, mgcv::gam, `hit()` ~ z)
  refused(rows, mgcv::gam, y ~ s(z, by = `hit()`))
  refused(rows, fixest::feols, y ~ z | g[`hit()`])
  refused(rows, fixest::feols, y ~ z, offset = ~`hit()`)
  refused(rows, plm::plm, y ~ `hit()`, index = "g")
  refused(data, nlme::gls, y ~ .)
  expect_length(coef(fit_augmented(rows, lm, y ~ . - g)), 3)
  expect_length(coef(fit_augmented(rows, mgcv::gam, y ~ z)), 2)
  expect_equal(calls, 0)
})

test_that("a name that could call nothing is left to the learner", {
  could <- function(names) vapply(names, could_run, NA, globalenv(), USE.NAMES = FALSE)
  expect_true(all(could(c("log(x)", "(print)(1)", "a`+b+`c", "tools::f()", "a %in% b"))))
  expect_false(any(could(c("Income (USD)", "home value", "% poor", "wage-rate", "mother's age"))))
})
