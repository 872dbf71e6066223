#include "diffuseness.h"

#include "../numeric/kernels.h"

#include <math.h>

/* Added to squared distances, so that tied rows do not dominate. */
#define BLUR 0.05

typedef struct {
  const double *real;
  int rows, columns;
  double *products, *lengths, *nearest;
} neighbours;

static void squared_lengths(const double *x, size_t ld, int rows, int columns, double *out) {
  for (int i = 0; i < rows; i++) {
    out[i] = 0;
    for (size_t k = 0; k < (size_t)columns; k++)
      out[i] += x[k * ld + i] * x[k * ld + i];
  }
}

/* The mean log distance from each real row to the nearest of `count` others. */
static double log_distance(const neighbours *n, const double *others, size_t ld, int count) {
  const size_t rows = (size_t)n->rows;
  double *own = n->lengths, *theirs = n->lengths + rows, sum = 0;
  squared_lengths(others, ld, count, n->columns, theirs);
  ca_tcrossprod(n->rows, count, n->columns, n->real, rows, others, ld, n->products, rows,
                CA_OVERWRITE);
  for (size_t i = 0; i < rows; i++) {
    n->nearest[i] = INFINITY;
    if (others == n->real)
      n->products[i * (rows + 1)] = -INFINITY;
  }
  for (size_t j = 0; j < (size_t)count; j++) {
    const double *products = n->products + j * rows, length = theirs[j];
    double *nearest = n->nearest;
#ifdef _OPENMP
#pragma omp simd
#endif
    for (size_t i = 0; i < rows; i++) {
      const double distance = length - 2 * products[i];
      nearest[i] = distance < nearest[i] ? distance : nearest[i];
    }
  }
  for (size_t i = 0; i < rows; i++)
    sum += log(fmax(n->nearest[i] + own[i], 0) + BLUR);
  return sum / (2.0 * n->rows);
}

double ca_diffuseness(const ca_host *host, const double *real, int rows, const double *synthetic,
                      int synthetic_rows, int columns) {
  const neighbours n = {real,
                        rows,
                        columns,
                        CA_NEW(host, double, (size_t)rows *rows),
                        CA_NEW(host, double, 2 * rows),
                        CA_NEW(host, double, rows)};
  const int batches = synthetic_rows / (rows - 1);
  squared_lengths(real, (size_t)rows, rows, columns, n.lengths);
  double mean = 0;
  for (size_t k = 0; k < (size_t)batches; k++)
    mean +=
        log_distance(&n, synthetic + k * (rows - 1), (size_t)synthetic_rows, rows - 1) / batches;
  return mean - log_distance(&n, real, (size_t)rows, rows);
}
