/* Plain stand-ins for the host's BLAS, which the tests on other processors lack. */
#ifndef CA_TEST_BLAS_H
#define CA_TEST_BLAS_H

#include "../../src/core/base/blas.h"
#include "../../src/core/numeric/cholesky.h"
#include "../../src/core/numeric/kernels.h"

#include <math.h>

static inline void test_gram(int rows, int columns, const double *x, double *out) {
  ca_crossprod(columns, columns, rows, x, (size_t)rows, x, (size_t)rows, out, (size_t)columns,
               CA_OVERWRITE);
}

static inline int test_solve(int n, double *a, double *b) {
  ca_cholesky(n, a);
  ca_solve_cholesky(n, a, b);
  return 1;
}

static inline int test_orthonormalise(int rows, int columns, double least, double *x) {
  const size_t n = (size_t)rows;
  size_t kept = 0;
  for (double *column = x; column < x + columns * n; column += n) {
    for (size_t k = 0; k < kept; k++)
      ca_add_scaled(n, -ca_dot(n, column, x + k * n), x + k * n, column);
    const double square = ca_dot(n, column, column);
    if (square > least)
      ca_rescale(n, 1 / sqrt(square), 0, column, x + kept++ * n);
  }
  return (int)kept;
}

#endif
