test_that("real rows come first and share 1 - lambda of n", {
  rows <- augment_graph(gss[1:50, ], gss_graph, size = 200, lambda = 0.2)
  expect_identical(rows$.weight, c(rep(0.8, 50), rep(0.05, 200)))
  expect_identical(as.data.frame(rows)[1:50, names(gss)], gss[1:50, ])
})

test_that("a lambda of 0 or 1 leaves out the rows without weight", {
  expect_equal(nrow(augment_graph(gss[1:50, ], gss_graph, size = 200, lambda = 0)), 50)
  rows <- augment_graph(gss[1:50, ], gss_graph, size = 200, lambda = 1)
  expect_equal(rows$.weight, rep(0.25, 200))
  expect_error(set_lambda(rows, 0.5), "only one kind")
})

test_that("reweighting equals augmenting at the other lambda", {
  for (method in c("sample", "tree")) {
    rows <- function(lambda) {
      withr::with_seed(1, augment_graph(gss[1:50, ], gss_graph, method, 99, lambda, 0.5, 1e-4))
    }
    both <- suppressWarnings(lapply(c(0.5, 0.9), rows), classes = "causalaug_pruned")
    expect_equal(set_lambda(both[[1]], 0.9), both[[2]])
  }
})

test_that("print() and summary() describe the rows and warn off standard errors", {
  rows <- augment_graph(gss[1:50, ], gss_graph, size = 1200)
  for (shown in list(rows, summary(rows))) {
    expect_output(print(shown), "50 real rows and 1,200 synthetic rows")
    expect_output(print(shown), "father_occ +count +observed values")
    expect_output(print(shown), "Synthetic rows are not observations")
  }
  expect_equal(summary(rows)$columns$real_mean, unname(colMeans(gss[1:50, ])))
})

test_that("changed rows are no longer described as augmented", {
  rows <- augment_graph(gss[1:50, ], gss_graph, size = 20)
  expect_null(augmentation_info(rows[70:1, ]))
  expect_null(augmentation_info(rbind(rows, rows)))
  expect_s3_class(summary(rbind(rows, rows)), "table")
})
