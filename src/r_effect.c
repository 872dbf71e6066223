/* The routines that identify and estimate an effect. */
#include "routines.h"

#include "core/graph/identify.h"
#include "core/model/effect.h"
#include "core/model/shapes.h"
#include "core/node/marginal.h"
#include "r_graph.h"
#include "r_record.h"
#include "r_table.h"

#include <float.h>
#include <limits.h>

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

static ca_effect read_effect(const ca_host *host, SEXP table, SEXP plan) {
  ca_effect effect = {.evidence = r_evidence(host, table, plan, r_field(plan, "levels"))};
  const int d = effect.evidence.problem.table.columns;
  for (int k = 0; k < d; k++)
    r_require(effect.evidence.problem.order[k] == k, "order");
  r_require(effect.evidence.effective_rows >= 0.5, "effective_rows");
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

/* A matrix of the steps, curves and products that `target` has in the columns of `given`, which
 * hold numbers or else so many `levels`. */
SEXP call_find_shapes(SEXP given, SEXP levels, SEXP target, SEXP evidence) {
  const ca_host host = r_host(1);
  ca_evidence read = {.problem.table = r_table(given)};
  const ca_table *table = &read.problem.table;
  r_doubles(r_field(given, "values"), "values", ANY_LENGTH);
  read.levels = r_ints(levels, "levels", table->columns, 0, CA_MAX_LEVELS);
  const ca_variable *variables = ca_table_variables(&host, &read, NULL);
  int *columns = CA_NEW(&host, int, table->columns), width = CA_MAX_SHAPES;
  for (int column = 0; column < table->columns; column++) {
    columns[column] = column;
    width += ca_piece_count(variables + column);
  }
  ca_search search = ca_search_new(&host, table->rows, width);
  ca_feature found[CA_MAX_SHAPES];
  const int count = ca_find_shapes(
      &host, &search, table, variables, (ca_pillow){table->columns, columns},
      r_doubles(target, "target", table->rows), r_double(evidence, "evidence", 0, DBL_MAX), found);
  SEXP shapes = Rf_allocMatrix(REALSXP, table->rows, count);
  for (int k = 0; k < count; k++)
    ca_feature_values(variables, found[k], table->rows,
                      REAL(shapes) + (size_t)k * (size_t)table->rows);
  return shapes;
}
