#include "kernels.h"

#include <float.h>

/* Element (l, j) of the right factor is b[l * b_down + j * b_across]. */
typedef struct {
  int m, n, k;
  const double *a, *b;
  double *c;
  size_t lda, b_down, b_across, ldc;
  ca_write_mode mode;
} product;

#ifdef __clang__
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (ca_mask){__VA_ARGS__})
#endif

#include "kernels_simd.h"
#define CA_SIMD_FILE "kernels_simd.h"
#include "simd_wide.h"

void ca_multiply(int m, int n, int k, const double *a, size_t lda, const double *b, size_t ldb,
                 double *c, size_t ldc, ca_write_mode mode) {
  CA_DISPATCH(multiply)(&(product){m, n, k, a, b, c, lda, 1, ldb, ldc, mode});
}

void ca_tcrossprod(int m, int n, int k, const double *a, size_t lda, const double *b, size_t ldb,
                   double *c, size_t ldc, ca_write_mode mode) {
  CA_DISPATCH(multiply)(&(product){m, n, k, a, b, c, lda, ldb, 1, ldc, mode});
}

void ca_crossprod(int m, int n, int k, const double *a, size_t lda, const double *b, size_t ldb,
                  double *c, size_t ldc, ca_write_mode mode) {
  CA_DISPATCH(crossprod)(&(product){m, n, k, a, b, c, lda, 1, ldb, ldc, mode});
}

double ca_dot(size_t count, const double *x, const double *y) {
  return CA_DISPATCH(dot)(count, x, y);
}

void ca_add_scaled(size_t count, double scale, const double *x, double *y) {
  CA_DISPATCH(add_scaled)(count, scale, x, y);
}

void ca_rescale(size_t count, double scale, double shift, const double *x, double *y) {
  CA_DISPATCH(rescale)(count, scale, shift, x, y);
}

void ca_times(size_t count, const double *x, double centre, double scale, const double *y,
              double *z) {
  CA_DISPATCH(times)(count, x, centre, scale, y, z);
}

size_t ca_first_within(size_t count, const double *x, double limit) {
  return CA_DISPATCH(first_within)(count, x, limit);
}

int ca_all_within(size_t count, const double *x, double lowest, double highest) {
  return CA_DISPATCH(all_within)(count, x, lowest, highest);
}

void ca_exp(size_t count, const double *x, double *y) {
  CA_DISPATCH(exp_array)(count, x, y);
}

void ca_log(size_t count, const double *x, double *y) {
  CA_DISPATCH(log_array)(count, x, y);
}
