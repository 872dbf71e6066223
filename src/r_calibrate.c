/* The routines that weigh a graph against the real rows. */
#include "routines.h"

#include "core/model/calibrate.h"
#include "core/model/restore.h"
#include "r_progress.h"
#include "r_record.h"
#include "r_table.h"

/* A matrix with a column for each of the table's: what it needs, counted from zero, and then -1. */
SEXP call_restore_arrows(SEXP table, SEXP plan, SEXP is_tested, SEXP threads, SEXP report) {
  const ca_host serial = r_host(1);
  const ca_evidence evidence = r_evidence(&serial, table, plan, r_field(table, "levels"));
  const int d = evidence.problem.table.columns;
  ca_host host = r_host_for(threads, (double)evidence.problem.table.rows * d * d / 2);
  host.progress = r_progress(report);
  const int *tested = r_ints(is_tested, "is_tested", d, 0, 1);
  SEXP restored = PROTECT(Rf_allocMatrix(INTSXP, CA_MAX_RESTORED, d));
  ca_restore_arrows(&host, &evidence, tested, INTEGER(restored));
  UNPROTECT(1);
  return restored;
}

/* A list of the `observed` and `implied` covariance of the matrix `terms`, whose columns are
 * functions of their `sources`; or NULL if the graph says nothing of them. */
SEXP call_implied_covariance(SEXP table, SEXP plan, SEXP terms, SEXP sources, SEXP report) {
  ca_host host = r_host(1);
  host.progress = r_progress(report);
  const ca_evidence evidence = r_evidence(&host, table, plan, r_field(table, "levels"));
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
