test_that("random frames and graphs give positive weights, the same types and no NA", {
  withr::local_seed(1)
  for (round in 1:120) {
    data <- random_mixed_frame(sample(c(5, 6, 12, 40, 1500), 1), sample(6, 1))
    graph <- random_mixed_graph(names(data))
    method <- if (nrow(data) < 50 && round %% 3 == 0) "tree" else "sample"
    given <- if (round %% 4 == 0) cbind(data, w = rexp(nrow(data))) else data
    rows <- suppressWarnings(classes = "causalaug_pruned", augment_graph(
      given, graph, method,
      size = 300, weights = if (round %% 4 == 0) "w"
    ))
    expect_identical(real_rows(rows)[names(data)], data)
    within_support <- Map(function(made, real) {
      if (is.double(real)) all(made >= min(real) & made <= max(real)) else all(made <= max(real))
    }, Filter(is.numeric, as.list(rows)[names(data)]), Filter(is.numeric, data))
    expect_true(all(rows$.weight > 0, !is.na(rows), unlist(within_support)))
    expect_equal(sum(rows$.weight), nrow(data))
  }
})

test_that("missing values anywhere leave no NA in the result", {
  withr::local_seed(2)
  for (round in 1:40) {
    data <- random_mixed_frame(30, 4)
    for (j in 1:4) data[sample(2:30, sample(0:25, 1)), j] <- NA
    rows <- augment_graph(data, random_mixed_graph(names(data)), size = 50, na_action = "available")
    expect_false(anyNA(rows))
    expect_equal(sum(rows$.weight), sum(rowSums(!is.na(data)) > 0))
  }
})
