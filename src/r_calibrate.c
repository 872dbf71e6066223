/* The routines that weigh a graph against the real rows. */
#include "routines.h"

#include "core/base/weights.h"
#include "core/model/calibrate.h"
#include "core/model/restore.h"
#include "core/node/marginal.h"
#include "r_record.h"
#include "r_table.h"

#include <float.h>

/* From a complete table that also has `levels` and `effective_rows`. */
static ca_evidence read_evidence(const ca_host *host, SEXP table, SEXP plan) {
  ca_evidence read = {r_factorisation(host, table, plan), NULL,
                      r_double(r_field(table, "effective_rows"), "effective_rows", 0, DBL_MAX)};
  r_doubles(r_field(table, "values"), "values", ANY_LENGTH);
  read.levels =
      r_ints(r_field(table, "levels"), "levels", read.problem.table.columns, 0, CA_MAX_LEVELS);
  return read;
}

/* A matrix with a column for each of the table's: what it needs, counted from zero, and then -1. */
SEXP call_restore_arrows(SEXP table, SEXP plan, SEXP is_tested, SEXP threads) {
  const ca_host serial = r_host(1);
  const ca_evidence evidence = read_evidence(&serial, table, plan);
  const int d = evidence.problem.table.columns;
  const ca_host host = r_host_for(threads, (double)evidence.problem.table.rows * d * d / 2);
  const int *tested = r_ints(is_tested, "is_tested", d, 0, 1);
  SEXP restored = PROTECT(Rf_allocMatrix(INTSXP, CA_MAX_RESTORED, d));
  ca_restore_arrows(&host, &evidence, tested, INTEGER(restored));
  UNPROTECT(1);
  return restored;
}

/* A matrix of the steps, curves and products that `target` has in the columns of `given`, which
 * hold numbers or else so many `levels`. */
SEXP call_find_shapes(SEXP given, SEXP levels, SEXP target, SEXP evidence) {
  enum { MOST = 8 };
  const ca_host host = r_host(1);
  ca_evidence read = {.problem.table = r_table(given)};
  const ca_table *table = &read.problem.table;
  r_doubles(r_field(given, "values"), "values", ANY_LENGTH);
  read.levels = r_ints(levels, "levels", table->columns, 0, CA_MAX_LEVELS);
  const ca_variable *variables = ca_table_variables(&host, &read, NULL);
  const double needed = r_double(evidence, "evidence", 0, DBL_MAX);
  int width = MOST, count = 0;
  for (int column = 0; column < table->columns; column++)
    width += ca_piece_count(variables + column);
  ca_search search = ca_search_new(&host, table->rows, width);
  ca_search_start(&search, table->rows, variables, r_doubles(target, "target", table->rows),
                  table->weights, ca_kish_size(table->rows, table->weights));
  for (int column = 0; column < table->columns; column++)
    ca_search_offer(&search, column);
  ca_feature found[MOST];
  while (count < MOST && ca_search_next(&search, needed, found + count))
    count++;
  SEXP shapes = Rf_allocMatrix(REALSXP, table->rows, count);
  for (int k = 0; k < count; k++)
    ca_feature_values(variables, found[k], table->rows,
                      REAL(shapes) + (size_t)k * (size_t)table->rows);
  return shapes;
}

/* A list of the `observed` and `implied` covariance of the matrix `terms`, whose columns are
 * functions of their `sources`; or NULL if the graph says nothing of them. */
SEXP call_implied_covariance(SEXP table, SEXP plan, SEXP terms, SEXP sources) {
  const ca_host host = r_host(1);
  const ca_evidence evidence = read_evidence(&host, table, plan);
  ca_formula formula;
  int rows;
  formula.values = r_matrix(terms, "terms", &rows, &formula.count);
  r_require(rows == evidence.problem.table.rows, "terms");
  r_require(TYPEOF(sources) == VECSXP && Rf_xlength(sources) == formula.count, "sources");
  ca_pillow *sets = CA_NEW(&host, ca_pillow, formula.count);
  for (int k = 0; k < formula.count; k++) {
    SEXP set = VECTOR_ELT(sources, k);
    sets[k] = (ca_pillow){
        Rf_length(set), r_ints(set, "sources", ANY_LENGTH, 0, evidence.problem.table.columns - 1)};
    r_require(sets[k].size > 0, "sources");
  }
  formula.sources = sets;
  const char *names[] = {"observed", "implied", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  for (int k = 0; k < 2; k++)
    SET_VECTOR_ELT(result, k, Rf_allocMatrix(REALSXP, formula.count, formula.count));
  const int asserts = ca_implied_covariance(&host, &evidence, &formula, REAL(VECTOR_ELT(result, 0)),
                                            REAL(VECTOR_ELT(result, 1)));
  UNPROTECT(1);
  return asserts ? result : R_NilValue;
}

/* The weights, or NULL if there are none. */
SEXP call_tilt(SEXP table, SEXP responses, SEXP covariance) {
  const ca_host host = r_host(1);
  const ca_table read = r_table(table);
  const int count = r_int(responses, "responses", 1, read.columns);
  const double *wanted = r_doubles(covariance, "covariance", (R_xlen_t)read.columns * read.columns);
  SEXP weights = PROTECT(Rf_allocVector(REALSXP, read.rows));
  const int is_met = ca_tilt(&host, &read, count, wanted, REAL(weights));
  UNPROTECT(1);
  return is_met ? weights : R_NilValue;
}
