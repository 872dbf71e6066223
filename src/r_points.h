/* Reads a matrix for the kernels. */
#ifndef CA_R_POINTS_H
#define CA_R_POINTS_H

#include "core/krr/gaussian.h"
#include "r_support.h"

static inline ca_points r_points(SEXP x, const char *name) {
  ca_points points;
  points.values = r_matrix(x, name, &points.rows, &points.columns);
  return points;
}

#endif
