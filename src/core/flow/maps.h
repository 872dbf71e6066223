/* The monotone maps of a coupling layer, applied to one coordinate of a batch. Each row has its own
 * raw parameters, which are unbounded network outputs: column p of `raw`, with `ld` between
 * columns, holds parameter p. `rows` is a multiple of 8. */
#ifndef CA_MAPS_H
#define CA_MAPS_H

#include "flow.h"

int ca_map_parameters(ca_map map);
/* Adds the log slope to `log_det`, unless that is NULL. */
void ca_map_forward(ca_map map, int rows, const double *raw, size_t ld, const double *x, double *y,
                    double *log_det);
void ca_map_inverse(ca_map map, int rows, const double *raw, size_t ld, const double *y, double *x);
/* Turns `gradient` from the derivative by y into that by x, and `raw` into the derivatives by it.
 */
void ca_map_backward(ca_map map, int rows, double *raw, size_t ld, const double *x,
                     const double *by_log_det, double *gradient);

#endif
