/* Latent projection (Verma 1993), for a graph that may already have bidirected edges. */
#include "graph_containers.h"

/* Fills `ends` with the nodes where a path that has an arrowhead at v and then only latent
 * non-colliders stops climbing: the latent ancestors, and the siblings of those and of v. */
static void add_sources(const ca_graph *graph, const char *latent, int v, node_set *ends,
                        node_set *above) {
  add_all(ends, &graph->siblings, v);
  add_all(above, &graph->parents, v);
  spread(above, &graph->parents, latent);
  for (int i = 0; i < above->size; i++)
    if (latent[above->items[i]]) {
      add(ends, above->items[i]);
      add_all(ends, &graph->siblings, above->items[i]);
    }
  clear(above);
}

int ca_graph_project(const ca_host *host, const ca_graph *graph, const char *latent,
                     ca_edges *edges) {
  const int n = graph->nodes, guess = graph->parents.start[n] + graph->siblings.start[n];
  buffer from = new_buffer(host, guess), to = new_buffer(host, guess);
  buffer kinds = new_buffer(host, guess);
  node_set ends = new_node_set(host, n), above = new_node_set(host, n);
  for (int kind = CA_DIRECTED; kind <= CA_BIDIRECTED; kind++)
    for (int v = 0; v < n; v++) {
      if (latent[v])
        continue;
      if (kind == CA_DIRECTED)
        add_all(&ends, &graph->children, v);
      else
        add_sources(graph, latent, v, &ends, &above);
      spread(&ends, &graph->children, latent);
      for (int i = 0; i < ends.size; i++)
        if (!latent[ends.items[i]] && (kind == CA_DIRECTED || ends.items[i] > v)) {
          append(host, &from, v);
          append(host, &to, ends.items[i]);
          append(host, &kinds, kind);
        }
      if (from.size > CA_GRAPH_MAX_OUTPUT)
        return 0;
      clear(&ends);
      if (v % POLL_EVERY == 0)
        host->poll();
    }
  *edges = (ca_edges){from.size, from.items, to.items, kinds.items};
  return 1;
}
