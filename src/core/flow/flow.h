/* An invertible network from rows to components: actnorm, then `layers` blocks of a linear map and
 * a coupling. A coupling passes the first half of the coordinates through, feeds them to a network
 * with one hidden layer, and lets its outputs set a monotone map of each other coordinate.
 *
 * Rows go through in batches, stored column by column, so that vectors run across the batch. */
#ifndef CA_FLOW_H
#define CA_FLOW_H

#include "../base/host.h"
#include "../base/rng.h"

typedef enum { CA_AFFINE, CA_SIGMOIDAL, CA_POLYNOMIAL, CA_MAP_COUNT } ca_map;

typedef struct {
  int columns, layers, hidden;
  ca_map map;
  /* Set for the published network. Otherwise each linear map also rotates the order of the
   * coordinates, so that all get their turn in a coupling, and one more ends the network. */
  int glow;
} ca_flow_shape;

typedef struct {
  ca_flow_shape shape;
  const double *parameters;
  /* The factors, product and inverse of each linear map, as of the last refresh. */
  double *matrices;
} ca_flow;

/* Room for a batch. Each matrix has `ld` between columns. */
typedef struct {
  size_t ld;
  double *input, *log_det;
  /* What ca_flow_backward() starts from: the loss's derivatives by the components and log_det. */
  double *output_gradient, *log_det_gradient;
  /* Private. A training workspace has one slot for each block, and others reuse one. */
  double *slots, *spare;
  size_t slot_step;
} ca_flow_work;

/* Starting weights, uniform between -bound and bound. */
void ca_fill_uniform(size_t count, double bound, ca_rng *rng, double *x);

size_t ca_flow_size(const ca_flow_shape *shape);
/* Couplings start at or near the identity, and linear maps at random around it. */
void ca_flow_initialise(const ca_flow_shape *shape, ca_rng *rng, double *parameters);
/* Sets the last linear map of a newly initialised network that is not `glow`, so that the whole
 * multiplies rows by `unmixing`, up to the order and signs of the components. */
void ca_flow_start_at(const ca_host *host, const ca_flow_shape *shape, const double *unmixing,
                      double *parameters);

/* Ready to run in both directions. */
ca_flow ca_flow_new(const ca_host *host, const ca_flow_shape *shape, const double *parameters);
/* Call after the parameters change. It readies the forward and backward passes only. */
void ca_flow_refresh(ca_flow *flow);
ca_flow_work ca_flow_work_new(const ca_host *host, const ca_flow_shape *shape, int rows,
                              int training);

/* Where a batch's components are written by the forward pass, and read by the inverse. */
double *ca_flow_output(const ca_flow *flow, const ca_flow_work *work);
/* Each pass rounds `rows` up to a multiple of 8. The rows past a batch must be finite, and have
 * zero gradient in the backward pass. */
void ca_flow_forward(const ca_flow *flow, ca_flow_work *work, int rows, int with_log_det);
void ca_flow_inverse(const ca_flow *flow, ca_flow_work *work, int rows);
/* Follows a forward pass in a training workspace, and overwrites `gradient`. */
void ca_flow_backward(const ca_flow *flow, ca_flow_work *work, int rows, double *gradient);

#endif
