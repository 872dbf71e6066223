/* The routine that tests a graph's claims against data. */
#include "routines.h"

#include "core/model/independence.h"
#include "core/node/marginal.h"
#include "core/node/node.h"
#include "r_progress.h"
#include "r_record.h"
#include "r_table.h"

#include <Rmath.h>

static double normal_quantile(double p) {
  return Rf_qnorm5(p, 0, 1, 1, 0);
}

static double log_t_tail(double t, double freedom) {
  return Rf_pt(t, freedom, 0, 1);
}

static ca_pillow read_columns(SEXP claim, const char *name, int columns) {
  SEXP set = r_field(claim, name);
  const int *members = r_ints(set, name, ANY_LENGTH, 0, columns - 1);
  r_require(Rf_xlength(set) <= columns, name);
  return (ca_pillow){Rf_length(set), members};
}

static ca_claim read_claim(SEXP claim, const ca_independence *problem) {
  const int d = problem->table.columns;
  const ca_claim read = {r_int(r_field(claim, "to"), "to", 0, d - 1),
                         read_columns(claim, "from", d), read_columns(claim, "given", d)};
  int width = 0;
  for (int k = 0; k < read.given.size; k++) {
    const int levels = problem->levels[read.given.members[k]];
    width += levels ? levels - 1 : 1;
  }
  r_require(width <= CA_MAX_PILLOW_WIDTH, "given");
  return read;
}

/* From a complete table that also has `levels`, and claims whose columns count from zero: a list of
 * `log_p` and `rank`, as ca_test_independence() gives them. */
SEXP call_test_independence(SEXP table, SEXP claims, SEXP report) {
  const ca_host host = r_host(1);
  ca_independence problem = {r_table(table), NULL, normal_quantile, log_t_tail};
  const int d = problem.table.columns;
  r_doubles(r_field(table, "values"), "values", ANY_LENGTH);
  r_require(problem.table.rows < 1 << 30, "values");
  problem.levels = r_ints(r_field(table, "levels"), "levels", d, 0, CA_MAX_LEVELS);
  for (int column = 0; column < d; column++)
    if (problem.levels[column])
      r_check_codes(&problem.table, column, problem.levels[column]);
  r_require(TYPEOF(claims) == VECSXP && Rf_xlength(claims) < 1 << 30, "claims");
  const int count = Rf_length(claims);
  ca_claim *read = CA_NEW(&host, ca_claim, count);
  R_xlen_t tests = 0;
  for (int k = 0; k < count; k++) {
    read[k] = read_claim(VECTOR_ELT(claims, k), &problem);
    tests += read[k].from.size;
  }
  const ca_progress progress = r_progress(report);

  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"log_p", "rank", ""}));
  double *log_p = REAL(SET_VECTOR_ELT(result, 0, Rf_allocVector(REALSXP, tests)));
  int *ranks = INTEGER(SET_VECTOR_ELT(result, 1, Rf_allocVector(INTSXP, count)));
  ca_test_independence(&host, &problem, count, read, progress, log_p, ranks);
  UNPROTECT(1);
  return result;
}
