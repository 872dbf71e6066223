#include "routines.h"

#include "core/tree/tree.h"
#include "r_progress.h"
#include "r_table.h"

#include <limits.h>

/* A list of `columns`, which start with the rows of `real`, and the paths' `weight`; or NULL if
 * more than `limit` paths survive. */
SEXP call_grow_tree(SEXP table, SEXP plan, SEXP bandwidths, SEXP threshold, SEXP limit, SEXP real,
                    SEXP report) {
  ca_host host = r_host(1);
  host.progress = r_progress(report);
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
  SET_VECTOR_ELT(result, 0, r_new_columns(real, columns, (R_xlen_t)rows, arrays));
  SEXP weight = SET_VECTOR_ELT(result, 1, Rf_allocVector(REALSXP, (R_xlen_t)rows));
  if (rows > 0)
    ca_tree_fill(tree, arrays, REAL(weight));
  UNPROTECT(1);
  return result;
}
