#include "routines.h"

#include "core/tree/tree.h"
#include "r_table.h"

#include <R_ext/Utils.h>
#include <limits.h>
#include <math.h>

/* A list of `columns` and `weight`, or NULL if more than `limit` paths survive. */
SEXP call_grow_tree(SEXP table, SEXP plan, SEXP bandwidths, SEXP threshold, SEXP limit) {
  const ca_host host = r_host(1);
  const ca_factorisation problem = r_factorisation(&host, table, plan);
  const int columns = problem.table.columns;
  const size_t most = (size_t)r_int(limit, "limit", 0, INT_MAX);
  ca_tree *tree = ca_tree_new(&host, &problem, r_doubles(bandwidths, "bandwidths", columns),
                              r_double(threshold, "threshold", 0, 1));
  const size_t rows = ca_tree_count(tree, most);
  if (rows > most)
    return R_NilValue;

  const char *names[] = {"columns", "weight", ""};
  double **arrays = CA_NEW(&host, double *, columns);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(result, 0, r_new_columns(columns, (R_xlen_t)rows, arrays));
  SEXP weight = SET_VECTOR_ELT(result, 1, Rf_allocVector(REALSXP, (R_xlen_t)rows));
  if (rows > 0)
    ca_tree_fill(tree, arrays, REAL(weight));
  UNPROTECT(1);
  return result;
}

/* Silverman's rule on the values that are not NA. */
SEXP call_silverman_bandwidth(SEXP column) {
  const ca_host host = r_host(1);
  if (TYPEOF(column) != REALSXP)
    Rf_error("`column` must have type double.");
  const double *values = REAL_RO(column);
  double *x = CA_NEW(&host, double, Rf_xlength(column)), mean = 0, squares = 0, quartiles[2];
  int n = 0;
  for (int i = 0; i < Rf_length(column); i++)
    if (!isnan(values[i]))
      mean += x[n++] = values[i];
  if (n < 2)
    return Rf_ScalarReal(0);
  for (int i = 0; i < n; i++)
    squares += (x[i] - mean / n) * (x[i] - mean / n);
  for (int k = 0; k < 2; k++) {
    const double position = (n - 1) * (0.25 + 0.5 * k);
    const int below = (int)position;
    Rf_rPsort(x, n, below);
    Rf_rPsort(x + below + 1, n - below - 1, 0);
    quartiles[k] = x[below] + (position - below) * (x[below + 1] - x[below]);
  }
  const double sd = sqrt(squares / (n - 1)), robust = (quartiles[1] - quartiles[0]) / 1.349;
  return Rf_ScalarReal(pow(4.0 / (3.0 * n), 0.2) * (robust > 0 && robust < sd ? robust : sd));
}
