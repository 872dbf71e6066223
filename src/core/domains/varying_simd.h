/* The varying model's kernels at one vector width. A row's columns lie together, `ld` in all, which
 * is a whole number of vectors. */
#include "../numeric/simd.h"

/* Overwrites each value with its surprise, which is what the earlier rows did not foretell, times
 * its row's `scales`. */
CA_KERNEL void CA_AT_WIDTH(find_surprises)(const ca_filter_step *filter, const double *scales,
                                           int rows, size_t ld, double *values) {
  for (size_t j = 0; j < ld; j += CA_LANES) {
    ca_vec level = ca_splat(0), drift = ca_splat(0);
    double *x = values + j;
    for (int i = 0; i < rows; i++, x += ld) {
      const ca_filter_step *f = filter + i;
      level = level * f->level_kept + drift * (f->level_kept - f->drift_kept);
      const ca_vec surprise = ca_load(x) - level;
      level += surprise * (f->variance * f->precision);
      drift = drift * f->drift_kept + surprise * (f->covariance * f->precision);
      ca_store(x, surprise * scales[i]);
    }
  }
}

/* Takes from column `b` of the cross-products what the first `count` columns of their Cholesky
 * factor explain. */
CA_INLINE ca_vec CA_AT_WIDTH(unexplained)(const double *products, size_t ld, size_t count, size_t b,
                                          size_t a) {
  ca_vec left = ca_load(products + a + b * ld);
  for (size_t k = 0; k < count; k++)
    left -= ca_load(products + a + k * ld) * products[b + k * ld];
  return left;
}

/* Overwrites the first `count` of the `width` columns with those of the Cholesky factor, in which
 * no pivot is below its `least`, and the others with what those leave. */
CA_KERNEL void CA_AT_WIDTH(eliminate)(double *products, size_t ld, size_t count, size_t width,
                                      const double *least) {
  for (size_t b = 0; b < width; b++) {
    double *column = products + b * ld;
    for (size_t a = 0; a < ld; a += CA_LANES)
      ca_store(column + a, CA_AT_WIDTH(unexplained)(products, ld, b < count ? b : count, b, a));
    if (b >= count)
      continue;
    const double root = sqrt(column[b] > least[b] ? column[b] : least[b]), scale = 1 / root;
    for (size_t a = 0; a < ld; a += CA_LANES)
      ca_store(column + a, ca_load(column + a) * scale);
    column[b] = root;
  }
}
