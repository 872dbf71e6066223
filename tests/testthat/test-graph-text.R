read_quietly <- function(...) suppressMessages(as_admg(...))

# The edges as written, before a member of their class is chosen.
expect_written <- function(x, ..., orientation = NULL) {
  draft <- read_graph(x, NULL, orientation)
  edges <- as.data.frame.admg(draft)
  edges$type[edges$type == "o->"] <- "->"
  expected <- edge_list(...)
  expect_identical(sort(edge_types[draft$kind]), sort(expected$type))
  expected$type[expected$type == "o->"] <- "->"
  expect_identical(edge_set(edges), edge_set(expected))
}

expect_refused <- function(x, part) {
  expect_error(as_admg(x), part, fixed = TRUE, class = "rlang_error")
}

test_that("plain arrows are read in their usual spellings", {
  for (text in list(
    "a -> b; b <-> c", "a->b<->c", "a --> b, c <--> b", c("b <- a # first", "", "b <-> c"),
    "a \u2192 b\r\nb\u00a0\u2194 c", "\ufeffa ->\n b; b <-> c;", "/* ~ */ a -> b <-> c // ~"
  )) {
    expect_edges(as_admg(text), "a -> b", "b <-> c")
  }
  expect_written("a o-> b <-o c o-o d", "a o-> b", "c o-> b", "c o-o d")
  expect_written("o->b; b<-o; foo-> o", "o -> b", "o -> b", "foo -> o")
  expect_edges(as_admg("{a, b} -> {c -> d}"), "a -> c", "a -> d", "b -> c", "b -> d", "c -> d")
  names <- c("\u00e9duc", "a~b #c", "2x", "node")
  expect_identical(admg_nodes('\u00e9duc -> "a~b #c" -> 2x -> node'), names)
})

test_that("no part of a name is lost", {
  for (name in c(
    "social-trust", "home value", "item#1", "wage[t]", "log(y)", "a/b", "a:b", "a&b", "it's",
    "a\u2013b", "b, c", "b + c", "a=b", "y%", "\u201cy\u201d"
  )) {
    expect_refused(paste("x ->", name), name)
    expect_refused(paste(name, "-> x"), name)
    expect_identical(admg_nodes(sprintf('x -> "%s"', name)), c("x", name))
  }
  for (name in c("home value", "social-trust", "log(x)", "x\nz", "2x", "x +", "x$z")) {
    expect_error(as_admg(paste("y ~", name)), "Can't read line")
  }
  expect_identical(admg_nodes("y ~ `home value` + intercept"), c("home value", "y", "intercept"))
  for (text in c("dag { x -> home value }", "digraph { home value -> y }")) {
    expect_refused(text, "`home value`")
  }
  expect_edges(as_admg("dag { x y z x -> y y -> w }"), "x -> y", "y -> w")
  expect_refused("dag { x -> social-trust }", "-trust")
  expect_refused("digraph { x -> social:trust }", ":")
  expect_error(as_admg(y ~ social - trust), "backticks")
})

test_that("text that is not wholly understood is refused at its line", {
  expect_refused(c("a -> b", "b => c"), "line 2")
  expect_refused("digraph { a -> b } c -> d", "`c`")
  expect_refused("digraph { a -> b } digraph { c }", "`digraph`")
  expect_refused("digraph { a -> b", "ends too soon")
  expect_refused('a -> "b', '"b')
  expect_refused("a -> b /* c", "/* c")
  expect_refused("dag { u [latnet] u -> a }", "latnet")
  expect_refused("dag { u -> a [latent] }", "latent")
  expect_refused(c("y ~ x", "a -> b"), "line 2")
  expect_refused("y ~ x; a <- b", "constraint")
  expect_refused("[a][b|a] [c", "[c")
  expect_refused("[a][b|c]", "`c`")
  expect_refused("[a][b|a][b]", "twice")
  expect_refused(paste0(strrep("{", 5000), "a -> b"), "too deeply")
  many <- paste0("{", paste0("n", 1:5000, collapse = " "), "}")
  expect_refused(paste(many, "->", many), "too large")
  for (text in list("", character(), "~/graph.dot", "graph.gml")) expect_refused(text, "neither")
})

test_that("a DOT edge is what Graphviz draws", {
  drawn <- c(
    "color=red, style=dashed" = "a -> b", "dir=both" = "a <-> b", 'dir="back"' = "b -> a",
    "dir=none" = "a -- b", "arrowhead=none" = "a -- b", "arrowtail=none, arrowhead=none" = "a -- b",
    "dir=both arrowtail=none" = "a -> b", "dir=both; arrowhead=none" = "b -> a",
    "dir=both][arrowtail=odot" = "a o-> b", "dir=both, arrowhead=odot" = "b o-> a",
    "dir=both, arrowtail=odot, arrowhead=odot" = "a o-o b", "dir=none, dir=both" = "a <-> b",
    "dir=forward, arrowtail=normal, arrowhead=vee" = "a -> b", 'type="<->"' = "a <-> b",
    'label="dir=both ]", weight=-1e-3' = "a -> b", "label=<<b>x</b>>" = "a -> b"
  )
  for (attributes in names(drawn)) {
    expect_written(sprintf("digraph { a -> b [%s] }", attributes), drawn[[attributes]])
  }
  expect_edges(as_admg("digraph { a -> b [style=invis]; a:n -> c:sw }"), "a -> c")
  expect_edges(as_admg("graph { a -- b [dir=forward] }"), "a -> b")
  expect_refused("digraph { a -> b [dir=up] }", "dir=up")
  expect_refused("digraph { a -> b [arrowhead=diamond] }", "arrowhead=diamond")
  expect_refused("digraph { a -> b [arrowtail=normal] }", "dir=both")
  expect_refused("digraph { a -> b [arrowhead=odot] }", "selection bias")
  expect_refused("strict digraph { a -> b; a -> b [dir=both] }", "two ways")
  expect_refused("graph { a -- b -- c }", "skeleton")
})

test_that("DOT's defaults hold from their statement to the end of their braces", {
  text <- 'strict DiGraph "my graph" { rankdir=LR; graph [size="4,4"]; node [shape=box]
    a -> {b, c}
    subgraph cluster_0 { edge [dir=both]; b -> c; c -> d [dir=forward] }
    d, c -> e
    { node [observed="no"]; u; a } u -> { a e }
    edge [dir=back]; f -> e
  }'
  expect_edges(
    as_admg(text), "a -> b", "a -> c", "b <-> c", "c -> d", "d -> e", "c -> e", "a <-> e", "e -> f"
  )
  expect_refused("digraph { u [observed=maybe] }", "yes or no")
  expect_refused("digraph { node -> b }", "keyword")
})

test_that("numbered DOT nodes are named by their labels, and others are not", {
  pydot <- 'digraph { fontsize=18; 0 [label=X1]; 0 [label=X1]; 1 [label="my y"];
    0 -> 1 [arrowhead=normal, arrowtail=none, dir=both]; }'
  expect_identical(admg_parents(pydot, "my y"), "X1")
  dowhy <- 'digraph { U[label="Unobserved Confounders"]; U->y;v0->y;U->v0;W0-> v0;}'
  expect_edges(as_admg(dowhy, latent = "U"), "v0 -> y", "v0 <-> y", "W0 -> v0")
  expect_refused("digraph { 0 [label=a]; 1 [label=a]; 0 -> 1 }", "two nodes")
})

test_that("GML is read as DoWhy and NetworkX write it", {
  dowhy <- 'graph[directed 1node[ id "y" label "y"]node[ id "u" label "u" observed "no"]
    node[id x]edge[source "u" target "y"]edge[source u target x] edge[target "y" source "x"]]'
  expect_edges(as_admg(dowhy), "x -> y", "x <-> y")
  networkx <- c(
    "graph [", "directed 1", 'node [ id 1 label "&#233;duc &amp; [x]" graphics [ x -1.5E2 ] ]',
    'node [ id 0 label "y" ] # a comment', "edge [ source 1 target 0 weight 0.5 ]", "]"
  )
  expect_identical(admg_parents(networkx, "y"), "\u00e9duc & [x]")
  gml <- function(x) sprintf("graph [ directed 1 node [ id 0 ] node [ id 1 ] %s ]", x)
  expect_refused(gml("edge [ source 0 target 2 ]"), "target is no node")
  expect_refused(gml("edge [ source 0 target 1 target 0 ]"), "twice")
  expect_refused(gml("egde [ source 0 target 1 ]"), "egde")
  expect_refused(gml("edge [ source 0 target 1"), "ends too soon")
  expect_refused(gml("node [ id 1 ]"), "repeats")
  expect_refused(gml('edge [ source 0 target 1 graphics [ arrow "both" ] ]'), "not drawn")
  expect_refused(sub("directed 1", "", gml("edge [ source 0 target 1 ]")), "directed 1")
})

test_that("Tetrad's text is read with its extras", {
  tetrad <- function(nodes, ...) c("Graph Nodes:", nodes, "", "Graph Edges:", ...)
  expect_written(tetrad("a;b;c", "1. a --> b", "2. b o-> c"), "a -> b", "b o-> c")
  expect_written(tetrad("a,b,c", "1. a --- b", "2. b <-- c"), "a -- b", "c -> b")
  full <- tetrad(
    "a;b;(L);c;lone", "1. a --> b dd nl", "2. L --> b [L --> b]:0.9000;[no edge]:0.1000;",
    "3. L --> c", "", "Graph Attributes:", "BIC: -12.5", "", "Graph Node Attributes:", "BIC: [a: 1]"
  )
  expect_edges(as_admg(full), "a -> b", "b <-> c")
  expect_identical(admg_nodes(full), c("a", "b", "c", "lone"))
  expect_identical(admg_parents(tetrad("my x;y dd", "1. my x --> y dd"), "y dd"), "my x")
  expect_identical(admg_nodes(tetrad("a;b")), c("a", "b"))
  expect_edges(as_admg(c("1. a --> b", "2. b <-> c")), "a -> b", "b <-> c")
  expect_message(as_admg(tetrad("a;b", "1. a --> b", "Ambiguous triples:", "<a, b, c>")), "triples")
  expect_refused(tetrad("a;b", "1. a --> c"), "`c`")
  expect_refused(tetrad("a;b", "1. a ==> b"), "line 5")
  expect_refused(tetrad("a;b", "1. a --o b"), "selection bias")
  expect_refused(c(full, "4. a --> c"), "not under")
  expect_refused(c(full, full), "second graph")
})

test_that("a GML node has the name that the file's own tool gives it", {
  gml <- 'graph [ directed 1 node [ id 0 label "a" name "Age" ] node [ id 1 name "b" ]
    node [ id 2 ] edge [ source 0 target 1 ] ]'
  expect_identical(admg_nodes(gml), c("a", "b", "2"))
  expect_identical(admg_nodes(c('Creator "igraph version 1.3"', gml)), c("Age", "b", "2"))
})

test_that("Tetrad's knowledge gives tiers, and forbidden and required arrows", {
  tiers <- list(c("age", "sex"), c("educ", "iq"), "income")
  knowledge <- function(...) as_admg(c("// saved", "/knowledge", "addtemporal", "", ...))
  expect_same <- function(graph, ...) {
    flagged <- function(x) sort(do.call(paste, as.data.frame(x)))
    expect_identical(flagged(graph), flagged(as_admg(...)))
  }
  lines <- c("1  age sex", "2 educ\tiq ", "10 income", "11")
  expect_identical(knowledge(lines, "forbiddirect", "", "requiredirect"), as_admg(tiers = tiers))
  expect_identical(knowledge(lines[3:1])$tiers, tiers)
  expect_same(
    knowledge(lines, "forbiddirect", "sex iq", "iq educ", "requiredirect", "educ income"),
    income ~ educ,
    tiers = tiers, forbidden = list(iq ~ sex, educ ~ iq)
  )
  expect_same(
    knowledge("0*- age sex", "1 educ iq", "2 income"),
    tiers = tiers, forbidden = list(age ~ ~sex, income ~ age + sex)
  )
  expect_same(
    knowledge(lines, "forbiddengroup", "age sex", "educ iq", "requiredgroup", "age", "educ income"),
    educ + income ~ age,
    tiers = tiers, forbidden = list(iq ~ age + sex, educ ~ sex)
  )
  commas <- as_admg(c("/knowledge comma", "addtemporal", '0 home value, "a,b"', "1 y"))
  expect_identical(commas$tiers, list(c("home value", "a,b"), "y"))
  untiered <- as.data.frame(as_admg("/knowledge\nforbiddirect\na b\nrequiredirect\na c"))
  expect_setequal(do.call(paste, untiered), c("a c -> FALSE", "b a -> TRUE", "b c -> TRUE"))
  expect_error(knowledge("age sex"), "line 5.*tier's number")
  expect_error(knowledge("1 x*"), "wildcard")
  expect_error(knowledge("1 a", "2 a"), "twice")
  expect_error(knowledge(lines, "forbiddirect", "age"), "two names")
  expect_error(knowledge(lines, "requiredgroup", "age"), "no line of effects")
  expect_error(knowledge(lines, "requiredirect", "income age"), "later tier")
  expect_error(knowledge(), "no nodes")
})

test_that("causal-learn's matrices are read", {
  marks <- function(start, end) matrix(c(0, end, start, 0), 2)
  for (orientation in c("pag", "causal-learn")) {
    expect_written(marks(-1, 1), "V1 -> V2", orientation = orientation)
    expect_edges(read_quietly(marks(-1, -1), orientation = orientation), "V1 -> V2")
  }
  expect_written(marks(1, 1), "V1 <-> V2", orientation = "causal-learn")
  expect_written(marks(1, 2), "V2 o-> V1", orientation = "causal-learn")
  expect_written(marks(2, 2), "V1 o-o V2", orientation = "causal-learn")
  expect_written(marks(4, 5), "V1 -> V2", "V1 <-> V2", orientation = "causal-learn")
  expect_message(as_admg(marks(2, 2), orientation = "pag"), "causal-learn")
  expect_error(as_admg(marks(-1, 0), orientation = "causal-learn"), "both ends")
  expect_error(as_admg(marks(-1, 1), orientation = "row_to_column"), "causal-learn")
  for (text in c("[[ 0 -1]\n [ 1  0]]", "[[0, -1], [1, 0]]", "0.0e+00 -1.0e+00\n1.0e+00 0.0e+00")) {
    expect_edges(as_admg(text, c("a", "b"), orientation = "causal-learn"), "a -> b")
    expect_refused(text, "which way")
  }
  expect_refused("0 1\n0", "Row 2")
})

test_that("lavaan's modifiers are read, and never run", {
  groups <- "y ~ c(a, b)*x + c(0, 0)*z + c(0, NA)*w + 0?v"
  expect_edges(as_admg(groups), "x -> y", "w -> y", "v -> y")
  expect_edges(read_quietly("y ~ 1 + a*x +\n b*z\n + start(0)*w; b == 0"), "x -> y", "w -> y")
  withr::local_envvar(CAUSALAUG_RAN = "no")
  for (modifier in c("%s", "c(%s)", "start(%s)")) {
    code <- sprintf(modifier, "Sys.setenv(CAUSALAUG_RAN = 1)")
    expect_refused(sprintf("y ~ %s*x", code), "not a term")
  }
  expect_identical(Sys.getenv("CAUSALAUG_RAN"), "no")
})

test_that("a lavaan label never swallows a variable in silence", {
  expect_refused("x ~ c; y ~ x*z", "`x + z`")
  expect_refused("y ~ x + x * z", "is a variable")
  expect_message(as_admg("y ~ x*z"), "label and no node: x")
  expect_silent(as_admg("m ~ a*x; y ~ b*m + NA*a + k*v + k*w; both := a*b"))
})

test_that("lavaan's instruments are neither paths nor nodes", {
  table <- data.frame(lhs = "y", op = c("~", "|~"), rhs = c("x", "z"))
  for (model in list("y ~ x\ny |~ z + 1", table)) {
    expect_message(graph <- as_admg(model), "Instruments.*: z")
    expect_identical(admg_nodes(graph), c("x", "y"))
  }
})

test_that("a zero holds within its own lavaan statement", {
  expect_edges(as_admg("a + b ~ x + 0*x + z; c ~ x"), "z -> a", "z -> b", "x -> c")
  expect_refused(c("a ~ x", "", "b ~ x + + z"), "line 3")
})

# Writers that share no code with the readers.
graph_writers <- local({
  quote <- function(x) sprintf('"%s"', gsub('"', '\\"', x, fixed = TRUE))
  escape <- function(x) gsub('"', "&quot;", gsub("&", "&#38;", x, fixed = TRUE), fixed = TRUE)
  list(
    arrows = function(nodes, e) c(quote(nodes), paste(quote(e$from), e$type, quote(e$to))),
    dot = function(nodes, e) {
      dir <- ifelse(e$type == "->", "back", "both")
      edges <- sprintf("%s -> %s [dir=%s]", quote(e$to), quote(e$from), dir)
      c("digraph {", quote(nodes), edges, "}")
    },
    gml = function(nodes, e) {
      ends <- lapply(e[1:2], match, nodes)
      c(
        "graph [ directed 1", sprintf('node [ id %d label "%s" ]', seq_along(nodes), escape(nodes)),
        sprintf('edge [ source %d target %d type "%s" ]', ends$from, ends$to, e$type), "]"
      )
    },
    tetrad = function(nodes, e) {
      edges <- sprintf("%d. %s %s %s", seq_len(nrow(e)), e$from, sub("^-", "--", e$type), e$to)
      c("Graph Nodes:", paste(nodes, collapse = ";"), "", "Graph Edges:", edges)
    },
    lavaan = function(nodes, e) {
      op <- ifelse(e$type == "->", "~", "~~")
      c(sprintf("`%s` ~ 1", nodes), sprintf("`%s` %s `%s`", e$to, op, e$from))
    }
  )
})

test_that("random graphs with odd names survive every language, as text and as a file", {
  withr::local_seed(1)
  odd <- c(
    "home value", "social-trust", "\u00e9duc", "\u6559\u80b2", 'a "b"', "x->y", "{z}", "graph", "1",
    "o", "a~b", "R&D", "a\\b", "[k]", "x // y", "a,b", "%s"
  )
  file <- withr::local_tempfile()
  for (i in 1:15) {
    graph <- random_admg(6)
    graph$nodes <- sample(odd, 6)
    for (write in graph_writers) {
      lines <- write(graph$nodes, as.data.frame(graph))
      writeLines(lines, file, sep = sample(c("\n", "\r\n"), 1), useBytes = TRUE)
      back <- as_admg(lines)
      expect_identical(edge_set(back), edge_set(graph))
      expect_identical(admg_nodes(back), graph$nodes)
      expect_identical(as_admg(file), back)
    }
  }
})

test_that("fuzzed text gives a graph or a clear error", {
  withr::local_seed(3)
  noise <- c(strsplit('{}[]"\\;,:=-<>~*#/ \no01&|()`+', "")[[1]], "", "\u00e9", "\u2192", "node")
  writers <- c(graph_writers, function(...) "[a][b|a][c|a:b]", function(...) {
    "/knowledge\naddtemporal\n1* a b\n2 c\nforbiddirect\na c\nrequiredgroup\nb\nc"
  })
  expect_graph_or_refusal(lapply(rep(writers, 30), function(write) {
    graph <- random_admg(3, 0.6)
    letters <- strsplit(paste(write(graph$nodes, as.data.frame(graph)), collapse = "\n"), "")[[1]]
    changed <- sample(length(letters), sample(2, 1))
    paste(replace(letters, changed, sample(noise, length(changed))), collapse = "")
  }))
})

test_that("reading text loads no other package's parser", {
  skip_on_cran()
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = NA)
  script <- withr::local_tempfile(lines = c(
    "graphs <- lapply(c('a -> b', 'dag { a -> b }', 'b ~ a', '[a][b|a]'), causalaug::as_admg)",
    "cat(length(graphs), intersect(c('V8', 'dagitty', 'lavaan', 'bnlearn'), loadedNamespaces()))"
  ))
  output <- system2(file.path(R.home("bin"), "Rscript"), shQuote(script), stdout = TRUE)
  expect_identical(trimws(output), "4")
})
