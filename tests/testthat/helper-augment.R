synthetic_rows <- function(rows) {
  as.data.frame(rows)[is_synthetic(rows), ]
}

real_rows <- function(rows) {
  as.data.frame(rows)[!is_synthetic(rows), ]
}

no_edges <- function(nodes) {
  as_admg(data.frame(from = character(), to = character()), nodes = nodes)
}

# Each column causes the next.
chain_graph <- function(nodes) {
  as_admg(data.frame(from = nodes[-length(nodes)], to = nodes[-1L]), nodes = nodes)
}

# The tree's rows with those that are equal merged, as a named vector of probabilities.
path_probabilities <- function(columns, weight) {
  totals <- tapply(weight, do.call(paste, unname(columns)), sum)
  c(totals[totals > 0])
}

# The published formula, summed over all n^d choices of donors.
brute_force_tree <- function(data, graph, scale, weights = rep(1, nrow(data))) {
  n <- nrow(data)
  log_kernel <- lapply(data, function(x) {
    if (!is.numeric(x)) {
      return(log(outer(x, x, "==")))
    }
    spread <- if (IQR(x) > 0) min(sd(x), IQR(x) / 1.349) else sd(x)
    -0.5 * (outer(x, x, "-") / (scale * (4 / 3)^0.2 * spread * n^-0.2))^2
  })
  donors <- expand.grid(lapply(data, function(x) seq_len(n)))
  weight <- 1
  pillows <- admg_pillows(graph, names(data))
  for (node in names(pillows)) {
    logs <- matrix(0, nrow(donors), n)
    for (member in pillows[[node]]) logs <- logs + log_kernel[[member]][donors[[member]], ]
    kernel <- exp(logs - apply(logs, 1L, max)) * rep(weights, each = nrow(logs))
    share <- kernel[cbind(seq_len(nrow(donors)), donors[[node]])] / rowSums(kernel)
    weight <- weight * ifelse(is.na(share), 0, share)
  }
  path_probabilities(Map(`[`, data, donors), weight)
}

column_makers <- list(
  normal = function(n) rnorm(n),
  skewed = function(n) exp(rnorm(n, sd = 3)),
  huge = function(n) 1e12 + rt(n, 1) * 1e6,
  tiny = function(n) runif(n) * 1e-12,
  count = function(n) rpois(n, 3),
  zeros = function(n) ifelse(runif(n) < 0.8, 0, rexp(n)),
  dummy = function(n) rbinom(n, 1L, 0.2),
  logical = function(n) runif(n) < 0.5,
  constant = function(n) rep(2.5, n),
  factor = function(n) factor(sample(letters[1:4], n, TRUE), letters[5:1]),
  ordered = function(n) factor(sample(5L, n, TRUE), 1:5, ordered = TRUE),
  text = function(n) sample(c("north", "south", "east"), n, TRUE),
  date = function(n) as.Date("2020-01-01") + sample(400L, n, TRUE)
)

random_mixed_frame <- function(n, d) {
  columns <- lapply(sample(column_makers, d, TRUE), function(make) make(n))
  as.data.frame(setNames(columns, paste0("x", seq_len(d))))
}

random_mixed_graph <- function(nodes) {
  pairs <- expand.grid(from = seq_along(nodes), to = seq_along(nodes))
  pairs <- pairs[pairs$from < pairs$to & runif(nrow(pairs)) < 0.4, ]
  order <- sample(nodes)
  as_admg(nodes = nodes, data.frame(
    from = order[pairs$from], to = order[pairs$to],
    type = sample(c("->", "<->"), nrow(pairs), TRUE, c(0.8, 0.2))
  ))
}
