#include "cholesky.h"

#include "kernels.h"

#include <math.h>
#include <string.h>

/* A pivot keeps at least this share of its diagonal entry. */
#define LEAST_PIVOT 1e-12

/* Columns are taken this many at a time, so that most of the work is in matrix products. */
#define BLOCK 8
#define STRIP 32

/* Takes columns `from` to `first` - 1 of the factor off the `count` columns that start at `first`,
 * whose unused tops briefly hold minus the factor's rows. */
static void eliminate(int n, double *matrix, int from, int first, int count) {
  const size_t ld = (size_t)n;
  double *block = matrix + first * ld;
  for (int j = 0; j < count; j++)
    for (int k = from; k < first; k++)
      block[k + j * ld] = -matrix[first + j + k * ld];
  ca_multiply(n - first, count, first - from, matrix + first + from * ld, ld, block + from, ld,
              block + first, ld, CA_ADD);
}

void ca_cholesky(int n, double *matrix) {
  const size_t ld = (size_t)n;
  for (int first = 0; first < n; first += BLOCK) {
    const int count = n - first < BLOCK ? n - first : BLOCK;
    double least[BLOCK];
    for (int j = 0; j < count; j++)
      least[j] = LEAST_PIVOT * matrix[(first + j) * (ld + 1)] + 1e-100;
    if (first > 0)
      eliminate(n, matrix, 0, first, count);
    for (int j = first; j < first + count; j++) {
      double *column = matrix + j * ld;
      eliminate(n, matrix, first, j, 1);
      memset(column, 0, (size_t)j * sizeof *column);
      column[j] = column[j] < least[j - first] ? least[j - first] : column[j];
      ca_rescale(ld - j, 1 / sqrt(column[j]), 0, column + j, column + j);
    }
  }
}

/* With M the inverse so far and l the factor's next row, the inverse's is (-l'M, 1) / pivot. */
void ca_invert_lower(int n, const double *lower, double *rows) {
  const size_t ld = (size_t)n;
  memset(rows, 0, ld * ld * sizeof *rows);
  for (int first = 0; first < n; first += BLOCK) {
    const int count = n - first < BLOCK ? n - first : BLOCK;
    /* By strips, which skip most of the inverse's zeros. */
    for (int i = 0; i < first; i += STRIP)
      ca_tcrossprod(first - i < STRIP ? first - i : STRIP, count, first - i, rows + i * (ld + 1),
                    ld, lower + first + i * ld, ld, rows + i + first * ld, ld, CA_OVERWRITE);
    for (int k = first; k < first + count; k++) {
      double *row = rows + k * ld;
      const int length = first + count;
      ca_tcrossprod(length, 1, k - first, rows + first * ld, ld, lower + k + first * ld, ld, row,
                    ld, CA_ADD);
      row[k] = -1;
      ca_rescale((size_t)length, -1 / lower[k * (ld + 1)], 0, row, row);
    }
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
