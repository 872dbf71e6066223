#include "core/graph/lingam.h"
#include "r_progress.h"
#include "routines.h"

#include <limits.h>

static const double *read_square(SEXP x, const char *name, int *size) {
  int rows;
  const double *values = r_matrix(x, name, &rows, size);
  if (rows != *size || rows < 1)
    Rf_error("`%s` must be square.", name);
  return values;
}

SEXP call_lingam_order(SEXP x, SEXP correlation, SEXP before, SEXP report) {
  int n, columns, d;
  const double *values = r_matrix(x, "x", &n, &columns);
  const double *correlations = read_square(correlation, "correlation", &d);
  if (columns != d || n <= d)
    Rf_error("`x` must have the columns of `correlation`, and more rows than that.");
  const int *constraints = r_ints(before, "before", (R_xlen_t)d * d, 0, 1);
  const ca_host host = r_host(1);
  SEXP out = PROTECT(Rf_allocVector(INTSXP, d));
  int *order = INTEGER(out);
  if (!ca_lingam_order(&host, n, d, values, correlations, constraints, r_progress(report), order))
    Rf_error("`before` has a cycle.");
  for (int i = 0; i < d; i++)
    order[i]++;
  UNPROTECT(1);
  return out;
}

SEXP call_lingam_prune(SEXP correlation, SEXP rows, SEXP known) {
  int d;
  const double *correlations = read_square(correlation, "correlation", &d);
  const int n = r_int(rows, "rows", d + 1, INT_MAX);
  const int *knowledge = r_ints(known, "known", (R_xlen_t)d * d, CA_EDGE_FREE, CA_EDGE_FORBIDDEN);
  const ca_host host = r_host(1);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, d, d));
  ca_lingam_prune(&host, n, d, correlations, knowledge, REAL(out));
  UNPROTECT(1);
  return out;
}
