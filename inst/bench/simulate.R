# Simulated tables with a known graph.

# Each node has up to `parents` parents. The target is the best connected of the middle nodes.
random_dag <- function(columns, parents = 3L) {
  names <- paste0("v", seq_len(columns))
  edges <- do.call(rbind, lapply(seq(3L, columns), function(j) {
    from <- sample.int(j - 1L, sample.int(min(parents, j - 1L), 1L))
    data.frame(from = names[from], to = names[[j]])
  }))
  middle <- names[seq(ceiling(columns / 2), columns - 1L)]
  degree <- vapply(middle, function(node) sum(edges == node), 0L)
  list(nodes = names, edges = edges, target = middle[[which.max(degree)]])
}

standardise <- function(x) (x - mean(x)) / stats::sd(x)

curves <- list(
  function(x) tanh(2 * x), function(x) sin(1.5 * x), function(x) pmin(x^2, 6),
  function(x) pmax(x, 0), abs, identity
)

simulate_signal <- function(parents, family) {
  effects <- lapply(parents, function(x) {
    x <- if (is.factor(x)) stats::rnorm(nlevels(x))[x] else as.double(x)
    if (family == "nonlinear") x <- sample(curves, 1L)[[1]](standardise(x))
    standardise(x) * sample(c(-1, 1), 1L) * stats::runif(1L, 0.5, 1)
  })
  signal <- Reduce(`+`, effects)
  if (family == "nonlinear" && length(effects) > 1L && stats::runif(1L) < 0.5) {
    signal <- signal + effects[[1]] * effects[[2]]
  }
  standardise(signal)
}

simulate_noise <- function(rows, parents, family) {
  if (family == "heavy") {
    return(standardise(if (stats::runif(1L) < 0.6) stats::rt(rows, 3) else stats::rlnorm(rows)))
  }
  noise <- stats::rnorm(rows)
  if (family == "hetero" && length(parents)) {
    noise <- noise * (0.2 + abs(parents[[1]] + sample(c(-1.5, 0, 1.5), 1L)))
  }
  standardise(noise)
}

column_kinds <- list(
  numeric = identity,
  binary = function(z) as.integer(z > stats::runif(1L, -0.7, 0.7)),
  count = function(z) stats::rpois(length(z), exp(0.7 + 0.6 * z)),
  ordered = function(z) cut(z, c(-Inf, -0.8, 0, 0.7, Inf), letters[1:4], ordered_result = TRUE),
  categorical = function(z) {
    factor(max.col(cbind(z, -z, 0.7) + stats::rnorm(3L * length(z), sd = 0.5)), 1:3, LETTERS[1:3])
  },
  spike = function(z) ifelse(z > 0, exp(z), 0)
)

# `family` is "linear", "nonlinear", "heavy", "hetero" or "mixed".
simulate_table <- function(family, columns, seed, rows = 3000L) {
  withr::local_seed(seed)
  dag <- random_dag(columns)
  data <- list()
  for (node in dag$nodes) {
    parents <- data[dag$edges$from[dag$edges$to == node]]
    value <- simulate_noise(rows, parents, family)
    if (length(parents)) {
      ends <- if (family == "nonlinear") c(0.5, 0.85) else c(0.3, 0.7)
      explained <- stats::runif(1L, ends[[1L]], ends[[2L]])
      value <- sqrt(explained) * simulate_signal(parents, family) + sqrt(1 - explained) * value
    }
    if (family == "mixed" && node != dag$target) value <- sample(column_kinds, 1L)[[1]](value)
    data[[node]] <- value
  }
  graph <- causalaug::as_admg(dag$edges, nodes = dag$nodes)
  binary <- Find(function(node) length(unique(data[[node]])) == 2L, rev(dag$nodes))
  list(
    data = as.data.frame(data), graph = graph, target = dag$target, binary = binary,
    source = "simulated"
  )
}
