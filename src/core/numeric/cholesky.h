/* Small symmetric positive definite systems, for use inside tasks, where LAPACK may not run.
 * Matrices are n x n with no gaps between columns. */
#ifndef CA_CHOLESKY_H
#define CA_CHOLESKY_H

/* Overwrites `matrix` with lower triangular L, where L L' is the matrix, and zeros above it. Reads
 * the lower triangle. A pivot that rounding would make zero or negative is raised a little. */
void ca_cholesky(int n, double *matrix);
/* Writes the inverse of L row by row, so that each column of `rows` is one of its rows. */
void ca_invert_lower(int n, const double *lower, double *rows);
/* Overwrites x with the solution of L z = x. */
void ca_solve_lower(int n, const double *lower, double *x);
/* Overwrites x with the solution of L' z = x. */
void ca_solve_upper(int n, const double *lower, double *x);
/* Overwrites x with the solution of L L' z = x. */
void ca_solve_cholesky(int n, const double *lower, double *x);
/* Writes the inverse of `matrix`, which is left holding its factor. */
void ca_invert_symmetric(int n, double *matrix, double *inverse);

#endif
