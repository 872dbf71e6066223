/* All calls of R's BLAS and LAPACK. */
#define USE_FC_LEN_T
#include "routines.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>
#include <R_ext/Utils.h>
#include <math.h>
#include <string.h>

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

static int inverse_root(int n, double *a) {
  int failure;
  F77_CALL(dpotrf)("U", &n, a, &n, &failure FCONE);
  if (!failure)
    F77_CALL(dtrtri)("U", "N", &n, a, &n, &failure FCONE FCONE);
  for (size_t j = 0, ld = (size_t)n; j < ld; j++)
    memset(a + j * ld + j + 1, 0, (ld - j - 1) * sizeof(double));
  return !failure;
}

static void times_upper(int rows, int columns, const double *upper, double *x) {
  F77_CALL(dtrmm)
  ("R", "U", "N", "N", &rows, &columns, &one, upper, &columns, x, &rows FCONE FCONE FCONE FCONE);
}

const ca_blas r_blas = {gram, solve, orthonormalise, inverse_root, times_upper};
