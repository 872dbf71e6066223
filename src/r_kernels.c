/* The choice of vector path, and the dense kernels on R vectors. */
#include "routines.h"

#include "core/numeric/kernels.h"
#include "core/numeric/simd.h"

/* Limits the vector width, unless `limit` is NULL, and returns the width then in use. */
SEXP call_vector_width(SEXP limit) {
  if (limit != R_NilValue)
    ca_simd_limit(r_int(limit, "limit", 16, 64));
  return Rf_ScalarInteger(ca_simd_width());
}

/* `start` plus the product, in which `transposed` is 0 for neither factor, 1 for a and 2 for b. */
SEXP call_matrix_product(SEXP a, SEXP b, SEXP transposed, SEXP start) {
  int a_rows, a_columns, b_rows, b_columns;
  const double *left = r_matrix(a, "a", &a_rows, &a_columns);
  const double *right = r_matrix(b, "b", &b_rows, &b_columns);
  const int which = r_int(transposed, "transposed", 0, 2);
  const int m = which == 1 ? a_columns : a_rows, k = which == 1 ? a_rows : a_columns;
  const int n = which == 2 ? b_rows : b_columns;
  if (k != (which == 2 ? b_columns : b_rows))
    Rf_error("`a` and `b` do not conform.");
  const ca_write_mode mode = start == R_NilValue ? CA_OVERWRITE : CA_ADD;
  if (mode == CA_ADD)
    r_doubles(start, "start", (R_xlen_t)m * n);
  SEXP result = PROTECT(mode == CA_ADD ? Rf_duplicate(start) : Rf_allocMatrix(REALSXP, m, n));
  (which == 0   ? ca_multiply
   : which == 1 ? ca_crossprod
                : ca_tcrossprod)(m, n, k, left, (size_t)a_rows, right, (size_t)b_rows, REAL(result),
                                 (size_t)m, mode);
  UNPROTECT(1);
  return result;
}

SEXP call_exp_or_log(SEXP x, SEXP take_log) {
  const double *values = r_doubles(x, "x", ANY_LENGTH);
  const int logarithm = r_flag(take_log, "take_log");
  SEXP result = PROTECT(Rf_allocVector(REALSXP, Rf_xlength(x)));
  (logarithm ? ca_log : ca_exp)((size_t)Rf_xlength(x), values, REAL(result));
  UNPROTECT(1);
  return result;
}
