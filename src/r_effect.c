/* The routines that identify and estimate an effect. */
#include "routines.h"

#include "core/graph/identify.h"
#include "core/model/effect.h"
#include "core/node/marginal.h"
#include "r_record.h"
#include "r_table.h"

#include <float.h>
#include <limits.h>

/* From a list of the number of `nodes`, and of edges whose ends count from zero. */
static ca_graph read_model_graph(const ca_host *host, SEXP graph) {
  const int nodes = r_int(r_field(graph, "nodes"), "nodes", 1, CA_MAX_COLUMNS);
  SEXP kind = r_field(graph, "kind");
  const int *kinds = r_ints(kind, "kind", ANY_LENGTH, CA_DIRECTED, CA_BIDIRECTED);
  r_require(Rf_xlength(kind) <= INT_MAX / 16, "kind");
  const int count = Rf_length(kind);
  const ca_edges edges = {count, r_ints(r_field(graph, "from"), "from", count, 0, nodes - 1),
                          r_ints(r_field(graph, "to"), "to", count, 0, nodes - 1), kinds};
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

static ca_effect read_effect(const ca_host *host, SEXP table, SEXP plan) {
  ca_effect effect = {.evidence.problem = r_factorisation(host, table, plan)};
  const int d = effect.evidence.problem.table.columns;
  for (int k = 0; k < d; k++)
    r_require(effect.evidence.problem.order[k] == k, "order");
  r_doubles(r_field(table, "values"), "values", ANY_LENGTH);
  effect.evidence.effective_rows =
      r_double(r_field(table, "effective_rows"), "effective_rows", 0.5, DBL_MAX);
  effect.evidence.levels = r_ints(r_field(plan, "levels"), "levels", d, 0, CA_MAX_LEVELS);
  effect.treatment = r_int(r_field(plan, "treatment"), "treatment", 0, d - 2);
  effect.outcome = r_int(r_field(plan, "outcome"), "outcome", effect.treatment + 1, d - 1);
  effect.views = r_ints(r_field(plan, "views"), "views", d, 0, CA_VIEW_COUNT - 1);
  effect.is_binary = r_flag(r_field(plan, "is_binary"), "is_binary");
  effect.is_curve = r_flag(r_field(plan, "is_curve"), "is_curve");
  for (int column = effect.treatment + 1; column < d; column++)
    effect.parts_paths |= effect.views[column] != effect.views[effect.outcome];
  return effect;
}

/* The outcome's mean in each scenario, or NULL if the rows cannot give it. `pairs` has for each two
 * columns of `settings`, counted from zero; see ca_scenarios. */
SEXP call_effect_means(SEXP table, SEXP plan, SEXP settings, SEXP pairs) {
  const ca_host host = r_host(1);
  const ca_effect effect = read_effect(&host, table, plan);
  ca_scenarios scenarios;
  int rows, columns;
  scenarios.settings = r_matrix(settings, "settings", &rows, &columns);
  r_require(rows == effect.evidence.problem.table.rows, "settings");
  scenarios.pairs = r_ints(pairs, "pairs", ANY_LENGTH, 0, columns - 1);
  r_require(Rf_xlength(pairs) % 2 == 0 && Rf_xlength(pairs) <= INT_MAX, "pairs");
  scenarios.count = Rf_length(pairs) / 2;
  SEXP means = PROTECT(Rf_allocVector(REALSXP, scenarios.count));
  const int is_estimable = ca_effect_means(&host, &effect, &scenarios, REAL(means));
  UNPROTECT(1);
  return is_estimable ? means : R_NilValue;
}
