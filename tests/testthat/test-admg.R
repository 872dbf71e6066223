test_that("a hand-worked graph gives its pillows, districts and blanket", {
  graph <- as_admg(edge_list("a -> b", "c -> d", "b <-> d", "d -> e", "e <-> f"))
  expect_identical(admg_pillows(graph), list(
    a = character(), b = "a", c = character(), d = c("a", "b", "c"), e = "d", f = c("d", "e")
  ))
  expect_identical(admg_pillows(graph, c("c", "d"))$b, c("c", "d", "a"))
  expect_identical(admg_districts(graph), list("a", c("b", "d"), "c", c("e", "f")))
  expect_identical(admg_blanket(graph, "a"), c("b", "c", "d"))
  expect_true(admg_separated(graph, "a", "c", "b"))
  expect_false(admg_separated(graph, "a", "c", c("b", "e")))
})

test_that("the order always takes the earliest node whose parents are placed", {
  withr::local_seed(1)
  for (i in 1:30) {
    graph <- random_admg(9)
    arcs <- adjacency_of(graph)
    left <- wish <- sample(admg_nodes(graph))
    expected <- character()
    while (length(left)) {
      expected <- c(expected, left[colSums(arcs[left, left, drop = FALSE]) == 0][[1]])
      left <- setdiff(left, expected)
    }
    expect_identical(admg_order(graph, c("other", wish)), expected)
  }
})

test_that("relatives, districts and pillows follow their definitions", {
  withr::local_seed(2)
  for (i in 1:30) {
    graph <- random_admg(9)
    nodes <- admg_nodes(graph)
    arcs <- adjacency_of(graph)
    links <- adjacency_of(graph, "<->")
    seeds <- sample(nodes, 2)
    expect_identical(admg_parents(graph, seeds), nodes[rowSums(arcs[, seeds]) > 0])
    expect_identical(admg_ancestors(graph, seeds), nodes[rowSums(closure_of(arcs)[, seeds]) > 0])
    joined <- closure_of(links)
    expect_identical(admg_districts(graph), unique(lapply(nodes, function(v) nodes[joined[v, ]])))
    order <- admg_order(graph, sample(nodes))
    expected <- lapply(seq_along(order), function(j) {
      past <- order[seq_len(j)]
      district <- past[closure_of(links[past, past, drop = FALSE])[j, ]]
      past[-j][(past %in% district | rowSums(arcs[past, district, drop = FALSE]) > 0)[-j]]
    })
    expect_identical(admg_pillows(graph, order), stats::setNames(expected, order))
  }
})

test_that("m-separation agrees with moralisation, and blankets with m-separation", {
  withr::local_seed(3)
  seen <- logical()
  for (i in 1:60) {
    graph <- random_admg(8, 0.2, 0.08)
    nodes <- sample(admg_nodes(graph))
    x <- nodes[seq_len(sample(2, 1))]
    given <- nodes[4:8][runif(5) < 0.4]
    seen[[i]] <- admg_separated(graph, x, nodes[[3]], given)
    expect_identical(seen[[i]], separated_by_moralising(graph, x, nodes[[3]], given))
    rest <- setdiff(nodes, x)
    needed <- Filter(function(v) !admg_separated(graph, x, v, setdiff(rest, v)), rest)
    expect_setequal(admg_blanket(graph, x), needed)
  }
  expect_gt(min(table(seen)), 10)
})

test_that("the projection follows paths through latent nodes, and keeps independences", {
  withr::local_seed(4)
  for (i in 1:25) {
    graph <- random_admg(9, 0.25, 0.08)
    latent <- sample(admg_nodes(graph), 3)
    kept <- setdiff(admg_nodes(graph), latent)
    arcs <- adjacency_of(graph)
    is_latent <- rownames(arcs) %in% latent
    down <- closure_of(arcs * is_latent)
    shared <- t(down) %*% (diag(is_latent) + adjacency_of(graph, "<->")) %*% down
    diag(shared) <- 0
    projected <- admg_project(graph, latent)
    expect_equal(adjacency_of(projected), sign(arcs %*% down)[kept, kept])
    expect_equal(adjacency_of(projected, "<->"), sign(shared)[kept, kept])
    expect_same_independences(projected, graph, 5)
  }
})

test_that("m-separation and ancestors agree with dagitty", {
  skip_if_not_installed("dagitty")
  withr::local_seed(5)
  for (i in 1:15) {
    graph <- random_admg(7, 0.2, 0.1)
    theirs <- admg_to_dagitty(graph)
    nodes <- sample(admg_nodes(graph))
    expect_identical(
      admg_separated(graph, nodes[[1]], nodes[[2]], nodes[3:4]),
      dagitty::dseparated(theirs, nodes[[1]], nodes[[2]], nodes[3:4])
    )
    expect_setequal(admg_ancestors(graph, nodes[[1]]), dagitty::ancestors(theirs, nodes[[1]]))
  }
})

test_that("cycles and unknown nodes are named", {
  expect_error(as_admg(edge_list("c -> z", "a -> b", "b -> c", "c -> a")), "c -> a -> b -> c")
  expect_error(as_admg(a ~ a), "a -> a")
  expect_error(as_admg(edge_list("a -> b", "b -> a")), "shared cause")
  expect_error(admg_parents(wage ~ educ, "edcu"), "nearest name to `edcu` is `educ`")
  expect_error(admg_parents(wage ~ educ, 1), "names of nodes")
  expect_error(admg_separated(y ~ x, "x", "y", "x"), "only one")
  expect_error(admg_project(y ~ x, c("x", "y")), "Every node")
  expect_error(as_admg(edge_list("{a} -> {b", "{b -> {a}")), "{a} -> {b", fixed = TRUE)
})

test_that("long chains need no recursion, and huge outputs are refused", {
  nodes <- paste0("n", 1:10000)
  chain <- data.frame(from = nodes[-10000], to = nodes[-1])
  expect_identical(admg_order(chain, rev(nodes)), nodes)
  expect_edges(admg_project(chain, nodes[2:9999]), "n1 -> n10000")
  expect_error(admg_pillows(cbind(chain, type = "<->")), "too large")
})

test_that("graphs are matched to the data's columns", {
  columns <- c("x", "y ", "z")
  expect_length(resolve_graphs(list(z ~ x, y ~ z), columns), 1)
  expect_identical(admg_nodes(resolve_graphs(y ~ x, columns)[[1]]), c("x", "y "))
  expect_length(resolve_graphs(list(as_admg(z ~ x), edge_list("z -> x")), columns), 2)
  expect_error(resolve_graphs(z ~ xx, columns), "nearest name to `xx` is `x`")
  expect_error(resolve_graphs(list(as_admg(z ~ x), as_admg(z ~ y)), columns), "graph 1 lacks")
  expect_error(resolve_graphs(z ~ x, "x.z"), "read.csv2")
  expect_error(resolve_graphs(list(), columns), "Can't read")
})

test_that("print shows edges and lone nodes", {
  graph <- as_admg(list(y ~ x, x ~ ~z, w ~ 1))
  expect_output(print(graph), "4 nodes, 1 directed and 1 bidirected.*x <-> z.*Without edges: w")
  expect_output(print(as_admg(~a)), "1 node,")
})

test_that("a graph saved by the first release opens, and an edited one is refused", {
  graph <- readRDS(test_path("fixtures", "graph-format-1.rds"))
  expect_identical(as.data.frame(graph), edge_list("a -> b", "b -> c", "a <-> c"))
  expect_identical(admg_pillows(graph)[c("c", "d")], list(c = c("a", "b"), d = character()))
  edit <- function(...) utils::modifyList(graph, list(...))
  expect_error(admg_order(edit(format = 4L)), "later version")
  expect_error(admg_order(edit(to = c(2L, 9L, 3L))), "must lie")
  expect_error(admg_pillows(edit(to = c(2L, 1L, 3L))), "cycle")
})
