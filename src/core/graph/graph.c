#include "graph_containers.h"

#include <stdlib.h>

/* ---- Construction and order ---- */

/* For each node, the other ends of the edges of one kind that have it as `key`. */
static ca_sets adjacency(const ca_host *host, int nodes, const ca_edges *edges, int kind,
                         const int *key, const int *other) {
  const int symmetric = kind != CA_DIRECTED;
  int *start = CA_ZEROS(host, int, nodes + 2);
  for (int e = 0; e < edges->count; e++)
    if (edges->kind[e] == kind) {
      start[key[e] + 2]++;
      start[other[e] + 2] += symmetric;
    }
  for (int v = 0; v < nodes; v++)
    start[v + 2] += start[v + 1];
  int *items = CA_NEW(host, int, start[nodes + 1]);
  for (int e = 0, count = start[nodes + 1] ? edges->count : 0; e < count; e++)
    if (edges->kind[e] == kind) {
      items[start[key[e] + 1]++] = other[e];
      if (symmetric)
        items[start[other[e] + 1]++] = key[e];
    }
  return (ca_sets){start, items};
}

ca_graph ca_graph_new(const ca_host *host, int nodes, const ca_edges *edges) {
  return (ca_graph){nodes, adjacency(host, nodes, edges, CA_DIRECTED, edges->to, edges->from),
                    adjacency(host, nodes, edges, CA_DIRECTED, edges->from, edges->to),
                    adjacency(host, nodes, edges, CA_BIDIRECTED, edges->from, edges->to),
                    adjacency(host, nodes, edges, CA_UNDIRECTED, edges->from, edges->to)};
}

int ca_graph_redundant(const ca_host *host, const ca_edges *edges, int *redundant) {
  const key_set seen = new_key_set(host, edges->count);
  int count = 0;
  for (int e = 0; e < edges->count; e++) {
    const uint64_t key = edge_key(edges->from[e], edges->to[e], edges->kind[e]);
    uint64_t *slot = find_key(&seen, key);
    if (*slot || edges->from[e] == edges->to[e])
      redundant[count++] = e;
    *slot = key;
  }
  return count;
}

int ca_graph_order(const ca_host *host, const ca_graph *graph, const int *rank, int *order) {
  int *waiting = CA_NEW(host, int, graph->nodes), placed = 0;
  heap ready = {0, CA_NEW(host, long long, graph->nodes)};
  for (int v = 0; v < graph->nodes; v++) {
    waiting[v] = set_size(&graph->parents, v);
    if (!waiting[v])
      push(&ready, rank ? rank[v] : 0, v);
  }
  while (ready.size) {
    const int v = order[placed++] = pop(&ready);
    CA_EACH (child, graph->children, v)
      if (--waiting[*child] == 0)
        push(&ready, rank ? rank[*child] : 0, *child);
  }
  return placed;
}

int ca_graph_cycle(const ca_host *host, const ca_graph *graph, int *cycle) {
  node_set placed = new_node_set(host, graph->nodes);
  for (int i = 0, count = ca_graph_order(host, graph, NULL, cycle); i < count; i++)
    add(&placed, cycle[i]);
  if (placed.size == graph->nodes)
    return 0;
  /* Each unplaced node has an unplaced parent, so a walk upwards must meet itself. */
  node_set walk = new_node_set(host, graph->nodes);
  int v = 0, length = 0;
  while (placed.has[v])
    v++;
  while (!walk.has[v]) {
    add(&walk, v);
    const int *parent = graph->parents.items + graph->parents.start[v];
    while (placed.has[*parent])
      parent++;
    v = *parent;
  }
  cycle[length++] = v;
  while (walk.items[--walk.size] != v)
    cycle[length++] = walk.items[walk.size];
  return length;
}

/* ---- Relatives ---- */

/* A blanket holds all that a path of colliders joins to a seed. */
static void grow_blanket(const ca_graph *graph, node_set *set) {
  for (int i = 0, seeds = set->size; i < seeds; i++)
    add_all(set, &graph->children, set->items[i]);
  spread(set, &graph->siblings, NULL);
  for (int i = 0, colliders = set->size; i < colliders; i++)
    add_all(set, &graph->parents, set->items[i]);
}

const char *ca_graph_relatives(const ca_host *host, const ca_graph *graph, ca_relation relation,
                               const char *seeds) {
  node_set set = new_node_set(host, graph->nodes);
  for (int v = 0; v < graph->nodes; v++)
    if (seeds[v] && relation == CA_PARENTS)
      add_all(&set, &graph->parents, v);
    else if (seeds[v])
      add(&set, v);
  if (relation == CA_ANCESTORS)
    spread(&set, &graph->parents, NULL);
  if (relation == CA_BLANKET) {
    const int count = set.size;
    grow_blanket(graph, &set);
    for (int i = 0; i < count; i++)
      set.has[set.items[i]] = 0;
  }
  return set.has;
}

static int compare_ints(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

static void sort_ints(int *items, int count) {
  if (count > 1)
    qsort(items, (size_t)count, sizeof(int), compare_ints);
}

int ca_graph_districts(const ca_host *host, const ca_graph *graph, ca_sets *districts) {
  node_set seen = new_node_set(host, graph->nodes);
  int *start = CA_ZEROS(host, int, graph->nodes + 1), count = 0;
  for (int v = 0; v < graph->nodes; v++) {
    if (seen.has[v])
      continue;
    add(&seen, v);
    for (int i = start[count]; i < seen.size; i++)
      add_all(&seen, &graph->siblings, seen.items[i]);
    sort_ints(seen.items + start[count], seen.size - start[count]);
    start[++count] = seen.size;
  }
  *districts = (ca_sets){start, seen.items};
  return count;
}

/* Union-find, with the latest member of a district as its root. */
static int latest_member(int *later, int i) {
  while (later[i] != i)
    i = later[i] = later[later[i]];
  return i;
}

/* A node's pillow is its parents and, for each earlier district that it joins, that district's
 * latest member with its pillow. Each pillow is so reused once, and the cost follows the output. */
int ca_graph_pillows(const ca_host *host, const ca_graph *graph, const int *order,
                     ca_sets *pillows) {
  const int n = graph->nodes;
  int *position = CA_NEW(host, int, n), *later = CA_NEW(host, int, n);
  int *start = CA_ZEROS(host, int, n + 1);
  buffer out = new_buffer(host, graph->parents.start[n] + graph->siblings.start[n]);
  node_set pillow = new_node_set(host, n);
  for (int i = 0; i < n; i++)
    position[order[i]] = later[i] = i;
  for (int i = 0; i < n; i++) {
    CA_EACH (sibling, graph->siblings, order[i]) {
      const int latest = latest_member(later, position[*sibling]);
      if (latest < i) {
        later[latest] = i;
        add_all(&pillow, &(ca_sets){start, out.items}, latest);
        add(&pillow, latest);
      }
    }
    CA_EACH (parent, graph->parents, order[i])
      add(&pillow, position[*parent]);
    if (out.size + pillow.size > CA_GRAPH_MAX_OUTPUT)
      return 0;
    sort_ints(pillow.items, pillow.size);
    for (int k = 0; k < pillow.size; k++)
      append(host, &out, pillow.items[k]);
    start[i + 1] = out.size;
    clear(&pillow);
    if (i % POLL_EVERY == 0)
      host->poll();
  }
  for (int k = 0; k < out.size; k++)
    out.items[k] = order[out.items[k]];
  *pillows = (ca_sets){start, out.items};
  return 1;
}

/* ---- Separation ---- */

/* Follows walks, on which a collider is open if given and any other node is open if not. A walk
 * may turn round at a given descendant, so no ancestor sets are needed. State 2v + 1 is an arrival
 * at v by an arrowhead, and 2v by a tail. */
int ca_graph_separated(const ca_host *host, const ca_graph *graph, const char *x, const char *y,
                       const char *given) {
  node_set states = new_node_set(host, 2 * graph->nodes);
  for (int v = 0; v < graph->nodes; v++)
    if (x[v])
      add(&states, 2 * v);
  for (int i = 0; i < states.size; i++) {
    const int v = states.items[i] / 2, by_head = states.items[i] % 2;
    if (y[v])
      return 0;
    if (!given[v])
      CA_EACH (child, graph->children, v)
        add(&states, 2 * *child + 1);
    if (by_head == given[v]) {
      CA_EACH (parent, graph->parents, v)
        add(&states, 2 * *parent);
      CA_EACH (sibling, graph->siblings, v)
        add(&states, 2 * *sibling + 1);
    }
  }
  return 1;
}

int ca_graph_almost_cycle(const ca_host *host, const ca_graph *graph, int ends[2]) {
  node_set above = new_node_set(host, graph->nodes);
  for (int v = 0; v < graph->nodes; v++) {
    if (!set_size(&graph->siblings, v))
      continue;
    add_all(&above, &graph->parents, v);
    spread(&above, &graph->parents, NULL);
    CA_EACH (sibling, graph->siblings, v)
      if (above.has[*sibling]) {
        ends[0] = *sibling;
        ends[1] = v;
        return 1;
      }
    clear(&above);
    host->poll();
  }
  return 0;
}
