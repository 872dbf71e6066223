#include "cholesky.h"

#include "kernels.h"

#include <math.h>
#include <string.h>

/* A pivot keeps at least this share of its diagonal entry. */
#define LEAST_PIVOT 1e-12

void ca_cholesky(int n, double *matrix) {
  const size_t ld = (size_t)n;
  for (int j = 0; j < n; j++) {
    double *column = matrix + j * ld;
    const double least = LEAST_PIVOT * column[j] + 1e-100;
    /* The unused top of the column briefly holds minus the factor's row. */
    for (int k = 0; k < j; k++)
      column[k] = -matrix[j + k * ld];
    ca_multiply(n - j, 1, j, matrix + j, ld, column, ld, column + j, ld, CA_ADD);
    memset(column, 0, (size_t)j * sizeof *column);
    column[j] = column[j] < least ? least : column[j];
    ca_rescale(ld - j, 1 / sqrt(column[j]), 0, column + j, column + j);
  }
}

/* With M the inverse so far and l the factor's next row, the inverse's is (-l'M, 1) / pivot. */
void ca_invert_lower(int n, const double *lower, double *rows, double *scratch) {
  const size_t ld = (size_t)n;
  memset(rows, 0, ld * ld * sizeof *rows);
  for (int k = 0; k < n; k++) {
    const double scale = 1 / lower[k + k * ld];
    for (int j = 0; j < k; j++)
      scratch[j] = -scale * lower[k + j * ld];
    ca_multiply(k, 1, k, rows, ld, scratch, ld, rows + k * ld, ld, CA_OVERWRITE);
    rows[k + k * ld] = scale;
  }
}

void ca_solve_lower(int n, const double *lower, double *x) {
  for (int j = 0; j < n; j++, lower += n) {
    const double solved = x[j] /= lower[j];
    for (int i = j + 1; i < n; i++)
      x[i] -= lower[i] * solved;
  }
}

void ca_solve_upper(int n, const double *lower, double *x) {
  for (int j = n - 1; j >= 0; j--) {
    const double *column = lower + (size_t)j * n;
    double sum = x[j];
    for (int i = j + 1; i < n; i++)
      sum -= column[i] * x[i];
    x[j] = sum / column[j];
  }
}

void ca_solve_cholesky(int n, const double *lower, double *x) {
  ca_solve_lower(n, lower, x);
  ca_solve_upper(n, lower, x);
}

void ca_invert_symmetric(int n, double *matrix, double *inverse) {
  ca_cholesky(n, matrix);
  for (int j = 0; j < n; j++, inverse += n) {
    for (int i = 0; i < n; i++)
      inverse[i] = i == j;
    ca_solve_cholesky(n, matrix, inverse);
  }
}
