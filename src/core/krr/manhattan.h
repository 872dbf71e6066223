/* Distances between rows of mixed columns, for the kernel that refines a model's predictions. */
#ifndef CA_MANHATTAN_H
#define CA_MANHATTAN_H

#include "gaussian.h"

/* Writes, for each row of `a` and each of `b`, the sum over columns of the column's scale times the
 * absolute difference, which is capped at the column's `cap`. */
void ca_manhattan(ca_points a, ca_points b, const double *scales, const double *caps, double *out);

#endif
