/* Consistent extension: places nodes from last to first, always taking one that can come last. */
#include "graph_containers.h"

typedef struct {
  const ca_graph *graph;
  key_set adjacent;
  int *position, *children_left;
  /* A copy of graph->neighbours, whose set v ends at end[v] and sheds placed nodes. */
  int *neighbours, *end;
} extension;

static key_set adjacent_pairs(const ca_host *host, const ca_graph *graph) {
  const ca_sets *kinds[] = {&graph->parents, &graph->siblings, &graph->neighbours};
  const int n = graph->nodes;
  const key_set pairs =
      new_key_set(host, kinds[0]->start[n] + (kinds[1]->start[n] + kinds[2]->start[n]) / 2);
  for (int k = 0; k < 3; k++)
    for (int v = 0; v < n; v++)
      CA_EACH (u, *kinds[k], v) {
        const uint64_t key = edge_key(*u, v, CA_UNDIRECTED);
        *find_key(&pairs, key) = key;
      }
  return pairs;
}

static int shielded(const extension *e, int u, int w) {
  return u == w || *find_key(&e->adjacent, edge_key(u, w, CA_UNDIRECTED));
}

/* Puts an unplaced neighbour of v at index i, if any is left. */
static int has_neighbour_at(extension *e, int v, int i) {
  while (i < e->end[v] && e->position[e->neighbours[i]] >= 0)
    e->neighbours[i] = e->neighbours[--e->end[v]];
  return i < e->end[v];
}

/* v has no child left, and each undirected edge, once it points at v, is shielded from every
 * other arrowhead at v. */
static int can_be_last(extension *e, int v) {
  if (e->children_left[v])
    return 0;
  const int first = e->graph->neighbours.start[v];
  for (int i = first; has_neighbour_at(e, v, i); i++) {
    const int u = e->neighbours[i];
    for (int j = first; j < i; j++)
      if (!shielded(e, u, e->neighbours[j]))
        return 0;
    CA_EACH (w, e->graph->parents, v)
      if (!shielded(e, u, *w))
        return 0;
    CA_EACH (w, e->graph->siblings, v)
      if (!shielded(e, u, *w))
        return 0;
  }
  return 1;
}

static int *copy_ints(const ca_host *host, const int *items, int count) {
  return memcpy(CA_NEW(host, int, count), items, (size_t)count * sizeof(int));
}

static void reconsider(heap *candidates, char *refused, int nodes, int v) {
  if (refused[v])
    push(candidates, nodes - v, v);
  refused[v] = 0;
}

void ca_graph_extend(const ca_host *host, const ca_graph *graph, int *position) {
  const int n = graph->nodes;
  extension e = {graph,
                 adjacent_pairs(host, graph),
                 position,
                 CA_NEW(host, int, n),
                 copy_ints(host, graph->neighbours.items, graph->neighbours.start[n]),
                 copy_ints(host, graph->neighbours.start + 1, n)};
  heap candidates = {0, CA_NEW(host, long long, n)};
  char *refused = CA_ZEROS(host, char, n);
  for (int v = n - 1; v >= 0; v--) {
    position[v] = -1;
    e.children_left[v] = set_size(&graph->children, v);
    push(&candidates, n - v, v);
  }
  for (int left = n; candidates.size; host->poll()) {
    const int v = pop(&candidates);
    refused[v] = (char)!can_be_last(&e, v);
    if (refused[v])
      continue;
    position[v] = --left;
    /* Only the loss of a child or a neighbour can change a refusal. */
    CA_EACH (parent, graph->parents, v)
      if (--e.children_left[*parent] == 0)
        reconsider(&candidates, refused, n, *parent);
    CA_EACH (neighbour, graph->neighbours, v)
      reconsider(&candidates, refused, n, *neighbour);
  }
}
