/* Graphs for R. Each routine takes the list behind an `admg`, whose nodes count from 1. */
#include "r_graph.h"
#include "routines.h"

#include <limits.h>

/* Far past the limits that users meet in R, and low enough that no sum of counts overflows. */
#define MAX_ITEMS (INT_MAX / 16)

typedef struct {
  ca_host host;
  ca_graph graph;
  SEXP names;
} named_graph;

static int *read_nodes(const ca_host *host, SEXP x, const char *name, R_xlen_t length, int nodes) {
  const int *values = r_ints(x, name, length, 1, nodes);
  const R_xlen_t count = Rf_xlength(x);
  int *from_zero = CA_NEW(host, int, count);
  for (R_xlen_t i = 0; i < count; i++)
    from_zero[i] = values[i] - 1;
  return from_zero;
}

ca_edges r_edges(const ca_host *host, SEXP graph, int *nodes) {
  SEXP names = r_field(graph, "nodes"), kind = r_field(graph, "kind");
  if (TYPEOF(names) != STRSXP || Rf_xlength(names) > MAX_ITEMS || Rf_xlength(kind) > MAX_ITEMS)
    Rf_error("`graph` must have a character vector of nodes, and at most %d edges.", MAX_ITEMS);
  const int count = Rf_length(kind);
  *nodes = Rf_length(names);
  return (ca_edges){count, read_nodes(host, r_field(graph, "from"), "from", count, *nodes),
                    read_nodes(host, r_field(graph, "to"), "to", count, *nodes),
                    r_ints(kind, "kind", count, CA_DIRECTED, CA_UNDIRECTED)};
}

static named_graph read_graph(SEXP graph) {
  const ca_host host = r_host(1);
  int nodes;
  const ca_edges edges = r_edges(&host, graph, &nodes);
  return (named_graph){host, ca_graph_new(&host, nodes, &edges), r_field(graph, "nodes")};
}

static const char *read_flags(const named_graph *g, SEXP nodes, const char *name) {
  const int *values = r_ints(nodes, name, ANY_LENGTH, 1, g->graph.nodes);
  char *flags = CA_ZEROS(&g->host, char, g->graph.nodes);
  for (R_xlen_t i = 0; i < Rf_xlength(nodes); i++)
    flags[values[i] - 1] = 1;
  return flags;
}

static const int *read_order(const named_graph *g, SEXP rank) {
  const int n = g->graph.nodes;
  int *order = CA_NEW(&g->host, int, n);
  const int *ranks = Rf_isNull(rank) ? NULL : r_ints(rank, "rank", n, 0, INT_MAX);
  if (ca_graph_order(&g->host, &g->graph, ranks, order) < n)
    Rf_error("`graph` has a cycle.");
  return order;
}

static SEXP write_names(const named_graph *g, const int *nodes, int count) {
  SEXP out = PROTECT(Rf_allocVector(STRSXP, count));
  for (int i = 0; i < count; i++)
    SET_STRING_ELT(out, i, STRING_ELT(g->names, nodes[i]));
  UNPROTECT(1);
  return out;
}

static SEXP write_sets(const named_graph *g, const ca_sets *sets, int count) {
  SEXP out = PROTECT(Rf_allocVector(VECSXP, count));
  for (int i = 0; i < count; i++)
    SET_VECTOR_ELT(
        out, i, write_names(g, sets->items + sets->start[i], sets->start[i + 1] - sets->start[i]));
  UNPROTECT(1);
  return out;
}

static SEXP write_ints(const int *values, int count, int offset) {
  SEXP out = Rf_allocVector(INTSXP, count);
  int *target = INTEGER(out);
  for (int i = 0; i < count; i++)
    target[i] = values[i] + offset;
  return out;
}

/* Printable ASCII without outer spaces, so that equal text is the same string in R's cache. */
static int is_plain(SEXP label) {
  const char *text = CHAR(label);
  const int length = Rf_length(label);
  int plain = label != NA_STRING && length > 0 && text[0] != ' ' && text[length - 1] != ' ';
  for (int i = 0; i < length; i++)
    plain &= text[i] >= ' ' && text[i] <= '~';
  return plain;
}

/* Numbers an edge list's labels in the order that they appear, and says if all are plain. */
SEXP call_graph_labels(SEXP from, SEXP to) {
  if (TYPEOF(from) != STRSXP || TYPEOF(to) != STRSXP || Rf_xlength(from) != Rf_xlength(to) ||
      Rf_xlength(from) > MAX_ITEMS)
    Rf_error("`from` and `to` must be text of one length, at most %d.", MAX_ITEMS);
  const ca_host host = r_host(1);
  const int edges = Rf_length(from);
  int bits = 1, count = 0, plain = 1;
  while (1 << bits < 3 * edges)
    bits++;
  int *table = CA_ZEROS(&host, int, 1 << bits);
  SEXP *seen = CA_NEW(&host, SEXP, 2 * edges);
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"from", "to", "labels", "plain", ""}));
  const SEXP *text[2] = {STRING_PTR_RO(from), STRING_PTR_RO(to)};
  int *ends[2];
  for (int side = 0; side < 2; side++)
    ends[side] = INTEGER(SET_VECTOR_ELT(out, side, Rf_allocVector(INTSXP, edges)));
  for (int i = 0; i < 2 * edges; i++) {
    SEXP label = text[i % 2][i / 2];
    size_t slot = ca_graph_slot((uintptr_t)label, bits);
    while (table[slot] && seen[table[slot] - 1] != label)
      slot = (slot + 1) % ((size_t)1 << bits);
    if (!table[slot]) {
      seen[count++] = label;
      table[slot] = count;
    }
    ends[i % 2][i / 2] = table[slot];
  }
  SEXP labels = SET_VECTOR_ELT(out, 2, Rf_allocVector(STRSXP, count));
  for (int i = 0; i < count; i++) {
    SET_STRING_ELT(labels, i, seen[i]);
    plain &= is_plain(seen[i]);
  }
  SET_VECTOR_ELT(out, 3, Rf_ScalarLogical(plain));
  UNPROTECT(1);
  return out;
}

SEXP call_graph_redundant(SEXP graph) {
  const ca_host host = r_host(1);
  int nodes;
  const ca_edges edges = r_edges(&host, graph, &nodes);
  int *redundant = CA_NEW(&host, int, edges.count);
  return write_ints(redundant, ca_graph_redundant(&host, &edges, redundant), 1);
}

SEXP call_graph_cycle(SEXP graph) {
  const named_graph g = read_graph(graph);
  int *cycle = CA_NEW(&g.host, int, g.graph.nodes);
  return write_names(&g, cycle, ca_graph_cycle(&g.host, &g.graph, cycle));
}

SEXP call_graph_almost_cycle(SEXP graph) {
  const named_graph g = read_graph(graph);
  int ends[2] = {0, 0};
  return write_names(&g, ends, 2 * ca_graph_almost_cycle(&g.host, &g.graph, ends));
}

SEXP call_graph_order(SEXP graph, SEXP rank) {
  const named_graph g = read_graph(graph);
  return write_names(&g, read_order(&g, rank), g.graph.nodes);
}

SEXP call_graph_relatives(SEXP graph, SEXP relation, SEXP seeds) {
  const named_graph g = read_graph(graph);
  const ca_relation wanted = (ca_relation)r_int(relation, "relation", 0, CA_RELATION_COUNT - 1);
  const char *found = ca_graph_relatives(&g.host, &g.graph, wanted, read_flags(&g, seeds, "seeds"));
  int *nodes = CA_NEW(&g.host, int, g.graph.nodes), count = 0;
  for (int v = 0; v < g.graph.nodes; v++)
    if (found[v])
      nodes[count++] = v;
  return write_names(&g, nodes, count);
}

SEXP call_graph_districts(SEXP graph) {
  const named_graph g = read_graph(graph);
  ca_sets districts;
  const int count = ca_graph_districts(&g.host, &g.graph, &districts);
  return write_sets(&g, &districts, count);
}

/* NULL when the output is past the limit. */
SEXP call_graph_pillows(SEXP graph, SEXP rank) {
  const named_graph g = read_graph(graph);
  const int *order = read_order(&g, rank);
  ca_sets pillows;
  if (!ca_graph_pillows(&g.host, &g.graph, order, &pillows))
    return R_NilValue;
  SEXP out = PROTECT(write_sets(&g, &pillows, g.graph.nodes));
  Rf_setAttrib(out, R_NamesSymbol, PROTECT(write_names(&g, order, g.graph.nodes)));
  UNPROTECT(2);
  return out;
}

SEXP call_graph_separated(SEXP graph, SEXP x, SEXP y, SEXP given) {
  const named_graph g = read_graph(graph);
  return Rf_ScalarLogical(ca_graph_separated(&g.host, &g.graph, read_flags(&g, x, "x"),
                                             read_flags(&g, y, "y"),
                                             read_flags(&g, given, "given")));
}

/* NULL when the output is past the limit. */
SEXP call_graph_project(SEXP graph, SEXP latent) {
  const named_graph g = read_graph(graph);
  ca_edges edges;
  if (!ca_graph_project(&g.host, &g.graph, read_flags(&g, latent, "latent"), &edges))
    return R_NilValue;
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"from", "to", "kind", ""}));
  SET_VECTOR_ELT(out, 0, write_ints(edges.from, edges.count, 1));
  SET_VECTOR_ELT(out, 1, write_ints(edges.to, edges.count, 1));
  SET_VECTOR_ELT(out, 2, write_ints(edges.kind, edges.count, 0));
  UNPROTECT(1);
  return out;
}

/* Each node's place in the extension, or 0 for one that blocks it. */
SEXP call_graph_extend(SEXP graph) {
  const named_graph g = read_graph(graph);
  int *position = CA_NEW(&g.host, int, g.graph.nodes);
  ca_graph_extend(&g.host, &g.graph, position);
  return write_ints(position, g.graph.nodes, 1);
}
