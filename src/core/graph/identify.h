/* Whether a graph and the distribution of its nodes fix the effect of an intervention. */
#ifndef CA_IDENTIFY_H
#define CA_IDENTIFY_H

#include "graph.h"

/* The ID algorithm (Tian and Pearl 2002; Shpitser and Pearl 2006), for disjoint sets of flags.
 * Returns NULL if the effect is identified, and otherwise flags a hedge: a district of some
 * subgraph in which no sum can part the treatments from their effects. */
const char *ca_graph_hedge(const ca_host *host, const ca_graph *graph, const char *treatments,
                           const char *outcomes);

/* Writes a bidirected path that stays `within` some nodes, from one of the `treatments` to a child
 * of it that is not `exempt`. Returns its number of nodes, or 0 if there is none. */
int ca_graph_confounded_child(const ca_host *host, const ca_graph *graph, const char *treatments,
                              const char *exempt, const char *within, int *path);

#endif
