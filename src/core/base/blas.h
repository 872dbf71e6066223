/* The host's BLAS and LAPACK, for wide work on the main thread. Matrices are by column, unpadded.
 */
#ifndef CA_BLAS_H
#define CA_BLAS_H

typedef struct {
  /* Writes x'x. */
  void (*gram)(int rows, int columns, const double *x, double *out);
  /* Overwrites `b` with the solution of a z = b, and spends `a`. Returns whether `a` is positive
   * definite. */
  int (*solve)(int n, double *a, double *b);
  /* Replaces the leading columns by an orthonormal basis of them all, and returns its size. What is
   * left of a column counts only if its square passes `least`. */
  int (*orthonormalise)(int rows, int columns, double least, double *x);
  /* Overwrites `a` with upper triangular U, where U U' is its inverse. Returns whether `a` is
   * positive definite. */
  int (*inverse_root)(int n, double *a);
  /* Overwrites `x` with itself times an upper triangular matrix. */
  void (*times_upper)(int rows, int columns, const double *upper, double *x);
} ca_blas;

#endif
