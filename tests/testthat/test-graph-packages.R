test_that("igraph's conventions are read", {
  skip_if_not_installed("igraph")
  literal <- eval(str2lang("igraph::graph_from_literal(a -+ b, b +-+ c, d)"))
  expect_edges(as_admg(literal), "a -> b", "b <-> c")
  expect_identical(admg_nodes(literal), c("a", "b", "c", "d"))
  bow <- igraph::make_graph(c("x", "y", "x", "y", "y", "x"))
  marked <- function(name, value) as_admg(igraph::set_edge_attr(bow, name, value = value))
  expect_edges(as_admg(bow), "x -> y", "x <-> y")
  expect_edges(marked("description", c(NA, "U", "U")), "x -> y", "x <-> y")
  expect_edges(marked("bidirected", c(FALSE, FALSE, TRUE)), "x -> y", "x <-> y")
  expect_error(marked("type", "->"), "cycle")
  unnamed <- igraph::make_graph(c(2, 1))
  expect_edges(as_admg(unnamed), "V2 -> V1")
  expect_edges(as_admg(unnamed, nodes = c("a", "b")), "b -> a")
  expect_error(as_admg(igraph::make_ring(3)), "undirected")
})

test_that("graphs survive a round trip through igraph and dagitty", {
  skip_if_not_installed("igraph")
  skip_if_not_installed("dagitty")
  withr::local_seed(1)
  odd <- c("father's job", "\u00e9duc", "a \"b\"", "x->y", "{z}", "dag", "1", "a\\b")
  graphs <- c(
    replicate(5, random_admg(6), simplify = FALSE),
    list(as_admg(~ a + b), as_admg(data.frame(from = odd[-1], to = odd[[1]])))
  )
  for (graph in graphs) {
    for (back in list(as_admg(admg_to_igraph(graph)), as_admg(admg_to_dagitty(graph)))) {
      expect_identical(edge_set(back), edge_set(graph))
      expect_setequal(admg_nodes(back), admg_nodes(graph))
    }
  }
  expect_error(admg_to_dagitty(cbind("a", "b\\")), "no way to write")
})

test_that("dagitty's syntax is read", {
  skip_if_not_installed("dagitty")
  text <- 'dag { {a b} -> c -> d [beta=.2]; a [exposure,pos="1,2"]; e <- d; a <-> b; alone }'
  for (graph in list(text, dagitty::dagitty(text))) {
    expect_edges(as_admg(graph), "a -> c", "b -> c", "c -> d", "d -> e", "a <-> b")
    expect_true("alone" %in% admg_nodes(graph))
  }
  expect_identical(admg_parents('"my x" -> y', "y"), "my x")
  expect_edges(as_admg(c("a -> b", "b -> c")), "a -> b", "b -> c")
  for (mark in c("latent", "unobserved", "u", "l")) {
    expect_edges(as_admg(sprintf("dag { h [%s] x <- h -> y }", mark)), "x <-> y")
  }
  expect_error(as_admg("a -> b -> c -> a"), "cycle")
  expect_error(as_admg("dag { a -> }"), "did not expect `}`")
  expect_message(expect_edges(as_admg("dag { a -> b -- c }"), "a -> b", "b -> c"), "b -> c")
  expect_message(graph <- as_admg("pag { a @-> b <-@ c; c @-@ d }"), "PAG")
  expect_edges(graph, "a -> b", "c -> b", "c -> d")
  expect_error(as_admg("mag { a -- b }"), "selection bias")
})

test_that("ggdag objects are read", {
  skip_if_not_installed("ggdag")
  dag <- ggdag::dagify(y ~ x + u, x ~ u, w ~ ~y, latent = "u")
  expect_edges(as_admg(dag), "x -> y", "x <-> y", "w <-> y")
  tidy <- ggdag::tidy_dagitty(dag)
  expect_identical(edge_set(as_admg(tidy)), edge_set(as_admg(dag)))
  expect_identical(edge_set(as_admg(as.data.frame(tidy), latent = "u")), edge_set(as_admg(dag)))
})

test_that("a ggdag object is read as ggdag draws it", {
  skip_if_not_installed("ggdag")
  table <- data.frame(name = c("p", "p", "q"), to = c("q", "r", "r"))
  expect_edges(as_admg(ggdag::as_tidy_dagitty(table)), "p -> q", "p -> r", "q -> r")
  opened <- ggdag::node_dconnected(ggdag::dagify(m ~ x + y), "x", "y", controlling_for = "m")
  expect_edges(as_admg(opened), "x -> m", "y -> m")
  lone <- ggdag::tidy_dagitty(dagitty::dagitty("dag { a -> b; c }"))
  expect_setequal(admg_nodes(lone), c("a", "b", "c"))
})

test_that("random dagitty text is read as dagitty reads it", {
  skip_if_not_installed("dagitty")
  withr::local_seed(3)
  end <- function(nodes) sprintf("{%s}", paste(nodes, collapse = " "))
  for (i in 1:20) {
    paths <- replicate(3, {
      ends <- vapply(split(sort(sample(letters[1:8], 4)), sort(sample(3, 4, TRUE))), end, "")
      paste(ends, collapse = sample(c(" -> ", "->", " <-> "), 1))
    })
    text <- sprintf("dag { %s }", paste(paths, collapse = sample(c(" ", ";", "\n"), 1)))
    theirs <- dagitty::dagitty(text)
    expect_identical(edge_set(as_admg(text)), edge_set(as_admg(dagitty::edges(theirs))))
    expect_setequal(admg_nodes(text), names(theirs))
  }
})

test_that("the DOT and GML that igraph writes are read", {
  skip_if_not_installed("igraph")
  withr::local_seed(4)
  file <- withr::local_tempfile()
  for (format in rep(c("dot", "gml"), 3)) {
    graph <- random_admg(6)
    igraph::write_graph(admg_to_igraph(graph), file, format)
    expect_identical(edge_set(as_admg(file)), edge_set(graph))
  }
})

test_that("model syntax is read as lavaan reads it, and so are lavaan's tables", {
  skip_if_not_installed("lavaan")
  withr::local_seed(5)
  modifiers <- c("", "", "0*", "0.0 * ", "-0.5*", "NA*", "lab*", '"q"*', "start(0)*", "0?")
  for (i in 1:20) {
    statement <- function(left, op, right) {
      terms <- paste0(sample(modifiers, length(right), TRUE), right)
      paste(left, op, paste(terms, collapse = sample(c("+", " +\n ", "\n + "), 1)))
    }
    model <- c(
      statement("y + z", "~", sample(letters[1:4], 3)), statement("f", "=~", c("p", "q", "r")),
      statement("a", "~~", "b"), statement("z", "~", c("f", "1")), "# the end", ""
    )
    table <- lavaan::lavaanify(paste(model, collapse = "\n"))
    typed <- suppressMessages(as_admg(model))
    expect_identical(edge_set(typed), edge_set(as_admg(table[table$user == 1, ])))
  }
  expect_edges(as_admg(lavaan::lavaanify("y ~ x")), "x -> y")
  groups <- lavaan::lavaanify("y ~ c(a, b)*x + c(0, 0)*z", ngroups = 2)
  expect_edges(as_admg(groups), "x -> y", "x <-> z")
  expect_edges(as_admg(lavaan::lavParseModelString("y ~ x + 0*z")), "x -> y")
  expect_error(as_admg(data.frame(lhs = "a", op = "->", rhs = "b")), "row 1")
})

test_that("a skeleton is not taken for a CPDAG", {
  skip_if_not_installed("bnlearn")
  skip_if_not_installed("pcalg")
  withr::local_seed(1)
  data <- data.frame(x = rnorm(200), w = rnorm(200))
  data$y <- data$x + data$w + rnorm(200)
  found <- pcalg::skeleton(list(C = cor(data), n = 200), pcalg::gaussCItest, 0.01, names(data))
  skeletons <- list(
    bnlearn::mmpc(data), bnlearn::chow.liu(data), bnlearn::skeleton(bnlearn::hc(data)),
    found, found@graph
  )
  for (skeleton in skeletons) expect_error(as_admg(skeleton), "skeleton")
  expect_edges(as_admg(pcalg::udag2pdag(found)), "x -> y", "w -> y")
  expect_edges(as_admg(bnlearn::pc.stable(data)), "x -> y", "w -> y")
})

test_that("lavaan syntax gives the typed paths, and a fit adds sem()'s covariances", {
  skip_if_not_installed("lavaan")
  model <- "mpg ~ b*wt + hp + 0*drat  # a comment -> here\n qsec ~ wt\n twice := 2*b"
  typed <- c("wt -> mpg", "hp -> mpg", "wt -> qsec")
  expect_edges(as_admg(model), typed)
  fit <- lavaan::sem(model, as.data.frame(scale(mtcars)))
  expect_edges(as_admg(fit), typed, "mpg <-> qsec", "wt <-> hp", "wt <-> drat", "hp <-> drat")
  expect_match(as_admg(fit)$note, "lavaan added mpg <-> qsec")
  expect_identical(as_admg(lavaan::parTable(fit)), as_admg(fit))
  for (table in list(lavaan::parameterEstimates(fit), lavaan::standardizedSolution(fit))) {
    expect_identical(edge_set(as_admg(table)), edge_set(as_admg(fit)))
  }
  expect_error(as_admg(lavaan::modindices(fit)), "modification")
  expect_edges(as_admg("f =~ a + b; f ~ x; x ~~ z"), "x -> a", "x -> b", "a <-> b", "x <-> z")
  expect_edges(as_admg("f <~ a + b; y ~ f"), "a -> y", "b -> y")
  expect_edges(as_admg("y ~ a + a:b"), "a -> y", "b -> y")
})

test_that("bnlearn's networks are read, with arcs both ways as undirected", {
  skip_if_not_installed("bnlearn")
  text <- "[A][B|A][C|A:B][D]"
  network <- bnlearn::model2network(text)
  fitted <- bnlearn::bn.fit(network, stats::setNames(mtcars[c(1, 3:5)], LETTERS[1:4]))
  for (graph in list(text, network, fitted)) {
    expect_edges(as_admg(graph), "A -> B", "A -> C", "B -> C")
    expect_identical(admg_nodes(graph), LETTERS[1:4])
  }
  cpdag <- bnlearn::cpdag(network)
  expect_message(expect_edges(as_admg(cpdag), "A -> B", "A -> C", "B -> C"), "extension")
  expect_edges(as_admg(bnlearn::arcs(network)), "A -> B", "A -> C", "B -> C")
  expect_error(as_admg(bnlearn::arcs(cpdag)), "unknown direction")
})

search_with_oracle <- function(search, truth, nodes = admg_nodes(truth)) {
  oracle <- function(x, y, given, ...) {
    as.numeric(admg_separated(truth, nodes[[x]], nodes[[y]], nodes[given]))
  }
  search(NULL, oracle, alpha = 0.5, labels = nodes)
}

test_that("pcalg's results keep their orientation", {
  skip_if_not_installed("pcalg")
  edges <- c("a -> c", "b -> c", "c -> d")
  cpdag <- search_with_oracle(pcalg::pc, as_admg(edge_list(edges)))
  pag <- search_with_oracle(pcalg::fci, as_admg(edge_list(edges)))
  for (graph in c(cpdag, pag, cpdag@graph, lapply(c(cpdag, pag), methods::as, "amat"))) {
    expect_edges(suppressMessages(as_admg(graph)), edges)
  }
  withr::local_seed(1)
  data <- matrix(runif(8000), ncol = 4, dimnames = list(NULL, letters[1:4]))
  data[, "c"] <- data[, "c"] + data[, "a"] + data[, "b"]
  data[, "d"] <- data[, "d"] + data[, "c"]
  scored <- pcalg::ges(methods::new("GaussL0penObsScore", data, intercept = TRUE))
  for (graph in list(scored, scored$essgraph, scored$repr)) expect_edges(as_admg(graph), edges)
  expect_edges(as_admg(pcalg::lingam(data), nodes = letters[1:4]), edges)
})

test_that("a CPDAG or PAG gives a graph with the true independences", {
  skip_if_not_installed("pcalg")
  withr::local_seed(2)
  for (i in 1:10) {
    dag <- random_admg(7, 0.35, 0)
    expect_same_independences(suppressMessages(as_admg(search_with_oracle(pcalg::pc, dag))), dag)
    confounded <- random_admg(6, 0.25, 0.15)
    pag <- search_with_oracle(pcalg::fci, confounded)
    expect_same_independences(suppressMessages(as_admg(pag)), confounded)
  }
})
