#include "weights.h"

double ca_sum(int count, const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += x[i];
  return sum;
}

double ca_kish_size(int count, const double *weights) {
  double sum = 0, squares = 0;
  for (int i = 0; i < count; i++) {
    sum += weights[i];
    squares += weights[i] * weights[i];
  }
  return squares > 0 ? sum * sum / squares : 0;
}

void ca_resample(ca_rng *rng, int count, const double *weights, int size, int *rows) {
  const double start = ca_rng_uniform(rng), step = ca_sum(count, weights) / size;
  double reach = weights[0];
  for (int k = 0, row = 0; k < size; k++) {
    while (reach < (start + k) * step && row + 1 < count)
      reach += weights[++row];
    rows[k] = row;
  }
}
