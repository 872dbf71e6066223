#include "routines.h"

#include "core/model/blend.h"
#include "core/model/sampler.h"
#include "r_table.h"

#include <limits.h>
#include <string.h>

static const ca_given *read_given(const ca_host *host, SEXP given, int columns) {
  const int *codes = r_ints(given, "given", columns, 0, CA_GIVEN_COUNT - 1);
  ca_given *read = CA_NEW(host, ca_given, columns);
  for (int column = 0; column < columns; column++)
    read[column] = (ca_given)codes[column];
  return read;
}

static const ca_rule *const *read_rules(const ca_host *host, SEXP rules,
                                        const ca_factorisation *problem) {
  const int columns = problem->table.columns;
  if (TYPEOF(rules) != VECSXP)
    Rf_error("`rules` must be a list.");
  const ca_rule **by_column = CA_ZEROS(host, const ca_rule *, columns);
  int *position = CA_NEW(host, int, columns);
  for (int k = 0; k < columns; k++)
    position[problem->order[k]] = k;
  for (R_xlen_t k = 0; k < Rf_xlength(rules); k++) {
    ca_rule *rule = CA_NEW(host, ca_rule, 1);
    *rule = r_rule(VECTOR_ELT(rules, k), columns);
    for (int source = 0; source < rule->source_count; source++)
      if (position[rule->sources[source]] >= position[rule->column])
        Rf_error("A rule's sources must precede its column.");
    by_column[rule->column] = rule;
  }
  return by_column;
}

/* One bit for each kind of term that the predictor kept. */
static int kinds_in(const ca_predictor *predictor) {
  int kinds = 0;
  for (int k = 0; k < predictor->count; k++)
    kinds |= 1 << predictor->terms[k].kind;
  return kinds;
}

/* A column for each node: family, gates, kinds of term, warp and tail. */
static SEXP describe_models(const ca_network *network) {
  enum { FIELDS = 5 };
  const int columns = network->problem.table.columns;
  SEXP models = Rf_allocMatrix(INTSXP, FIELDS, columns);
  for (int column = 0; column < columns; column++) {
    const ca_conditional *c = network->conditionals + column;
    int *out = INTEGER(models) + (size_t)FIELDS * column;
    out[0] = (int)c->family;
    out[1] = c->gate_count;
    out[2] = kinds_in(&c->ordinal.predictor) | kinds_in(&c->location.mean) |
             kinds_in(&c->location.spread);
    for (int k = 0; k < c->gate_count; k++)
      out[2] |= kinds_in(&c->gates[k].predictor);
    out[3] = c->location.is_warped;
    out[4] = c->location.tail > 0;
  }
  return models;
}

/* A list of `columns` and `models`, or else of the column, counted from one, that is `unfitted`
 * or that breaks its rule and is `impossible`. The columns start with the rows of the matrix
 * `lead`, which saves copying them behind the real rows later. */
SEXP call_sample_graph(SEXP table, SEXP plan, SEXP given, SEXP rules, SEXP size, SEXP lead,
                       SEXP threads) {
  const ca_host serial = r_host(1);
  const ca_factorisation problem = r_factorisation(&serial, table, plan);
  const int columns = problem.table.columns, rows = r_int(size, "size", 0, INT_MAX / 2);
  const ca_host host = r_host_for(threads, ((double)problem.table.rows + rows) * columns);
  const ca_given *types = read_given(&host, given, columns);
  const ca_rule *const *by_column = read_rules(&host, rules, &problem);
  const uint64_t seed = r_seed();

  const char *names[] = {"columns", "models", "unfitted", "impossible", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  ca_network network;
  const int unfitted = ca_fit_network(&host, &problem, types, by_column, rows, seed, &network);
  if (unfitted >= 0) {
    SET_VECTOR_ELT(result, 2, Rf_ScalarInteger(unfitted + 1));
  } else {
    double **arrays = CA_NEW(&host, double *, columns);
    SET_VECTOR_ELT(result, 0, r_new_columns(lead, columns, rows, arrays));
    SET_VECTOR_ELT(result, 1, describe_models(&network));
    const int impossible = ca_sample_network(&host, &network, rows, ~seed, arrays);
    if (impossible >= 0)
      SET_VECTOR_ELT(result, 3, Rf_ScalarInteger(impossible + 1));
  }
  UNPROTECT(1);
  return result;
}

/* The weight for the synthetic columns, and the column, counted from one, that lowered it.
 * Their first `lead` rows are real, and are skipped. */
SEXP call_choose_lambda(SEXP table, SEXP columns, SEXP synthetic, SEXP lead, SEXP highest) {
  const ca_host host = r_host(1);
  const ca_table real = r_table(table);
  const int *used = r_ints(columns, "columns", ANY_LENGTH, 0, real.columns - 1);
  if (Rf_xlength(columns) > CA_MAX_BLEND_COLUMNS)
    Rf_error("`columns` must have at most %d elements.", CA_MAX_BLEND_COLUMNS);
  int size;
  const double **made = r_columns(&host, synthetic, real.columns, &size);
  const int skipped = r_int(lead, "lead", 0, size);
  for (int k = 0; k < real.columns; k++)
    made[k] += skipped;
  const ca_blend blend = ca_choose_blend(&host, &real, used, Rf_length(columns), made,
                                         size - skipped, r_double(highest, "highest", 0, 1));
  SEXP result = Rf_allocVector(REALSXP, 2);
  REAL(result)[0] = blend.lambda;
  REAL(result)[1] = blend.worst + 1;
  return result;
}
