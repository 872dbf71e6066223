# Fitting, resampling, cross-validation, the bootstrap, the recipe step and the plots, each beside
# the least that a user could write instead.

draw_chain <- function(n) {
  a <- stats::rnorm(n)
  b <- stats::rnorm(n)
  m <- a + tanh(b) + stats::rnorm(n)
  data.frame(a, b, m, y = m - a + stats::rnorm(n))
}

chain_graph <- causalaug::as_admg(list(m ~ a + b, y ~ a + m))
augment_chain <- function(train) causalaug::augment_graph(train, chain_graph, threads = 1L)
fit_chain <- function(rows) causalaug::fit_augmented(rows, stats::lm, y ~ a + b + m)

# Each takes real rows, and gives the two calls to time.
model_jobs <- list(
  list(work = "fit_augmented() with lm", baseline = "lm with weights", calls = function(data) {
    rows <- augment_chain(data)
    list(
      ours = function() fit_chain(rows),
      peer = function() stats::lm(y ~ a + b + m, rows, weights = rows$.weight)
    )
  }),
  list(work = "resample_augmented()", baseline = "rows by sample()", calls = function(data) {
    rows <- augment_chain(data)
    list(
      ours = function() causalaug::resample_augmented(rows),
      peer = function() rows[sample.int(nrow(rows), replace = TRUE, prob = rows$.weight), ]
    )
  }),
  list(work = "cv_augmented() with lm", baseline = "a loop of its fits", calls = function(data) {
    list(
      ours = function() causalaug::cv_augmented(data, augment_chain, stats::lm, y ~ a + b + m),
      peer = function() {
        for (test in split(sample.int(nrow(data)), rep_len(1:10, nrow(data)))) {
          train <- data[-test, ]
          held_out <- data[test, ]
          stats::predict(fit_chain(train), held_out)
          stats::predict(fit_chain(augment_chain(train)), held_out)
        }
        fit_chain(augment_chain(data))
      }
    )
  }),
  list(work = "boot_augmented() of 20", baseline = "a loop of its fits", calls = function(data) {
    list(
      ours = function() causalaug::boot_augmented(data, augment_chain, fit_chain, times = 20L),
      peer = function() {
        for (i in 0:20) {
          rows <- if (i) data[sample.int(nrow(data), replace = TRUE), ] else data
          stats::coef(fit_chain(augment_chain(rows)))
        }
      }
    )
  }),
  list(work = "step_augment() and prep()", baseline = "an empty recipe", calls = function(data) {
    data$w <- hardhat::importance_weights(rep(1, nrow(data)))
    recipe <- recipes::recipe(y ~ ., data)
    list(
      ours = function() recipes::prep(causalaug::step_augment(recipe, augment_chain)),
      peer = function() list(recipes::prep(recipe), augment_chain(data[1:4]))
    )
  }),
  list(work = "plot of augmented rows", baseline = "ggplot2 histograms", calls = function(data) {
    rows <- augment_chain(data)
    list(
      ours = function() ggplot2::ggplot_build(ggplot2::autoplot(rows)),
      peer = function() {
        long <- utils::stack(as.list(rows)[1:4])
        long <- cbind(long, w = rows$.weight, real = seq_len(nrow(rows)) <= 30)
        mapping <- ggplot2::aes(!!!rlang::syms(c(x = "values", weight = "w", fill = "real")))
        ggplot2::ggplot_build(
          ggplot2::ggplot(long, mapping) +
            ggplot2::geom_histogram(bins = 12L) +
            ggplot2::facet_wrap("ind", scales = "free")
        )
      }
    )
  })
)

# Calls that do not depend on the data.
setup_case <- function(work, ours) {
  list(work = work, size = "small", baseline = "none", make = function() list(ours = ours))
}

speed_cases <- function() {
  sizes <- c(small = 30L, usual = 300L, tenfold = 3000L)
  sized <- lapply(model_jobs, function(job) {
    unname(Map(function(size, n) {
      list(
        work = sprintf("%s, %d real rows", job$work, n), size = size, baseline = job$baseline,
        make = function() job$calls(draw_chain(n))
      )
    }, names(sizes), sizes))
  })
  c(unlist(sized, recursive = FALSE), list(
    setup_case("register_learner()", function() causalaug::register_learner(stats::loess)),
    setup_case("augment_lambda()", causalaug::augment_lambda)
  ))
}
