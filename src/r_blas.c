/* All calls of R's BLAS and LAPACK. */
#define USE_FC_LEN_T
#include "routines.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>
#include <R_ext/Utils.h>
#include <math.h>

static const double one = 1, zero = 0;

/* Rows are taken in blocks, between which the user may interrupt. */
static int block_rows(int left, int columns) {
  R_CheckUserInterrupt();
  return (int)fmin(left, 256 + 1e9 / columns / columns);
}

static void gram(int rows, int columns, const double *x, double *out) {
  if (columns == 0)
    return;
  for (int first = 0, count; first < rows; first += count) {
    count = block_rows(rows - first, columns);
    F77_CALL(dsyrk)
    ("U", "T", &columns, &count, &one, x + first, &rows, first ? &one : &zero, out,
     &columns FCONE FCONE);
  }
  const size_t ld = (size_t)columns;
  for (size_t j = 0; j < ld; j++)
    for (size_t i = 0; i < j; i++)
      out[j + i * ld] = out[i + j * ld];
}

static int solve(int n, double *a, double *b) {
  const int sides = 1;
  int failure = 0;
  if (n > 0)
    F77_CALL(dposv)("L", &n, &sides, a, &n, b, &n, &failure FCONE);
  return !failure;
}

static int orthonormalise(int rows, int columns, double least, double *x) {
  const ca_host host = r_host(1);
  double *factor = CA_NEW(&host, double, (size_t)columns *(size_t)columns);
  double *work = CA_NEW(&host, double, 2 * columns);
  int *pivots = CA_NEW(&host, int, columns), forward = 1, rank = 0, is_deficient;
  gram(rows, columns, x, factor);
  F77_CALL(dpstrf)
  ("U", &columns, factor, &columns, pivots, &rank, &least, work, &is_deficient FCONE);
  F77_CALL(dlapmt)(&forward, &rows, &columns, x, &rows, pivots);
  for (int first = 0, count; first < rows; first += count) {
    count = block_rows(rows - first, columns);
    F77_CALL(dtrsm)
    ("R", "U", "N", "N", &count, &rank, &one, factor, &columns, x + first,
     &rows FCONE FCONE FCONE FCONE);
  }
  return rank;
}

const ca_blas r_blas = {gram, solve, orthonormalise};

/* For each ratio, with V = I + ratio * kernel: log det V + n log tr(y' V^-1 y). One reduction of
 * the kernel to three diagonals serves them all. */
SEXP call_process_losses(SEXP kernel, SEXP y, SEXP ratios) {
  int n, columns, rows, outcomes, failure;
  const double *given = r_matrix(kernel, "kernel", &n, &columns);
  const double *targets = r_matrix(y, "y", &rows, &outcomes);
  const double *tried = r_doubles(ratios, "ratios", ANY_LENGTH);
  if (n < 1 || columns != n || rows != n)
    Rf_error("`kernel` and `y` do not conform.");
  const ca_host host = r_host(1);
  const int room = 64 * (n + outcomes);
  double *diagonal = CA_NEW(&host, double, n), *beside = CA_NEW(&host, double, n);
  double *reflections = CA_NEW(&host, double, n), *work = CA_NEW(&host, double, room);
  double *a = REAL(PROTECT(r_copy_doubles(given, (size_t)n * (size_t)n)));
  double *z = REAL(PROTECT(r_copy_doubles(targets, (size_t)n * (size_t)outcomes)));
  F77_CALL(dsytrd)("L", &n, a, &n, diagonal, beside, reflections, work, &room, &failure FCONE);
  F77_CALL(dormtr)
  ("L", "L", "T", &n, &outcomes, a, &n, reflections, z, &n, work, &room,
   &failure FCONE FCONE FCONE);
  SEXP losses = Rf_allocVector(REALSXP, Rf_xlength(ratios));
  for (R_xlen_t k = 0; k < Rf_xlength(ratios); k++) {
    double log_determinant = 0, squares = 0, pivot = 1;
    for (int i = 0; i < n; i++) {
      const double off = i ? tried[k] * beside[i - 1] : 0, carried = off / pivot;
      pivot = 1 + tried[k] * diagonal[i] - carried * off;
      log_determinant += log(pivot);
      for (size_t j = 0; j < (size_t)outcomes; j++) {
        work[j] = z[i + j * n] - (i ? carried * work[j] : 0);
        squares += work[j] * work[j] / pivot;
      }
    }
    REAL(losses)[k] = log_determinant + n * log(squares);
  }
  UNPROTECT(2);
  return losses;
}
