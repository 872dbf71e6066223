effect_verdict <- function(graph, treatment = "t", outcome = "y", ...) {
  verdict(estimate_effect(noise_model(graph), treatment, outcome, ...))
}

test_that("an arrow of a MAG or a PAG may be confounded unless it is visible", {
  withr::local_seed(1)
  expect_identical(effect_verdict("mag { t -> y }"), "not identified")
  expect_error(simulate(noise_model("mag { t -> y }"), do = list(t = 1)), "also join t -> y")
  expect_identical(effect_verdict("mag { z -> t; t -> y }"), "estimated")
  expect_identical(effect_verdict("mag { z -> t; t -> y; z -> y }"), "not identified")
  expect_identical(effect_verdict("mag { z -> v; v <-> t; v -> y; t -> y }"), "estimated")
  expect_identical(effect_verdict("mag { t -> y }", "y", "t"), "estimated")
  tetrad <- "Graph Nodes:\nz;t;y\n\nGraph Edges:\n1. z --> t\n2. t --> y pd %s"
  expect_identical(effect_verdict(sprintf(tetrad, "pl")), "not identified")
  expect_identical(effect_verdict(sprintf(tetrad, "nl")), "estimated")
  # The total is identified, but a hidden cause may join the mediator and the outcome.
  mediated <- "mag { z -> t; t -> m; t -> y; m -> y }"
  expect_identical(effect_verdict(mediated), "estimated")
  expect_identical(effect_verdict(mediated, mediator = "m"), "not identified")
  hidden <- as_admg("mag { z -> t; t -> m; m -> y }", latent = "m")
  expect_identical(effect_verdict(hidden), "not identified")
})

test_that("selection is refused by name", {
  expect_error(as_admg("dag { a -> y; a -> s; s [selected] }"), "selected on `s`.*selection")
})

test_that("a PAG's arrowheads allow an adjustment", {
  withr::local_seed(2)
  v <- rnorm(2000)
  w <- rnorm(2000)
  data <- data.frame(v, w, t = v / 2 + w + rnorm(2000))
  data$y <- data$t + 2 * v + rnorm(2000)
  graph <- suppressMessages(as_admg(edges_of("v o-> t", "w o-> t", "t -> y", "v -> y")))
  expect_near(point_effect(data, graph), 1, 0.06)
})

test_that("a PAG saved in format 2 is still known for one", {
  withr::local_seed(3)
  saved <- readRDS(test_path("fixtures", "graph-format-2.rds"))
  expect_identical(saved$format, 2L)
  edges <- edges_of("a -> t", "b -> t", "t -> m", "t -> y", "m -> y")
  expect_identical(as.data.frame(as_admg(saved)), edges)
  expect_identical(effect_verdict(saved, "m"), "not identified")
})

test_that("a MAG's effects are given exactly where dagitty finds an adjustment", {
  skip_if_not_installed("dagitty")
  withr::local_seed(4)
  found <- NULL
  for (k in 1:25) {
    mag <- dagitty::toMAG(admg_to_dagitty(random_network(6, 3, 0.35)$graph))
    model <- noise_model(mag)
    for (treatment in setdiff(dagitty::ancestors(mag, "f"), "f")) {
      found <- rbind(found, c(
        length(dagitty::adjustmentSets(mag, treatment, "f")) > 0L,
        verdict(estimate_effect(model, treatment, "f")) == "estimated"
      ))
    }
  }
  expect_identical(found[, 1L], found[, 2L])
  expect_gt(min(table(found[, 1L])), 10)
})

test_that("a PAG's effects are given exactly where pcalg finds an adjustment", {
  skip_if_not_installed("pcalg")
  withr::local_seed(5)
  found <- NULL
  for (k in 1:25) {
    arrows <- random_network(6, 2, 0.35)$arrows
    covariance <- crossprod(solve(diag(8) - arrows * runif(64, 0.4, 0.9)))[-(1:2), -(1:2)]
    oracle <- list(C = cov2cor(covariance), n = 1e12)
    pag <- pcalg::fci(oracle, pcalg::gaussCItest, 0.5, labels = letters[1:6])
    model <- noise_model(pag)
    for (x in 1:5) {
      if (!6L %in% pcalg::possDe(pag@amat, x, type = "pag")) next
      found <- rbind(found, c(
        length(pcalg::adjustment(pag@amat, "pag", x, 6L, "canonical")) > 0L,
        verdict(estimate_effect(model, letters[[x]], "f")) == "estimated"
      ))
    }
  }
  expect_identical(found[, 1L], found[, 2L])
  expect_gt(min(table(found[, 1L])), 5)
})
