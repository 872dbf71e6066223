# Mechanism transfer beside lean PyTorch, a mixed model, and its own inverse. The environment
# variable CAUSALAUG_PYTHON names a Python with PyTorch; without it those cases have no peer.

draw_sources <- function(d, domains, rows, curve = 0.5) {
  domain <- rep(seq_len(domains), each = rows)
  scales <- matrix(stats::runif(domains * d, 0.3, 1.3), domains)
  x <- scales[domain, ] * stats::rnorm(length(domain) * d)
  x[, d] <- x[, d] + curve * x[, 1L]^2
  data.frame(domain, x %*% (diag(d) + matrix(stats::rnorm(d * d, sd = 0.3 / sqrt(d)), d)))
}

# PyTorch's time is linear in the epochs, so it runs only a few and is scaled up.
torch_seconds <- function(work, flow, shape, epochs = 1L) {
  python <- Sys.getenv("CAUSALAUG_PYTHON")
  if (nzchar(python)) {
    run <- min(epochs, ceiling(3000 / (shape[["domains"]] * shape[["rows"]])))
    arguments <- c(bench_file("speed", "transfer-torch.py"), work, flow, as.integer(c(shape, run)))
    as.numeric(system2(python, arguments, stdout = TRUE)) * epochs / run
  }
}

network_shape <- function(d, domains, rows, layers, hidden, batch) {
  c(d = d, domains = domains, rows = rows, layers = layers, hidden = hidden, batch = batch)
}

learn_shape <- function(data, shape, ...) {
  learn_mechanism(data, "domain", ...,
    layers = shape[["layers"]], hidden = shape[["hidden"]], ensemble = 1L, threads = 1L
  )
}

training_case <- function(size, method, flow, shape, epochs, width = 64L) {
  list(
    work = sprintf(
      "learn_mechanism(), %s, %s: %d epochs, d %d, %d domains of %d rows, %d layers of %d units%s",
      method, flow, epochs, shape[["d"]], shape[["domains"]], shape[["rows"]], shape[["layers"]],
      shape[["hidden"]], if (width < 64L) sprintf(", %d-byte vectors", width) else ""
    ),
    size = size, baseline = "the same network in lean PyTorch",
    make = function() {
      data <- draw_sources(shape[["d"]], shape[["domains"]], shape[["rows"]])
      ours <- function() {
        causalaug:::with_vector_width(width, learn_shape(data, shape, method, flow,
          epochs = epochs, batch_size = shape[["batch"]]
        ))
      }
      list(ours = ours, peer_seconds = torch_seconds(method, flow, shape, epochs))
    }
  )
}

# PyTorch takes the rows in the blocks at which it was quickest.
mapping_case <- function(size, work, flow, rows) {
  shape <- network_shape(4, 20, rows / 20, 6, 15, 8192)
  list(
    work = sprintf(
      "%s_components(), %s: %d rows of 4 columns",
      if (work == "forward") "to" else "from", flow, rows
    ),
    size = size, baseline = "the same network in lean PyTorch",
    make = function() {
      data <- draw_sources(4, 20, rows / 20)
      mechanism <- learn_shape(data[seq(1, rows, 25), ], shape, flow = flow, epochs = 3L)
      components <- to_components(mechanism, data)
      ours <- switch(work,
        forward = function() to_components(mechanism, data, threads = 1L),
        inverse = function() from_components(mechanism, components, threads = 1L)
      )
      list(ours = ours, peer_seconds = torch_seconds(work, flow, shape))
    }
  )
}

# The whole of training, classifier and Adam included, against the flow's multiplications alone:
# one forward and two backward for each weight and row.
arithmetic_case <- function(shape, epochs = 10L) {
  list(
    work = sprintf("learn_mechanism(), contrastive: %d epochs, d %d", epochs, shape[["d"]]),
    size = "usual", baseline = "dgemm on as many multiplications as the flow needs",
    make = function() {
      data <- draw_sources(shape[["d"]], shape[["domains"]], shape[["rows"]])
      weights <- shape[["layers"]] * shape[["d"]] * (shape[["d"]] + 1.5 * shape[["hidden"]])
      side <- round((3 * weights * nrow(data) * epochs)^(1 / 3))
      square <- matrix(stats::rnorm(side^2), side)
      list(
        ours = function() learn_shape(data, shape, "contrastive", epochs = epochs),
        peer = function() square %*% square
      )
    }
  )
}

gasoline_case <- list(
  work = "learn_mechanism(), default: 17 countries of gasoline", size = "small",
  baseline = "five lmer() fits with random slopes",
  make = function() {
    data <- gasoline[gasoline$country != sample(unique(gasoline$country), 1L), ]
    data$year <- NULL
    formula <- lgaspcar ~ lincomep + lrpmg + lcarpcap + (lincomep + lrpmg + lcarpcap | country)
    list(
      ours = function() learn_mechanism(data, "country", threads = 1L),
      peer = function() for (i in 1:5) suppressWarnings(suppressMessages(lme4::lmer(formula, data)))
    )
  }
)

# Three predictors, whose slopes vary; period effects; and errors that persist.
draw_series <- function(domains, periods) {
  data <- expand.grid(year = seq_len(periods), domain = seq_len(domains))
  walk <- function() c(stats::filter(matrix(stats::rnorm(nrow(data)), periods), 0.8, "recursive"))
  x <- replicate(3L, walk() + stats::rnorm(domains)[data$domain])
  slopes <- matrix(stats::rnorm(3L * domains, 1, 0.3), domains)[data$domain, ]
  y <- rowSums(x * slopes) + stats::rnorm(periods) + stats::rnorm(domains)[data$domain] + walk()
  data.frame(data, y, x)
}

# From the panel to forecasts for one domain, or to its augmented rows.
series_case <- function(size, work, domains, periods) {
  list(
    work = sprintf(
      "learn_mechanism() with time, then %s(): %d domains of %d periods", work, domains, periods
    ),
    size = size, baseline = "lmer() with random slopes, then predict()",
    make = function() {
      data <- draw_series(domains, periods)
      is_later <- data$domain == 1L & data$year > 6L
      known <- data[1:6, ]
      ours <- function() {
        mechanism <- learn_mechanism(data[data$domain > 1L, ], "domain", time = "year")
        switch(work,
          predict = predict(mechanism, data[is_later, ], "y", known),
          augment_transfer = augment_transfer(known, mechanism, at = 7:periods)
        )
      }
      peer <- function() {
        formula <- y ~ X1 + X2 + X3 + (X1 + X2 + X3 | domain)
        fit <- suppressWarnings(suppressMessages(lme4::lmer(formula, data[!is_later, ])))
        predict(fit, data[is_later, ])
      }
      list(ours = ours, peer = peer)
    }
  )
}

default_case <- function(size, rows) {
  list(
    work = sprintf("learn_mechanism(), default: nonlinear, 20 domains of %d rows", rows),
    size = size, baseline = "none",
    make = function() {
      data <- draw_sources(4, 20, rows)
      list(ours = function() learn_mechanism(data, "domain", threads = 1L))
    }
  )
}

augment_case <- function(size, rows, real, layers = 6L) {
  list(
    work = sprintf(
      "augment_transfer(), %s: %d rows from %d", if (layers) "nonlinear" else "linear", rows, real
    ),
    size = size, baseline = "from_components() on as many rows",
    make = function() {
      data <- draw_sources(4, 20, 100)
      mechanism <- learn_mechanism(data, "domain", layers = layers, epochs = 10L, threads = 1L)
      target <- data[seq_len(real), ]
      components <- matrix(stats::rnorm(4 * rows), rows)
      list(
        ours = function() augment_transfer(target, mechanism, size = rows, threads = 1L),
        peer = function() from_components(mechanism, components, threads = 1L)
      )
    }
  )
}

check_case <- function(size, rows) {
  list(
    work = sprintf("check_mechanism(): 20 domains of %d rows", rows), size = size,
    baseline = "Spearman's cor() of the columns in each domain",
    make = function() {
      data <- draw_sources(4, 20, rows)
      mechanism <- learn_mechanism(data, "domain", epochs = 2L, ensemble = 1L)
      list(
        ours = function() check_mechanism(mechanism, data),
        peer = function() lapply(split(data[-1L], data$domain), stats::cor, method = "spearman")
      )
    }
  )
}

speed_cases <- function() {
  small <- network_shape(4, 17, 19, 8, 10, 32)
  wide <- network_shape(20, 42, 512, 2, 128, 32)
  for_flows <- function(case) lapply(c("affine", "sigmoidal", "polynomial"), case)
  c(
    lapply(c(64L, 32L, 16L), function(width) {
      training_case("small", "contrastive", "affine", small, 300L, width)
    }),
    lapply(c(64L, 32L, 16L), function(width) {
      training_case("usual", "contrastive", "affine", wide, 10L, width)
    }),
    for_flows(function(flow) {
      training_case("usual", "likelihood", flow, network_shape(4, 20, 192, 6, 15, 128), 100L)
    }),
    for_flows(function(flow) mapping_case("usual", "forward", flow, 100000L)),
    for_flows(function(flow) mapping_case("usual", "inverse", flow, 100000L)),
    list(
      mapping_case("tenfold", "forward", "affine", 1000000L),
      mapping_case("tenfold", "inverse", "affine", 1000000L),
      arithmetic_case(wide), gasoline_case,
      series_case("small", "predict", 18L, 19L), series_case("small", "augment_transfer", 18L, 19L),
      series_case("usual", "predict", 200L, 20L),
      series_case("usual", "augment_transfer", 200L, 20L),
      series_case("tenfold", "predict", 2000L, 20L),
      default_case("usual", 200L), default_case("tenfold", 2000L),
      augment_case("small", 1296L, 6L), augment_case("usual", 100000L, 10L),
      augment_case("tenfold", 1000000L, 10L), augment_case("tenfold", 1000000L, 100L),
      augment_case("tenfold", 1000000L, 100L, layers = 0L),
      check_case("usual", 200L), check_case("tenfold", 2000L)
    )
  )
}
