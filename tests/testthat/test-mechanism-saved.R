panel <- withr::with_seed(1, simulate_panel(rows = 20))
mechanism <- withr::with_seed(2, quick_mechanism(panel, layers = 2, hidden = 3, epochs = 3))
target <- panel[1:4, ]

# The position of every vector in a nested list.
leaf_paths <- function(x, path = integer()) {
  if (!is.list(x)) {
    return(list(path))
  }
  unlist(lapply(seq_along(x), function(i) leaf_paths(x[[i]], c(path, i))), recursive = FALSE)
}

replace_leaf <- function(x, path, change) {
  kept <- attributes(x)
  x <- unclass(x)
  old <- x[[path[1]]]
  x[path[1]] <- list(if (length(path) > 1) replace_leaf(old, path[-1], change) else change(old))
  attributes(x) <- kept
  x
}

damages <- list(
  function(x) x[-1], function(x) c(x, x, 1L), function(x) list(x), function(x) replace(x, 1, NA),
  function(x) if (is.character(x)) paste0(x, "x") else x + 1L, function(x) "text"
)

test_that("mechanisms saved in format 1 keep their components and their columns' types", {
  for (saved in readRDS(test_path("fixtures", "mechanisms-format-1.rds"))) {
    components <- to_components(saved$mechanism, saved$target)
    expect_equal(components, saved$components, tolerance = 1e-9)
    expect_equal(from_components(saved$mechanism, components), saved$target[-1], ignore_attr = TRUE)
    rows <- augment_transfer(saved$target, saved$mechanism, size = 20)
    expect_identical(lapply(rows, class), lapply(saved$rows, class))
    expect_output(print(summary(saved$mechanism)), "Loadings")
  }
  old <- saved$mechanism
  old[c("units", "whole", "counts")] <- list(
    c("dates", "durations in hours", "numbers"), c(TRUE, FALSE, TRUE), c(FALSE, FALSE, TRUE)
  )
  blueprint <- validate_mechanism(old)$blueprint
  expect_identical(unname(sapply(blueprint, function(x) describe_unit(x$template))), old$units)
  expect_identical(unname(blueprint_types(blueprint)), c("numeric", "numeric", "count"))
})

test_that("a mechanism saved in format 2 keeps its slopes, and draws rows for any target", {
  withr::local_seed(4)
  saved <- readRDS(test_path("fixtures", "release-0.2.0.rds"))
  opened <- validate_mechanism(saved$mechanism)
  expect_identical(c(saved$mechanism$format, opened$format), c(2L, 4L))
  shared <- function(x) rapply(lapply(x$outcomes, function(node) node$fits[[1]]$shared), c)
  expect_identical(shared(opened$parts$regressions), shared(saved$mechanism))
  known <- transform(saved$target[1:6, ], lgaspcar = replace(lgaspcar, 2, NA))
  at <- saved$target$year[7]
  rows <- augment_transfer(known, saved$mechanism, at = at, na_action = "available")
  expect_equal(mean(rows$lgaspcar), saved$forecast[[1]], tolerance = 0.05)
})

test_that("a mechanism is plain data, and survives binary and text files", {
  types <- sapply(leaf_paths(mechanism), function(path) typeof(unclass(mechanism)[[path]]))
  expect_true(all(types %in% c("NULL", "logical", "integer", "double", "character")))
  rows <- withr::with_seed(3, augment_transfer(target, mechanism))
  for (ascii in c(FALSE, TRUE)) {
    copy <- unserialize(serialize(mechanism, NULL, ascii = ascii))
    expect_equal(withr::with_seed(3, augment_transfer(target, copy)), rows)
  }
})

test_that("a saved mechanism gives the same rows in a new process", {
  skip_on_cran()
  home <- find.package("causalaug")
  skip_if_not(dir.exists(file.path(home, "Meta")), "the package is not installed")
  file <- withr::local_tempfile()
  saveRDS(list(target, mechanism), file)
  script <- withr::local_tempfile(lines = c(
    sprintf(".libPaths(%s)", deparse1(c(dirname(home), .libPaths()))),
    sprintf("file <- %s", deparse1(file)), "set.seed(3)",
    "saveRDS(do.call(causalaug::augment_transfer, readRDS(file)), file)"
  ))
  withr::local_envvar(R_TESTS = "")
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), shQuote(script)), 0L)
  expect_identical(readRDS(file), withr::with_seed(3, augment_transfer(target, mechanism)))
})

test_that("a mechanism whose parts do not fit together is refused", {
  optional <- c("checkpoints", "support", "unused", "within", "chains", "sources", "lags", "graph")
  paths <- c(as.list(names(mechanism)), unlist(recursive = FALSE, Map(
    function(kind, part) lapply(names(part), function(field) c("parts", kind, field)),
    names(mechanism$parts), mechanism$parts
  )))
  for (path in Filter(function(path) !any(path %in% optional), paths)) {
    for (value in list(NULL, list(list()))) {
      edited <- replace_leaf(mechanism, path, function(x) value)
      expect_error(augment_transfer(target, edited), "edited or is corrupt", info = toString(path))
    }
  }
  edited <- replace_leaf(mechanism, c("parts", "flow", "scale"), function(x) x[-1])
  expect_error(to_components(edited, target), "edited or is corrupt")
  expect_error(from_components(edited, diag(3)), "edited or is corrupt")
  expect_error(check_mechanism(edited, target), "edited or is corrupt")
  expect_error(print(edited), "edited or is corrupt")
  expect_error(print(structure(list(), class = "mechanism")), "edited or is corrupt")
  expect_error(print(replace(mechanism, "format", 5L)), "newer causalaug")
})

test_that("the C routines check their arguments themselves", {
  rows <- new_panel(as.matrix(panel[-1]), rep(1, 180), rep(1:9, each = 20))
  few <- new_panel(rows$values[1:4, ], rep(1, 4), rep(1L, 4))
  flow <- member_flow(open_part(mechanism, "flow"), mechanism$parts$flow$members[[1]], 1L, TRUE)
  settings <- training_settings("likelihood", "affine", list(
    epochs = 1, ensemble = 1, classifier_hidden = 1
  ))
  settings[c("method", "flow", "layers", "hidden")] <- NULL
  settings$shape <- flow$shape
  calls <- list(
    list(C_to_components, list(flow, few$values, TRUE, 1L)),
    list(C_from_components, list(flow, few$values, 1L)),
    list(C_recombine, list(list(flow), few, few$values, 70L, rep(c(-9, 9), 3), FALSE, 1L)),
    list(C_unmix, list(rows, diag(3))),
    list(C_fit_chains, list(rows, c(diag(3)), 1L)),
    list(C_train_flows, list(rows, settings, diag(3), identity)),
    list(C_flow_objective, list(rows, settings[c("shape", "classifier_hidden")], NULL))
  )
  for (call in calls) {
    fails <- function(arguments) {
      inherits(try(do.call(.Call, c(call[1], arguments)), silent = TRUE), "try-error")
    }
    expect_false(fails(call[[2]]))
    paths <- leaf_paths(call[[2]])
    text <- sapply(paths, function(path) fails(replace_leaf(call[[2]], path, damages[[6]])))
    expect_true(all(text))
    # Some of these leave valid arguments. None may crash.
    for (damage in damages[1:5]) {
      for (path in paths) fails(replace_leaf(call[[2]], path, damage))
    }
  }
})

test_that("a damaged chain of adapted regressions never crashes the causal model's routines", {
  withr::local_seed(5)
  data <- transform(blank_panel(6, 20), kind = sample(letters[1:3], 120, TRUE), square = x^2)
  learned <- learn_panel(transform(data, y = sin(3 * x) + rnorm(120) / 9))
  learned <- open_part(learned, "regressions")
  learned$coded <- column_codings(learned)
  table <- list(values = learned$sources$values[1:20, ], blueprint = learned$blueprint)
  known <- c(table, list(times = 0:19 + 0, weights = rep(1, 20)))
  model <- chain_model(learned$chains[[1]], known, c(1, 2), table, learned)
  draw <- function(model) try(.Call(C_simulate, model, 5L, NULL, 1L, identity), silent = TRUE)
  expect_length(draw(model), 5)
  paths <- Filter(function(path) length(path) < 6, leaf_paths(model))
  refused <- sapply(damages, function(damage) {
    results <- lapply(paths, function(path) draw(replace_leaf(model, path, damage)))
    mean(sapply(results, inherits, "try-error"))
  })
  expect_gt(refused[6], 0.7)
})
