objective_at <- function(flow, d, glow) {
  panel <- new_panel(matrix(rnorm(13 * d, sd = 3), 13), runif(13, 0.5, 2), rep(1:3, c(4, 6, 3)))
  settings <- list(classifier_hidden = 2L, shape = list(
    columns = d, layers = 2L, hidden = 3L, map = core$map[[flow]], glow = glow
  ))
  structure(
    function(parameters) .Call(C_flow_objective, panel, settings, parameters),
    panel = panel, shape = settings$shape
  )
}

central_differences <- function(f, x, step = 1e-6) {
  sapply(seq_along(x), function(i) {
    (f(replace(x, i, x[i] + step)) - f(replace(x, i, x[i] - step))) / (2 * step)
  })
}

for (flow in names(core$map)) {
  test_that(sprintf("every gradient of the %s flow agrees with finite differences", flow), {
    withr::local_seed(1)
    cases <- expand.grid(width = vector_widths(), d = c(2L, 5L, 9L), glow = c(FALSE, TRUE))
    for (case in split(cases, seq_len(nrow(cases)))) {
      objective <- objective_at(flow, case$d, case$glow)
      start <- objective(NULL)$parameters
      at <- start + rnorm(length(start), sd = 0.2)
      with_vector_width(case$width, {
        expected <- central_differences(function(x) objective(x)$loss, at)
        expect_lt(max(abs(objective(at)$gradient - expected) / (1 + abs(expected))), 1e-6)
      })
    }
  })

  test_that(sprintf("a trained %s flow inverts exactly, far from the data too", flow), {
    withr::local_seed(2)
    data <- simulate_panel(rows = 60, mix = mix_with_curve)
    for (method in c("likelihood", "contrastive")) {
      mechanism <- quick_mechanism(data, method, flow, epochs = 60, ensemble = 1)
      errors <- outer(vector_widths(), c(1, 30, 1e4), Vectorize(function(width, reach) {
        rows <- data[-1] * reach
        with_vector_width(width, {
          max(abs(from_components(mechanism, to_components(mechanism, rows)) - rows)) / reach
        })
      }))
      expect_lt(max(errors), 1e-8)
    }
  })
}

for (flow in names(core$map)) {
  test_that(sprintf("the %s flow's log-determinant is that of its Jacobian", flow), {
    withr::local_seed(3)
    data <- simulate_panel(mix = mix_with_curve)
    data$a <- 7 * data$a
    mechanism <- quick_mechanism(data, flow = flow, epochs = 50, ensemble = 1)
    for (row in list(unlist(data[1, -1]), 20 * unlist(data[2, -1]))) {
      jacobian <- central_differences(function(x) to_components(mechanism, rbind(x)), row, 1e-4)
      log_det <- attr(to_components(mechanism, rbind(row), log_det = TRUE), "log_det")
      expect_equal(log_det, log(abs(det(jacobian))), tolerance = 1e-6)
    }
  })

  test_that(sprintf("the %s flow fits a curve that a linear map cannot", flow), {
    withr::local_seed(4)
    data <- simulate_panel(domains = 10, rows = 100, d = 2, mix = mix_with_curve)
    truth <- attr(data, "components")
    curved <- quick_mechanism(data, flow = flow, ensemble = 1)
    expect_gt(min(recovery(to_components(curved, data), truth)), 0.97)
    linear <- quick_mechanism(data, layers = 0, ensemble = 1)
    expect_lt(min(recovery(to_components(linear, data), truth)), 0.8)
  })
}

test_that("the inverse holds for any parameters of a curved map", {
  withr::local_seed(5)
  for (map in 1:2) {
    shape <- list(columns = 2L, layers = 1L, hidden = 1L, map = map, glow = TRUE)
    for (i in 1:40) {
      outputs <- rnorm(2 * c(10, 5)[map], sd = 5)
      flow <- list(
        shape = shape, parameters = c(numeric(8), 0, 1, outputs), centre = c(0, 0),
        scale = c(1, 1), prior = NULL
      )
      rows <- matrix(rnorm(200, sd = 4), 100)
      components <- .Call(C_to_components, flow, rows, FALSE, 1L)
      expect_lt(max(abs(unlist(.Call(C_from_components, flow, components, 1L)) - rows)), 1e-9)
    }
  }
})

test_that("one coupling computes the maps of definitions D.8 and D.9", {
  x <- c(-3, -0.4, 0, 1.7)
  couple <- function(map, raw) {
    flow <- list(
      shape = list(columns = 2L, layers = 1L, hidden = 1L, map = map, glow = TRUE),
      parameters = c(numeric(10), rbind(0, raw)), centre = c(0, 0), scale = c(1, 1), prior = NULL
    )
    .Call(C_to_components, flow, cbind(1, x), FALSE, 1L)[, 2]
  }
  squeeze <- function(raw, bound) raw / (1 + abs(raw) / bound)
  raw <- c(0.3, -1, 0.5, 2, 0.7, -0.2, 1.1, -0.6, 0.1, 0.9)
  expect_equal(couple(0L, raw[1:2]), 0.3 + x * exp(squeeze(-1, 2)))

  p <- squeeze(raw[-1], 1.5)
  sigmoids <- sapply(x, function(z) plogis((z - p[7:9] - c(-0.5, 0, 0.5)) * exp(p[4:6])))
  expect_equal(couple(1L, raw), 0.3 + qlogis(colSums(proportions(exp(p[1:3])) * sigmoids)))

  cubic <- function(u) drop(outer(u, 0:3, `^`) %*% p[1:4])
  slope <- function(z) 0.28^2 + (0.96 + (1 - (z / 4)^2) * cubic(z / 4))^2
  expect_equal(couple(2L, raw[1:5]), 0.3 + sapply(x, function(z) integrate(slope, 0, z)$value))
})

test_that("the likelihood is that of normal components fitted to each domain", {
  withr::local_seed(6)
  objective <- objective_at("affine", 3L, FALSE)
  panel <- attr(objective, "panel")
  # The starting network is linear, so a regression gives its Jacobian.
  start <- objective(NULL)
  flow <- list(
    shape = attr(objective, "shape"), parameters = start$parameters[1:77], centre = numeric(3),
    scale = rep(1, 3), prior = NULL
  )
  s <- .Call(C_to_components, flow, panel$values, FALSE, 1L)
  log_det <- log(abs(det(qr.solve(panel$values, s))))
  losses <- sapply(split(1:13, panel_domains(panel)), function(i) {
    variances <- diag(cov.wt(s[i, ], panel$weights[i], method = "ML")$cov) + 0.02 / length(i)
    sum(panel$weights[i]) * (sum(log(variances)) / 2 - log_det)
  })
  expect_equal(start$loss, sum(losses) / sum(panel$weights))
})
