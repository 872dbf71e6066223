#include "linear.h"

#include "../numeric/kernels.h"
#include "../numeric/simd.h"

size_t ca_linear_memory(int d) {
  return 5 * ca_padded(d) * (size_t)d;
}

ca_linear ca_linear_at(int d, int roll, const double *parameters, double *memory) {
  const size_t ld = ca_padded(d), size = ld * (size_t)d;
  return (ca_linear){.d = d,
                     .roll = roll,
                     .ld = ld,
                     .parameters = parameters,
                     .product = memory,
                     .inverse = memory + size,
                     .lower = memory + 2 * size,
                     .lower_transposed = memory + 3 * size,
                     .upper = memory + 4 * size};
}

/* Where column j of U D, or of the product, starts after the rotation. */
static size_t rolled(const ca_linear *layer, int j) {
  const int to = j + layer->roll;
  return (size_t)(to < layer->d ? to : to - layer->d) * layer->ld;
}

void ca_linear_refresh(const ca_linear *layer) {
  const int d = layer->d;
  const size_t ld = layer->ld;
  for (int j = 0; j < d; j++) {
    const double *given = layer->parameters + (size_t)j * d;
    double *upper = layer->upper + rolled(layer, j);
    upper[j] = exp(given[j]);
    for (int i = 0; i < j; i++)
      upper[i] = given[i] * upper[j];
    layer->lower[j + j * ld] = layer->lower_transposed[j + j * ld] = 1;
    for (int i = j + 1; i < d; i++)
      layer->lower[i + j * ld] = layer->lower_transposed[j + i * ld] = given[i];
  }
  ca_multiply((int)ld, d, d, layer->lower, ld, layer->upper, ld, layer->product, ld, CA_OVERWRITE);
}

/* Solves X L U D = I by columns: first for X L, and then for X. */
void ca_linear_invert(const ca_linear *layer) {
  const int d = layer->d;
  const size_t ld = layer->ld;
  double *inverse = memset(layer->inverse, 0, ld * d * sizeof(double));
  for (int j = 0; j < d; j++) {
    const double *upper = layer->upper + rolled(layer, j);
    inverse[rolled(layer, j) / ld + j * ld] = 1 / upper[j];
    for (int i = 0; i < j; i++)
      ca_add_scaled(ld, -upper[i] / upper[j], inverse + i * ld, inverse + j * ld);
  }
  for (int j = d - 1; j >= 0; j--)
    for (int i = j + 1; i < d; i++)
      ca_add_scaled(ld, -layer->lower[i + j * ld], inverse + i * ld, inverse + j * ld);
}

double ca_linear_log_det(const ca_linear *layer) {
  double sum = 0;
  for (size_t j = 0; j < (size_t)layer->d; j++)
    sum += layer->parameters[j + j * layer->d];
  return sum;
}

void ca_linear_backward(const ca_linear *layer, double *scratch, double log_det_gradient,
                        double *gradient) {
  const int d = layer->d;
  const size_t ld = layer->ld;
  double *by_lower = scratch + ld * d, *by_upper = by_lower + ld * d;
  ca_tcrossprod((int)ld, d, d, scratch, ld, layer->upper, ld, by_lower, ld, CA_OVERWRITE);
  ca_multiply((int)ld, d, d, layer->lower_transposed, ld, scratch, ld, by_upper, ld, CA_OVERWRITE);
  for (int j = 0; j < d; j++, gradient += d) {
    const double *upper = layer->upper + rolled(layer, j), *by = by_upper + rolled(layer, j);
    double by_scale = log_det_gradient + by[j] * upper[j];
    for (int i = 0; i < j; i++) {
      gradient[i] = by[i] * upper[j];
      by_scale += by[i] * upper[i];
    }
    gradient[j] = by_scale;
    for (int i = j + 1; i < d; i++)
      gradient[i] = by_lower[i + j * ld];
  }
}

/* Brings the largest remaining entry of row j to the diagonal. */
static void pivot(size_t d, size_t j, double *matrix) {
  size_t best = j;
  for (size_t k = j + 1; k < d; k++)
    if (fabs(matrix[j + k * d]) > fabs(matrix[j + best * d]))
      best = k;
  for (size_t i = 0; i < d; i++) {
    const double moved = matrix[i + best * d];
    matrix[i + best * d] = matrix[i + j * d];
    matrix[i + j * d] = moved;
  }
}

void ca_linear_factorise(int d, double *matrix) {
  const size_t n = (size_t)d;
  for (size_t j = 0; j < n; j++) {
    pivot(n, j, matrix);
    double *column = matrix + j * n;
    const double diagonal = column[j];
    for (size_t i = 0; i < n; i++)
      column[i] /= diagonal;
    for (size_t k = j + 1; k < n; k++)
      ca_add_scaled(n - j - 1, -matrix[j + k * n], column + j + 1, matrix + j + 1 + k * n);
    column[j] = log(fabs(diagonal));
  }
}
