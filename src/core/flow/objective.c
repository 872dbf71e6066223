#include "objective.h"

#include "../numeric/simd.h"

/* The parameters are the hidden units' slopes, their biases, and then for each domain a head: a
 * weight for each unit and a bias. Units lie in runs of `width`, one for each component and then
 * padding, which starts at zero and stays there. */
typedef struct {
  size_t columns, width, units;
  double *parameters, *gradient;
} classifier;

static size_t head_offset(const classifier *c, int domain) {
  return 2 * c->units + domain * (c->units + CA_MAX_LANES);
}

#include "classifier_simd.h"
#define CA_SIMD_FILE "../flow/classifier_simd.h"
#include "../numeric/simd_wide.h"

static classifier classifier_shape(const ca_objective *o) {
  const size_t columns = (size_t)o->panel->columns, width = ca_padded(columns);
  return (classifier){columns, width, width * o->classifier_hidden, NULL, NULL};
}

static classifier classifier_of(const ca_objective *o) {
  classifier c = classifier_shape(o);
  const size_t start = o->size - head_offset(&c, o->panel->domains);
  c.parameters = o->parameters + start;
  c.gradient = o->gradient + start;
  return c;
}

/* Uniform within one over the root of each layer's number of inputs (appendix C.2.3). */
static void initialise_classifier(const ca_objective *o, ca_rng *rng) {
  const classifier c = classifier_of(o);
  for (size_t u = 0; u < 2 * c.units; u += c.width)
    ca_fill_uniform(c.columns, 1, rng, c.parameters + u);
  for (int domain = 0; domain < o->panel->domains; domain++)
    for (size_t u = 0; u < c.units; u += c.width)
      ca_fill_uniform(c.columns, 1 / sqrt(o->classifier_hidden), rng,
                      c.parameters + head_offset(&c, domain) + u);
}

ca_objective ca_objective_new(const ca_host *host, ca_method method, const ca_panel *panel,
                              const ca_flow_shape *shape, int classifier_hidden, int rows,
                              ca_rng *rng) {
  ca_objective o = {.method = method,
                    .panel = panel,
                    .size = ca_padded(ca_flow_size(shape)),
                    .work = ca_flow_work_new(host, shape, rows, 1),
                    .group_losses = CA_NEW(host, double, rows),
                    .classifier_hidden = classifier_hidden,
                    .row_weights = CA_NEW(host, double, ca_padded(rows))};
  if (method == CA_CONTRASTIVE) {
    const classifier c = classifier_shape(&o);
    o.size += head_offset(&c, panel->domains);
    o.row_domains = CA_NEW(host, int, 2 * rows);
    o.row_components = CA_ZEROS(host, double, c.width *rows);
  }
  o.parameters = CA_ZEROS(host, double, o.size);
  o.gradient = CA_ZEROS(host, double, o.size);
  ca_flow_initialise(shape, rng, o.parameters);
  if (method == CA_CONTRASTIVE)
    initialise_classifier(&o, rng);
  o.flow = ca_flow_new(host, shape, o.parameters);
  return o;
}

/* Copies the groups' rows into the workspace, with weights that sum to one. */
static void gather(ca_objective *o, const int *order, const ca_group *groups, int count) {
  const ca_panel *panel = o->panel;
  const size_t ld = o->work.ld;
  size_t rows = 0;
  double total = 0;
  for (const ca_group *group = groups; group < groups + count; group++)
    for (int i = 0; i < group->length; i++, rows++) {
      const int row = order[group->start + i];
      total += o->row_weights[rows] = panel->weights[row];
      for (size_t j = 0; j < (size_t)panel->columns; j++)
        o->work.input[rows + j * ld] = panel->values[row + j * panel->rows];
    }
  for (size_t i = 0; i < rows; i++)
    o->row_weights[i] *= 1 / total;
  for (size_t i = rows; i < ca_padded(rows); i++) {
    o->row_weights[i] = o->work.log_det_gradient[i] = 0;
    for (size_t j = 0; j < (size_t)panel->columns; j++)
      o->work.output_gradient[i + j * ld] = 0;
  }
  o->rows = (int)rows;
  o->weight = total;
}

/* Half the log variance of one component in one group, whose weights sum to `total`. */
static double profile(int rows, const double *weights, double total, const double *s,
                      double *by_s) {
  double mean = 0, squares = 0;
  for (int i = 0; i < rows; i++)
    mean += weights[i] * s[i];
  mean /= total;
  for (int i = 0; i < rows; i++)
    squares += weights[i] * (s[i] - mean) * (s[i] - mean);
  const double variance = squares / total + CA_VARIANCE_FLOOR / rows, precision = 1 / variance;
  for (int i = 0; i < rows; i++)
    by_s[i] = weights[i] * (s[i] - mean) * precision;
  return 0.5 * log(variance);
}

static double likelihood_loss(ca_objective *o, const ca_group *groups, int count) {
  const double *components = ca_flow_output(&o->flow, &o->work);
  const size_t ld = o->work.ld;
  double loss = 0;
  for (int g = 0, start = 0; g < count; start += groups[g++].length) {
    const int rows = groups[g].length;
    double total = 0, log_det = 0;
    for (int i = start; i < start + rows; i++) {
      total += o->row_weights[i];
      log_det += o->row_weights[i] * o->work.log_det[i];
      o->work.log_det_gradient[i] = -o->row_weights[i];
    }
    o->group_losses[g] = -log_det / total;
    for (size_t at = start; at < ld * o->panel->columns; at += ld)
      o->group_losses[g] += profile(rows, o->row_weights + start, total, components + at,
                                    o->work.output_gradient + at);
    loss += total * o->group_losses[g];
  }
  return loss;
}

static void transpose(size_t rows, size_t columns, const double *from, size_t from_ld, double *to,
                      size_t to_ld) {
  for (size_t j = 0; j < columns; j++)
    for (size_t i = 0; i < rows; i++)
      to[j + i * to_ld] = from[i + j * from_ld];
}

static double contrastive_loss(ca_objective *o, const ca_group *groups, int count, ca_rng *rng) {
  const classifier c = classifier_of(o);
  int *pair = o->row_domains;
  for (const ca_group *group = groups; group < groups + count; group++)
    for (int i = 0; i < group->length; i++, pair += 2) {
      const int other = ca_rng_below(rng, o->panel->domains - 1);
      pair[0] = group->domain;
      pair[1] = other + (other >= group->domain);
    }
  memset(c.gradient, 0, head_offset(&c, o->panel->domains) * sizeof(double));
  transpose(o->rows, c.columns, ca_flow_output(&o->flow, &o->work), o->work.ld, o->row_components,
            c.width);
  const double loss =
      CA_DISPATCH(contrast)(&c, o->rows, o->row_domains, o->row_weights, o->row_components);
  transpose(c.columns, o->rows, o->row_components, c.width, o->work.output_gradient, o->work.ld);
  return loss;
}

double ca_objective_loss(ca_objective *objective, const int *order, const ca_group *groups,
                         int count, ca_rng *rng) {
  const int likelihood = objective->method == CA_LIKELIHOOD;
  gather(objective, order, groups, count);
  ca_flow_forward(&objective->flow, &objective->work, objective->rows, likelihood);
  return likelihood ? likelihood_loss(objective, groups, count)
                    : contrastive_loss(objective, groups, count, rng);
}

void ca_objective_backward(ca_objective *objective) {
  ca_flow_backward(&objective->flow, &objective->work, objective->rows, objective->gradient);
}
