/* Runs every graph routine on random graphs, including cyclic and repeated edges. */
#include "../../src/core/graph/graph.h"
#include "../../src/core/base/rng.h"
#include "test_host.h"

static ca_edges random_edges(const ca_host *host, ca_rng *rng, int nodes, int kinds, int acyclic) {
  const int count = ca_rng_below(rng, 3 * nodes);
  int *from = CA_NEW(host, int, count), *to = CA_NEW(host, int, count);
  int *kind = CA_NEW(host, int, count), kept = 0;
  for (int e = 0; e < count; e++) {
    from[kept] = ca_rng_below(rng, nodes);
    to[kept] = ca_rng_below(rng, nodes);
    kind[kept] = 1 + ca_rng_below(rng, kinds);
    kept += !acyclic || from[kept] > to[kept];
  }
  return (ca_edges){kept, from, to, kind};
}

static int contains(const ca_sets *sets, int i, int node) {
  CA_EACH (item, *sets, i)
    if (*item == node)
      return 1;
  return 0;
}

static void check_any_graph(const ca_host *host, const ca_edges *edges, int n) {
  const ca_graph graph = ca_graph_new(host, n, edges);
  int *nodes = CA_NEW(host, int, n), ends[2];
  const int acyclic = ca_graph_order(host, &graph, NULL, nodes) == n;
  const int length = ca_graph_cycle(host, &graph, nodes);
  CHECK(acyclic == (length == 0));
  for (int i = 0; i < length; i++)
    CHECK(contains(&graph.children, nodes[i], nodes[(i + 1) % length]));
  ca_graph_extend(host, &graph, nodes);
  for (int e = 0; e < edges->count; e++)
    if (edges->kind[e] == CA_DIRECTED && nodes[edges->from[e]] >= 0)
      CHECK(nodes[edges->from[e]] < nodes[edges->to[e]]);
  if (ca_graph_almost_cycle(host, &graph, ends))
    CHECK(contains(&graph.siblings, ends[0], ends[1]));
  ca_sets districts;
  const int count = ca_graph_districts(host, &graph, &districts);
  CHECK(districts.start[count] == n);
  CHECK(ca_graph_redundant(host, edges, CA_NEW(host, int, edges->count)) <= edges->count);
}

/* A pillow separates its node from the earlier ones, and a blanket from all others. */
static void check_separators(const ca_host *host, const ca_graph *graph) {
  const int n = graph->nodes;
  int *order = CA_NEW(host, int, n);
  ca_sets pillows;
  CHECK(ca_graph_order(host, graph, NULL, order) == n);
  CHECK(ca_graph_pillows(host, graph, order, &pillows));
  for (int i = 0; i < n; i++) {
    char *node = CA_ZEROS(host, char, n), *given = CA_ZEROS(host, char, n);
    char *rest = CA_ZEROS(host, char, n);
    node[order[i]] = 1;
    for (int j = 0; j < i; j++)
      (contains(&pillows, i, order[j]) ? given : rest)[order[j]] = 1;
    CHECK(ca_graph_separated(host, graph, node, rest, given));
    const char *blanket = ca_graph_relatives(host, graph, CA_BLANKET, node);
    const char *parents = ca_graph_relatives(host, graph, CA_PARENTS, node);
    const char *ancestors = ca_graph_relatives(host, graph, CA_ANCESTORS, node);
    for (int v = 0; v < n; v++) {
      rest[v] = !blanket[v] && !node[v];
      CHECK(parents[v] <= ancestors[v] && parents[v] <= given[v]);
    }
    CHECK(ca_graph_separated(host, graph, node, rest, blanket));
  }
}

static void check_projection(const ca_host *host, ca_rng *rng, const ca_graph *graph) {
  enum { LATENT, X, Y, GIVEN, ROLES };
  char *role[ROLES];
  for (int r = 0; r < ROLES; r++)
    role[r] = CA_ZEROS(host, char, graph->nodes);
  for (int v = 0; v < graph->nodes; v++)
    role[v < 2 ? X + v : ca_rng_below(rng, 2) * GIVEN][v] = 1;
  ca_edges edges;
  CHECK(ca_graph_project(host, graph, role[LATENT], &edges));
  const ca_graph projected = ca_graph_new(host, graph->nodes, &edges);
  CHECK(ca_graph_separated(host, graph, role[X], role[Y], role[GIVEN]) ==
        ca_graph_separated(host, &projected, role[X], role[Y], role[GIVEN]));
}

int main(void) {
  const ca_host host = test_host(1);
  ca_rng rng = ca_rng_stream(1, 0);
  for (int trial = 0; trial < 2000; trial++) {
    const int nodes = 1 + ca_rng_below(&rng, 30);
    ca_edges edges = random_edges(&host, &rng, nodes, CA_UNDIRECTED, trial % 2);
    check_any_graph(&host, &edges, nodes);
    edges = random_edges(&host, &rng, nodes, CA_BIDIRECTED, 1);
    const ca_graph graph = ca_graph_new(&host, nodes, &edges);
    check_separators(&host, &graph);
    check_projection(&host, &rng, &graph);
    test_release();
  }
  return test_finish();
}
