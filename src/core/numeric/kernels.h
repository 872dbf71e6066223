/* Dense kernels on column-major doubles, for any sizes. They allocate nothing, so tasks may call
 * them. `ld` arguments are the distances between columns. Outputs must not overlap inputs, except
 * in the elementwise ones. */
#ifndef CA_KERNELS_H
#define CA_KERNELS_H

#include <stddef.h>

/* CA_RECTIFY overwrites, with zero in place of negative values. */
typedef enum { CA_OVERWRITE, CA_ADD, CA_RECTIFY } ca_write_mode;

/* C (m x n) from A (m x k) times B (k x n). Fastest when m is a multiple of 32. */
void ca_multiply(int m, int n, int k, const double *a, size_t lda, const double *b, size_t ldb,
                 double *c, size_t ldc, ca_write_mode mode);
/* C (m x n) from A (m x k) times the transpose of B (n x k), like R's tcrossprod(). */
void ca_tcrossprod(int m, int n, int k, const double *a, size_t lda, const double *b, size_t ldb,
                   double *c, size_t ldc, ca_write_mode mode);
/* C (m x n) from the transpose of A (k x m) times B (k x n), like R's crossprod(). It
 * cannot rectify. */
void ca_crossprod(int m, int n, int k, const double *a, size_t lda, const double *b, size_t ldb,
                  double *c, size_t ldc, ca_write_mode mode);

double ca_dot(size_t count, const double *x, const double *y);
/* y += scale * x. */
void ca_add_scaled(size_t count, double scale, const double *x, double *y);
/* y = scale * x + shift. */
void ca_rescale(size_t count, double scale, double shift, const double *x, double *y);
/* z = (x - centre) * scale * y. */
void ca_times(size_t count, const double *x, double centre, double scale, const double *y,
              double *z);
static inline void ca_product(size_t count, const double *x, const double *y, double *z) {
  ca_times(count, x, 0, 1, y, z);
}
/* Whether every value lies from `lowest` to `highest`, which NaN does not. */
int ca_all_within(size_t count, const double *x, double lowest, double highest);
/* The position of the first value whose size is at most `limit`, or else `count`. */
size_t ca_first_within(size_t count, const double *x, double limit);
/* Gives 0 below -708 and infinity above 709. */
void ca_exp(size_t count, const double *x, double *y);
void ca_log(size_t count, const double *x, double *y);

#endif
