/* The routines that identify an effect. */
#include "routines.h"

#include "core/base/factorisation.h"
#include "core/graph/identify.h"
#include "r_graph.h"
#include "r_record.h"

/* A model's graph is small, and has no undirected edge. */
static ca_graph read_model_graph(const ca_host *host, SEXP graph) {
  int nodes;
  const ca_edges edges = r_edges(host, graph, &nodes);
  r_require(nodes >= 1 && nodes <= CA_MAX_COLUMNS, "nodes");
  r_ints(r_field(graph, "kind"), "kind", ANY_LENGTH, CA_DIRECTED, CA_BIDIRECTED);
  return ca_graph_new(host, nodes, &edges);
}

static const char *read_node_flags(const ca_host *host, SEXP x, const char *name, int nodes) {
  const int *values = r_ints(x, name, nodes, 0, 1);
  char *flags = CA_NEW(host, char, nodes);
  for (int v = 0; v < nodes; v++)
    flags[v] = (char)values[v];
  return flags;
}

/* A flag for each node of a hedge, or NULL if the effect is identified. */
SEXP call_find_hedge(SEXP graph, SEXP treatments, SEXP outcomes) {
  const ca_host host = r_host(1);
  const ca_graph read = read_model_graph(&host, graph);
  const char *set = read_node_flags(&host, treatments, "treatments", read.nodes);
  const char *hedge =
      ca_graph_hedge(&host, &read, set, read_node_flags(&host, outcomes, "outcomes", read.nodes));
  if (!hedge)
    return R_NilValue;
  SEXP flags = Rf_allocVector(LGLSXP, read.nodes);
  for (int v = 0; v < read.nodes; v++)
    LOGICAL(flags)[v] = hedge[v] != 0;
  return flags;
}

/* The nodes of the path, counted from zero; see ca_graph_confounded_child(). */
SEXP call_confounded_child(SEXP graph, SEXP treatments, SEXP exempt, SEXP within) {
  const ca_host host = r_host(1);
  const ca_graph read = read_model_graph(&host, graph);
  const char *set = read_node_flags(&host, treatments, "treatments", read.nodes);
  const char *spared = read_node_flags(&host, exempt, "exempt", read.nodes);
  const char *allowed = read_node_flags(&host, within, "within", read.nodes);
  int *path = CA_NEW(&host, int, read.nodes);
  const int length = ca_graph_confounded_child(&host, &read, set, spared, allowed, path);
  SEXP nodes = Rf_allocVector(INTSXP, length);
  for (int k = 0; k < length; k++)
    INTEGER(nodes)[k] = path[k];
  return nodes;
}
