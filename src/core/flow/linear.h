/* A linear layer that is invertible by construction: rows are multiplied by L U D, and the result's
 * columns are rotated by `roll` places. L and U are unit triangular and D is positive. The d x d
 * parameters hold L below the diagonal, U above it and log D on it. */
#ifndef CA_LINEAR_H
#define CA_LINEAR_H

#include <stddef.h>

typedef struct {
  int d, roll;
  size_t ld;
  const double *parameters;
  double *product, *inverse, *lower, *lower_transposed, *upper;
} ca_linear;

/* How many doubles ca_linear_at() needs in `memory`, which must start as zeros. */
size_t ca_linear_memory(int d);
ca_linear ca_linear_at(int d, int roll, const double *parameters, double *memory);
/* Sets the factors and the product from the parameters. */
void ca_linear_refresh(const ca_linear *layer);
void ca_linear_invert(const ca_linear *layer);
double ca_linear_log_det(const ca_linear *layer);
/* From the derivatives by the product, in the first of three ld x d matrices in `scratch`, and by
 * the log-determinant. */
void ca_linear_backward(const ca_linear *layer, double *scratch, double log_det_gradient,
                        double *gradient);
/* Overwrites a regular d x d matrix with parameters that give it, up to its columns' order and
 * signs. */
void ca_linear_factorise(int d, double *matrix);

#endif
