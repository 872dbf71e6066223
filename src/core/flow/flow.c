/* The parameters are actnorm's log scales and shifts; for each block, the linear map, the hidden
 * weights and the output weights; and the last linear map, if any. Inputs to weights carry a column
 * of ones, so biases need no code of their own. */
#include "flow.h"

#include "../numeric/kernels.h"
#include "linear.h"
#include "maps.h"

/* A coupling's network sees its inputs clipped to this. Otherwise its outputs would grow with the
 * distance from the data, and so would the rounding error of the inverse, layer upon layer. */
static const double reach = 6;

#include "flow_simd.h"
#define CA_SIMD_FILE "../flow/flow_simd.h"
#include "../numeric/simd_wide.h"

static int kept_columns(const ca_flow_shape *shape) {
  return shape->columns / 2;
}

static int raw_columns(const ca_flow_shape *shape) {
  return (shape->columns - kept_columns(shape)) * ca_map_parameters(shape->map);
}

static int linear_count(const ca_flow_shape *shape) {
  return shape->layers + !shape->glow;
}

/* Where a block's parameters start. The hidden weights are hidden x (1 + kept), and the output
 * weights (hidden + 1) x raw. */
typedef struct {
  size_t linear, hidden, output;
} offsets;

static offsets block_offsets(const ca_flow_shape *shape, int block) {
  const size_t d = (size_t)shape->columns, h = (size_t)shape->hidden;
  const size_t to_hidden = d * d, to_output = to_hidden + h * (1 + kept_columns(shape));
  const size_t start = 2 * d + block * (to_output + (h + 1) * raw_columns(shape));
  return (offsets){start, start + to_hidden, start + to_output};
}

size_t ca_flow_size(const ca_flow_shape *shape) {
  const offsets last = block_offsets(shape, shape->layers);
  return shape->glow ? last.linear : last.hidden;
}

static ca_linear linear_layer(const ca_flow *flow, int block) {
  const int d = flow->shape.columns;
  const int roll = flow->shape.glow || block == flow->shape.layers ? 0 : (d + 3) / 4;
  return ca_linear_at(d, roll, flow->parameters + block_offsets(&flow->shape, block).linear,
                      flow->matrices + block * ca_linear_memory(d));
}

void ca_fill_uniform(size_t count, double bound, ca_rng *rng, double *x) {
  for (size_t i = 0; i < count; i++)
    x[i] = bound * (2 * ca_rng_uniform(rng) - 1);
}

void ca_flow_initialise(const ca_flow_shape *shape, ca_rng *rng, double *parameters) {
  const double spread = shape->glow ? 1 : 0.3;
  memset(parameters, 0, ca_flow_size(shape) * sizeof(double));
  for (int block = 0; block < shape->layers; block++) {
    const offsets at = block_offsets(shape, block);
    ca_fill_uniform(at.hidden - at.linear, spread / sqrt(shape->columns), rng,
                    parameters + at.linear);
    ca_fill_uniform(at.output - at.hidden, 1 / sqrt(kept_columns(shape)), rng,
                    parameters + at.hidden);
  }
}

void ca_flow_start_at(const ca_host *host, const ca_flow_shape *shape, const double *unmixing,
                      double *parameters) {
  const int d = shape->columns;
  const size_t bytes = (size_t)d * d * sizeof(double);
  const ca_flow flow = ca_flow_new(host, shape, parameters);
  double *last = memcpy(parameters + block_offsets(shape, shape->layers).linear, unmixing, bytes);
  double *product = CA_NEW(host, double, d *d);
  for (int block = 0; block < shape->layers; block++) {
    const ca_linear layer = linear_layer(&flow, block);
    ca_multiply(d, d, d, layer.inverse, layer.ld, last, d, product, d, CA_OVERWRITE);
    memcpy(last, product, bytes);
  }
  ca_linear_factorise(d, last);
}

ca_flow ca_flow_new(const ca_host *host, const ca_flow_shape *shape, const double *parameters) {
  const size_t memory = linear_count(shape) * ca_linear_memory(shape->columns);
  const ca_flow flow = {*shape, parameters, CA_ZEROS(host, double, memory)};
  for (int block = 0; block < linear_count(shape); block++) {
    const ca_linear layer = linear_layer(&flow, block);
    ca_linear_refresh(&layer);
    ca_linear_invert(&layer);
  }
  return flow;
}

void ca_flow_refresh(ca_flow *flow) {
  for (int block = 0; block < linear_count(&flow->shape); block++) {
    const ca_linear layer = linear_layer(flow, block);
    ca_linear_refresh(&layer);
  }
}

/* One block's part of a workspace. A column of ones lies between `hidden` and `clipped`, to serve
 * as the bias of both. */
typedef struct {
  double *before, *hidden, *ones, *clipped, *mixed, *raw;
} slot;

static slot slot_at(const ca_flow_shape *shape, const ca_flow_work *work, int block) {
  slot s;
  s.before = work->slots + block * work->slot_step;
  s.hidden = s.before + work->ld * shape->columns;
  s.ones = s.hidden + work->ld * shape->hidden;
  s.clipped = s.ones + work->ld;
  s.mixed = s.clipped + work->ld * kept_columns(shape);
  s.raw = s.mixed + work->ld * shape->columns;
  return s;
}

ca_flow_work ca_flow_work_new(const ca_host *host, const ca_flow_shape *shape, int rows,
                              int training) {
  /* An odd number of cache lines for each column spreads the columns over the cache. */
  const size_t ld = ca_padded(rows) | CA_MAX_LANES, d = (size_t)shape->columns;
  const size_t slot_size =
      ld * (2 * d + shape->hidden + 1 + kept_columns(shape) + raw_columns(shape));
  const int slots = training ? shape->layers + 1 : 1;
  ca_flow_work work = {.ld = ld,
                       .input = CA_ZEROS(host, double, ld *d),
                       .log_det = CA_ZEROS(host, double, ld),
                       .slots = CA_ZEROS(host, double, slot_size *slots),
                       .slot_step = training ? slot_size : 0};
  if (training) {
    work.output_gradient = CA_ZEROS(host, double, ld *d);
    work.log_det_gradient = CA_ZEROS(host, double, ld);
    work.spare = CA_ZEROS(host, double, ld *(d + shape->hidden) + ca_linear_memory((int)d));
  }
  for (int block = 0; block < slots; block++)
    ca_rescale(ld, 0, 1, work.log_det, slot_at(shape, &work, block).ones);
  return work;
}

double *ca_flow_output(const ca_flow *flow, const ca_flow_work *work) {
  const slot last = slot_at(&flow->shape, work, flow->shape.layers);
  return flow->shape.glow ? last.before : last.mixed;
}

/* From the kept columns of `mixed` to the maps' raw parameters. */
static void condition(const ca_flow *flow, int block, const slot *s, int rows, size_t ld) {
  const ca_flow_shape *shape = &flow->shape;
  const offsets at = block_offsets(shape, block);
  const int h = shape->hidden;
  CA_DISPATCH(clip)(rows, kept_columns(shape), ld, s->mixed, s->clipped);
  ca_tcrossprod(rows, h, 1 + kept_columns(shape), s->ones, ld, flow->parameters + at.hidden, h,
                s->hidden, ld, CA_RECTIFY);
  ca_multiply(rows, raw_columns(shape), h + 1, s->hidden, ld, flow->parameters + at.output, h + 1,
              s->raw, ld, CA_OVERWRITE);
}

/* The raw parameters of the map of one column. */
static double *raw_of(const ca_flow_shape *shape, const slot *s, int column, size_t ld) {
  return s->raw + ld * (column - kept_columns(shape)) * ca_map_parameters(shape->map);
}

static double constant_log_det(const ca_flow *flow) {
  double sum = 0;
  for (int j = 0; j < flow->shape.columns; j++)
    sum += flow->parameters[j];
  for (int block = 0; block < linear_count(&flow->shape); block++) {
    const ca_linear layer = linear_layer(flow, block);
    sum += ca_linear_log_det(&layer);
  }
  return sum;
}

void ca_flow_forward(const ca_flow *flow, ca_flow_work *work, int rows, int with_log_det) {
  const ca_flow_shape *shape = &flow->shape;
  const int d = shape->columns, kept = kept_columns(shape);
  const size_t ld = work->ld;
  const double *actnorm = flow->parameters;
  rows = (int)ca_padded(rows);
  slot s = slot_at(shape, work, 0);
  if (with_log_det)
    ca_rescale(rows, constant_log_det(flow), 0, s.ones, work->log_det);
  for (int j = 0; j < d; j++)
    ca_rescale(rows, exp(actnorm[j]), actnorm[d + j], work->input + j * ld, s.before + j * ld);
  for (int block = 0; block < linear_count(shape); block++) {
    const ca_linear layer = linear_layer(flow, block);
    ca_multiply(rows, d, d, s.before, ld, layer.product, layer.ld, s.mixed, ld, CA_OVERWRITE);
    if (block == shape->layers)
      break;
    const slot next = slot_at(shape, work, block + 1);
    condition(flow, block, &s, rows, ld);
    memcpy(next.before, s.mixed, ld * kept * sizeof(double));
    for (int j = kept; j < d; j++)
      ca_map_forward(shape->map, rows, raw_of(shape, &s, j, ld), ld, s.mixed + j * ld,
                     next.before + j * ld, with_log_det ? work->log_det : NULL);
    s = next;
  }
}

void ca_flow_inverse(const ca_flow *flow, ca_flow_work *work, int rows) {
  const ca_flow_shape *shape = &flow->shape;
  const int d = shape->columns, kept = kept_columns(shape);
  const size_t ld = work->ld;
  rows = (int)ca_padded(rows);
  for (int block = linear_count(shape) - 1; block >= 0; block--) {
    const slot s = slot_at(shape, work, block);
    if (block < shape->layers) {
      const double *after = slot_at(shape, work, block + 1).before;
      memcpy(s.mixed, after, ld * kept * sizeof(double));
      condition(flow, block, &s, rows, ld);
      for (int j = kept; j < d; j++)
        ca_map_inverse(shape->map, rows, raw_of(shape, &s, j, ld), ld, after + j * ld,
                       s.mixed + j * ld);
    }
    const ca_linear layer = linear_layer(flow, block);
    ca_multiply(rows, d, d, s.mixed, ld, layer.inverse, layer.ld, s.before, ld, CA_OVERWRITE);
  }
  for (int j = 0; j < d; j++) {
    const double scale = exp(-flow->parameters[j]), shift = -flow->parameters[d + j] * scale;
    ca_rescale(rows, scale, shift, work->slots + j * ld, work->input + j * ld);
  }
}

/* Turns `by_rows` from derivatives by the coupling's output into derivatives by its input. */
static void coupling_backward(const ca_flow *flow, const ca_flow_work *work, int block, int rows,
                              double *by_rows, double *gradient) {
  const ca_flow_shape *shape = &flow->shape;
  const int h = shape->hidden, kept = kept_columns(shape), raws = raw_columns(shape);
  const size_t ld = work->ld;
  const offsets at = block_offsets(shape, block);
  const slot s = slot_at(shape, work, block);
  double *by_hidden = work->spare + ld * shape->columns;
  for (int j = kept; j < shape->columns; j++)
    ca_map_backward(shape->map, rows, raw_of(shape, &s, j, ld), ld, s.mixed + j * ld,
                    work->log_det_gradient, by_rows + j * ld);
  ca_crossprod(h + 1, raws, rows, s.hidden, ld, s.raw, ld, gradient + at.output, h + 1,
               CA_OVERWRITE);
  ca_tcrossprod(rows, h, raws, s.raw, ld, flow->parameters + at.output, h + 1, by_hidden, ld,
                CA_OVERWRITE);
  CA_DISPATCH(pass_active)(rows, h, ld, s.hidden, by_hidden);
  ca_crossprod(h, 1 + kept, rows, by_hidden, ld, s.ones, ld, gradient + at.hidden, h, CA_OVERWRITE);
  ca_multiply(rows, kept, h, by_hidden, ld, flow->parameters + at.hidden + h, h, s.raw, ld,
              CA_OVERWRITE);
  CA_DISPATCH(add_unclipped)(rows, kept, ld, s.mixed, s.raw, by_rows);
}

void ca_flow_backward(const ca_flow *flow, ca_flow_work *work, int rows, double *gradient) {
  const ca_flow_shape *shape = &flow->shape;
  const int d = shape->columns;
  const size_t ld = work->ld;
  rows = (int)ca_padded(rows);
  const double *ones = slot_at(shape, work, 0).ones;
  const double by_log_det = ca_dot(rows, work->log_det_gradient, ones);
  double *by_rows = work->output_gradient, *by_before = work->spare;
  double *by_product = work->spare + ld * (d + shape->hidden);
  for (int block = linear_count(shape) - 1; block >= 0; block--) {
    if (block < shape->layers)
      coupling_backward(flow, work, block, rows, by_rows, gradient);
    const ca_linear layer = linear_layer(flow, block);
    ca_crossprod(d, d, rows, slot_at(shape, work, block).before, ld, by_rows, ld, by_product,
                 layer.ld, CA_OVERWRITE);
    ca_linear_backward(&layer, by_product, by_log_det,
                       gradient + block_offsets(shape, block).linear);
    ca_tcrossprod(rows, d, d, by_rows, ld, layer.product, layer.ld, by_before, ld, CA_OVERWRITE);
    double *used = by_rows;
    by_rows = by_before;
    by_before = used;
  }
  for (int j = 0; j < d; j++, by_rows += ld) {
    gradient[j] =
        by_log_det + exp(flow->parameters[j]) * ca_dot(rows, by_rows, work->input + j * ld);
    gradient[d + j] = ca_dot(rows, by_rows, ones);
  }
}
