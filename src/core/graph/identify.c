#include "identify.h"

#include "graph_containers.h"

/* Makes `set` all that `steps` reach from the seeds without leaving `within` (NULL: anywhere). */
static void reach(node_set *set, const node_set *seeds, const ca_sets *steps, const char *within) {
  clear(set);
  for (int i = 0; i < seeds->size; i++)
    add(set, seeds->items[i]);
  for (int i = 0; i < set->size; i++)
    CA_EACH (node, *steps, set->items[i])
      if (!within || within[*node])
        add(set, *node);
}

const char *ca_graph_hedge(const ca_host *host, const ca_graph *graph, const char *treatments,
                           const char *outcomes) {
  const int n = graph->nodes;
  node_set seeds = new_node_set(host, n), needed = new_node_set(host, n),
           target = new_node_set(host, n), district = new_node_set(host, n),
           ancestors = new_node_set(host, n);
  char *is_free = CA_NEW(host, char, n), *is_done = CA_ZEROS(host, char, n);
  for (int v = 0; v < n; v++) {
    is_free[v] = (char)!treatments[v];
    if (outcomes[v])
      add(&seeds, v);
  }
  /* The effect is a sum of products of one kernel for each district of these nodes. */
  reach(&needed, &seeds, &graph->parents, is_free);
  for (int i = 0; i < needed.size; i++) {
    if (is_done[needed.items[i]])
      continue;
    clear(&seeds);
    add(&seeds, needed.items[i]);
    reach(&target, &seeds, &graph->siblings, needed.has);
    for (int k = 0; k < target.size; k++)
      is_done[target.items[k]] = 1;
    /* A kernel gives those of its ancestral sets by summing, and of their districts by dividing. */
    for (const char *known = NULL; !known || ancestors.size > target.size; known = ancestors.has) {
      reach(&district, &target, &graph->siblings, known);
      reach(&ancestors, &target, &graph->parents, district.has);
      if (ancestors.size == district.size && district.size > target.size)
        return district.has;
    }
    if (i % POLL_EVERY == 0)
      host->poll();
  }
  return NULL;
}

/* Writes the path from the start of a breadth-first search to `end`, and returns its length. */
static int trace_path(const int *previous, int end, int *path) {
  int length = 0;
  for (int v = end; v >= 0; v = previous[v])
    length++;
  for (int v = end, k = length; v >= 0; v = previous[v])
    path[--k] = v;
  return length;
}

int ca_graph_confounded_child(const ca_host *host, const ca_graph *graph, const char *treatments,
                              const char *exempt, const char *within, int *path) {
  node_set seen = new_node_set(host, graph->nodes), children = new_node_set(host, graph->nodes);
  int *previous = CA_NEW(host, int, graph->nodes);
  for (int start = 0; start < graph->nodes; start++) {
    if (!treatments[start] || !within[start])
      continue;
    add_all(&children, &graph->children, start);
    add(&seen, start);
    previous[start] = -1;
    for (int i = 0; i < seen.size; i++) {
      const int v = seen.items[i];
      if (children.has[v] && !exempt[v])
        return trace_path(previous, v, path);
      CA_EACH (next, graph->siblings, v)
        if (within[*next] && !seen.has[*next]) {
          previous[*next] = v;
          add(&seen, *next);
        }
    }
    clear(&seen);
    clear(&children);
    host->poll();
  }
  return 0;
}
