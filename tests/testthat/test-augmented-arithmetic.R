real <- gss[1:40, ]
rows <- withr::with_seed(1, augment_graph(real, gss_graph, size = 60))
columns <- c("occ", "income", "educ")
plain <- as.data.frame(rows)[columns]

expect_weight_refused <- function(code) {
  testthat::expect_error(code, class = "causalaug_weight_as_variable")
}

test_that("arithmetic on selected columns passes the weight by", {
  uses <- list(
    rowMeans, rowSums, colMeans, as.matrix, cor, var, scale, dist, t, max, range, sum, unlist,
    function(x) prcomp(x)$sdev, function(x) apply(x, 1, min),
    function(x) rowSums(x > 0), function(x) rowSums(!is.na(x)), function(x) x[x < 20],
    function(x) rowSums(2 * x - x), function(x) rowMeans(log(x + 1, 2)), function(x) min(-x)
  )
  for (use in uses) expect_equal(use(rows[columns]), use(plain), ignore_attr = "call")
  expect_equal(colSums(rows[".weight"]), c(.weight = 40))
})

test_that("changed columns keep their weights", {
  changed <- list(round(rows), rows * 2, rows, rows, rows, rows, rows)
  changed[[3]][] <- lapply(rows, sqrt)
  changed[[4]][sapply(rows, is.numeric)] <- lapply(rows, `+`, 1)
  changed[[5]][columns] <- scale(rows[columns])
  changed[[6]][rows < 1] <- 0
  changed[[7]][columns] <- rows[columns] / 2
  for (x in changed) expect_identical(real_row_index(x), real_row_index(rows))
  expect_equal(changed[[3]]$occ, sqrt(rows$occ))
  expect_equal(changed[[5]]$educ, c(scale(rows$educ)))
  rows$g <- factor("a", c("a", "b"))
  expect_identical(levels(droplevels(rows)$g), "a")
  expect_identical(droplevels(rows)$.weight, rows$.weight)
  rows[".weight"] <- 1
  expect_equal(sum(rows$.weight), 100)
})

test_that("a matrix of predictors that would hold the weight is refused", {
  expect_weight_refused(data.matrix(rows[columns]))
  expect_weight_refused(Reduce(`+`, rows[columns]))
  expect_weight_refused(lm(occ ~ ., rows[columns], weights = .weight))
  expect_weight_refused(model.matrix(~., rows[columns]))
  expect_named(coef(lm(occ ~ . - .weight, rows[columns], weights = .weight))[-1], columns[-1])
  expect_equal(sum(xtabs(.weight ~ occ, rows["occ"])), 40)
  expect_named(model.frame(~.weight, rows["occ"]), ".weight")
  rows$both <- cbind(1, rows$occ)
  expect_true(".weight" %in% names(read.csv(text = capture.output(write.csv(rows)))))
  expect_false(anyNA(read.csv(text = capture.output(write.csv(rows)))))
})

test_that("other packages get the columns that they ask for", {
  expect_named(lapply(list(rows), `[`, "occ")[[1]], c("occ", ".weight"))
  picked <- eval(quote(rows[c("occ", "educ")]), list(rows = rows), asNamespace("utils"))
  expect_named(picked, c("occ", "educ"))
  expect_error(fit_augmented(picked, lm, occ ~ educ), "lost their")
  skip_if_not_installed("ranger")
  forest <- function(...) ranger::ranger(..., num.trees = 1, num.threads = 1)
  expect_equal(forest(occ ~ educ + income, rows)$num.independent.variables, 2)
  expect_weight_refused(forest(occ ~ ., rows))
  expect_weight_refused(forest(x = rows[columns], y = rows$siblings))
})

test_that("across() sees the weight only when it is named", {
  skip_if_not_installed("dplyr")
  selected <- dplyr::select(rows, dplyr::all_of(columns))
  means <- dplyr::mutate(selected, mean = rowMeans(dplyr::across(dplyr::everything())))
  expect_equal(means$mean, unname(rowMeans(plain)))
  expect_named(means, c(columns, ".weight", "mean"))
  doubled <- dplyr::mutate(rows, dplyr::across(dplyr::everything(), function(x) 2 * x))
  expect_identical(real_row_index(doubled), real_row_index(rows))
  expect_equal(dplyr::mutate(rows, w = 2 * .weight)$w, 2 * rows$.weight)
})

test_that("converted rows are never taken to need no calibration", {
  tree <- augment_graph(real, gss_graph, method = "tree")
  conversions <- list(
    as.data.frame, data.frame, function(x) merge(x, data.frame(educ = 0:20, z = 1)),
    function(x) read.csv(text = capture.output(write.csv(x))), function(x) list2DF(as.list(x))
  )
  if (rlang::is_installed("tibble")) conversions <- c(conversions, tibble::as_tibble)
  if (rlang::is_installed("data.table")) conversions <- c(conversions, data.table::as.data.table)
  for (convert in conversions) {
    for (x in list(rows, tree, set_lambda(rows, 1))) {
      expect_type(find_calibration(convert(x)), "list")
    }
  }
  expect_null(find_calibration(clone_rows(real, 3)))
  expect_null(find_calibration(real))
  expect_null(find_calibration(cbind(real, .weight = c(0.1, 0.5))))
})
