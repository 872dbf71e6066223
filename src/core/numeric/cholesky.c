#include "cholesky.h"

#include <math.h>
#include <stddef.h>

void ca_cholesky(int n, double *matrix) {
  for (int j = 0; j < n; j++) {
    double *column = matrix + (size_t)j * n;
    for (int k = 0; k < j; k++) {
      const double *earlier = matrix + (size_t)k * n;
      for (int i = j; i < n; i++)
        column[i] -= earlier[i] * earlier[j];
      column[k] = 0;
    }
    const double scale = 1 / sqrt(column[j]);
    for (int i = j; i < n; i++)
      column[i] *= scale;
  }
}

void ca_solve_lower(int n, const double *lower, double *x) {
  for (int j = 0; j < n; j++, lower += n) {
    const double solved = x[j] /= lower[j];
    for (int i = j + 1; i < n; i++)
      x[i] -= lower[i] * solved;
  }
}

void ca_solve_cholesky(int n, const double *lower, double *x) {
  ca_solve_lower(n, lower, x);
  for (int j = n - 1; j >= 0; j--) {
    const double *column = lower + (size_t)j * n;
    double sum = x[j];
    for (int i = j + 1; i < n; i++)
      sum -= column[i] * x[i];
    x[j] = sum / column[j];
  }
}

void ca_invert_symmetric(int n, double *matrix, double *inverse) {
  ca_cholesky(n, matrix);
  for (int j = 0; j < n; j++, inverse += n) {
    for (int i = 0; i < n; i++)
      inverse[i] = i == j;
    ca_solve_cholesky(n, matrix, inverse);
  }
}
