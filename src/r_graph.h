/* Reading a graph from R. */
#ifndef CA_R_GRAPH_H
#define CA_R_GRAPH_H

#include "core/graph/graph.h"
#include "r_support.h"

/* From the list behind an `admg`. Writes the number of its nodes too. */
ca_edges r_edges(const ca_host *host, SEXP graph, int *nodes);

#endif
