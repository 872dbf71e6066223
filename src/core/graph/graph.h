/* Acyclic directed mixed graphs on nodes 0 to n - 1 (Richardson 2003). */
#ifndef CA_GRAPH_H
#define CA_GRAPH_H

#include "../base/host.h"

#include <stdint.h>

/* The most entries that one call may return, over all its sets or edges. */
#define CA_GRAPH_MAX_OUTPUT 20000000

enum { CA_DIRECTED = 1, CA_BIDIRECTED = 2, CA_UNDIRECTED = 3 };

typedef struct {
  int count;
  const int *from, *to, *kind;
} ca_edges;

/* Set i is items[start[i]] to items[start[i + 1] - 1]. */
typedef struct {
  int *start, *items;
} ca_sets;

/* `siblings` share a bidirected edge and `neighbours` an undirected one. */
typedef struct {
  int nodes;
  ca_sets parents, children, siblings, neighbours;
} ca_graph;

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared. */
#define CA_EACH(item, sets, i)                                                                     \
  for (const int *item = (sets).items + (sets).start[i];                                           \
       item < (sets).items + (sets).start[(i) + 1]; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Where a key starts in a hash table of 2^bits slots. */
static inline size_t ca_graph_slot(uint64_t key, int bits) {
  return (size_t)(key * 0x9e3779b97f4a7c15U >> (64 - bits));
}

ca_graph ca_graph_new(const ca_host *host, int nodes, const ca_edges *edges);

/* Lists the edges that repeat an earlier one, and loops, which in path models are variances.
 * Returns how many there are. */
int ca_graph_redundant(const ca_host *host, const ca_edges *edges, int *redundant);

/* Writes a topological order in which ties go to the lowest `rank` (NULL: the lowest node), and
 * returns how many nodes it placed. Fewer than all means a cycle. */
int ca_graph_order(const ca_host *host, const ca_graph *graph, const int *rank, int *order);

/* Writes the nodes of one directed cycle in their order and returns its length, or 0. */
int ca_graph_cycle(const ca_host *host, const ca_graph *graph, int *cycle);

typedef enum { CA_PARENTS, CA_ANCESTORS, CA_BLANKET, CA_RELATION_COUNT } ca_relation;

/* Flags the nodes that stand in `relation` to the seeds. Ancestors include the seeds; a blanket
 * leaves them out. */
const char *ca_graph_relatives(const ca_host *host, const ca_graph *graph, ca_relation relation,
                               const char *seeds);

/* The districts, in the order of their first nodes. Returns how many there are. */
int ca_graph_districts(const ca_host *host, const ca_graph *graph, ca_sets *districts);

/* Set i is the Markov pillow of order[i], itself sorted by `order`. Returns 0 past the limit. */
int ca_graph_pillows(const ca_host *host, const ca_graph *graph, const int *order,
                     ca_sets *pillows);

/* Whether `given` m-separates `x` from `y`. All three are flags for disjoint sets. */
int ca_graph_separated(const ca_host *host, const ca_graph *graph, const char *x, const char *y,
                       const char *given);

/* The latent projection, on the same node numbers. Returns 0 past the limit. */
int ca_graph_project(const ca_host *host, const ca_graph *graph, const char *latent,
                     ca_edges *edges);

/* Seeks directions for the undirected edges that add no cycle and no unshielded collider (Dor and
 * Tarsi 1992), following the node numbers where it can. Each edge then points to the end with the
 * higher `position`. If there are none, the nodes that it could not place get -1. */
void ca_graph_extend(const ca_host *host, const ca_graph *graph, int *position);

/* Finds a bidirected edge from a node to its descendant. Returns 0 if the graph is ancestral. */
int ca_graph_almost_cycle(const ca_host *host, const ca_graph *graph, int ends[2]);

#endif
