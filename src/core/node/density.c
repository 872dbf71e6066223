#include "density.h"

#include "../base/support.h"
#include "../numeric/kernels.h"

/* No class is ever ruled out. */
#define LEAST_PROBABILITY 1e-9
/* Predicted values reach this share of the observed range past either end. */
#define MARGIN 0.5

ca_distribution ca_distribution_new(const ca_host *host, const ca_marginal *marginal,
                                    const ca_node *node) {
  const int leaves =
      node->family == CA_FAMILY_LOCATION ? node->location.mean.partition.count + 1 : 0;
  return (ca_distribution){marginal, node, CA_NEW(host, ca_smooth, leaves)};
}

void ca_smooth_distribution(const ca_distribution *d) {
  const ca_location *model = &d->node->location;
  const ca_pool *pool = &model->residuals;
  for (int leaf = 0; d->node->family == CA_FAMILY_LOCATION && leaf <= model->mean.partition.count;
       leaf++) {
    const int start = pool->starts[leaf];
    ca_smooth_residuals(pool->starts[leaf + 1] - start, pool->values + start, pool->weights + start,
                        d->errors + leaf);
  }
}

/* Writes each row's chance that the hurdle says yes. */
static void hurdle_chances(ca_chunk *chunk, const ca_ordinal *hurdle, double *chances) {
  const int rows = chunk->inputs.rows;
  if (hurdle->classes < 2) {
    for (int i = 0; i < rows; i++)
      chances[i] = hurdle->classes == 1 && hurdle->values[0] > 0;
    return;
  }
  ca_evaluate(chunk, &hurdle->logit);
  ca_rescale((size_t)rows, -1, hurdle->cuts[0], chunk->eta, chances);
  ca_exp((size_t)rows, chances, chances);
  for (int i = 0; i < rows; i++)
    chances[i] = 1 / (1 + chances[i]);
}

static void add_logs(int rows, double *probabilities, double *log_density) {
  ca_keep_within((ca_support){LEAST_PROBABILITY, INFINITY, 0}, rows, probabilities);
  ca_log((size_t)rows, probabilities, probabilities);
  ca_add_scaled((size_t)rows, 1, probabilities, log_density);
}

/* A value that no class has counts as the nearest one. */
static void add_ordinal(ca_chunk *chunk, const ca_ordinal *model, double value,
                        double *log_density) {
  int k = ca_count_below(model->values, model->classes - 1, value);
  k -= k > 0 && value - model->values[k - 1] < model->values[k] - value;
  ca_evaluate(chunk, &model->logit);
  for (int i = 0; i < chunk->inputs.rows; i++)
    chunk->spare[i] = ca_share_below(model, chunk->leaves[i], k + 1, chunk->eta[i]) -
                      ca_share_below(model, chunk->leaves[i], k, chunk->eta[i]);
  add_logs(chunk->inputs.rows, chunk->spare, log_density);
}

static void add_location(ca_chunk *chunk, const ca_distribution *d, double value,
                         double *log_density) {
  const ca_location *model = &d->node->location;
  const int rows = chunk->inputs.rows;
  ca_to_model_scale(d->marginal, model, 1, &value);
  ca_locate(chunk, model);
  for (int i = 0; i < rows; i++)
    log_density[i] += ca_smooth_log_density(d->errors + chunk->leaves[i],
                                            (value - chunk->eta[i]) / chunk->scale[i]);
  if (model->spread.count) {
    ca_log((size_t)rows, chunk->scale, chunk->scale);
    ca_add_scaled((size_t)rows, -1, chunk->scale, log_density);
  }
}

void ca_add_log_density(ca_chunk *chunk, const ca_distribution *d, double value,
                        double *log_density) {
  const ca_node *node = d->node;
  const int rows = chunk->inputs.rows;
  ca_focus(chunk, node);
  for (int k = 0; k < node->hurdle_count; k++) {
    const int is_taken = value == node->hurdle_values[k];
    hurdle_chances(chunk, node->hurdles + k, chunk->spare);
    if (!is_taken)
      ca_rescale((size_t)rows, -1, 1, chunk->spare, chunk->spare);
    add_logs(rows, chunk->spare, log_density);
    if (is_taken)
      return;
  }
  if (node->family == CA_FAMILY_ORDINAL)
    add_ordinal(chunk, &node->ordinal, value, log_density);
  if (node->family == CA_FAMILY_LOCATION)
    add_location(chunk, d, value, log_density);
}

/* A spike at an end of the range is a true bound. So are zero, and one for a proportion. */
static ca_support widened_support(const ca_marginal *m) {
  const double margin = MARGIN * (m->max - m->min);
  ca_support wide = {m->min - margin, m->max + margin, 0};
  if (m->min >= 0)
    wide = (ca_support){fmax(wide.min, 0), m->max <= 1 ? fmin(wide.max, 1) : wide.max, 0};
  if (m->has_spike && m->spike == m->min)
    wide.min = m->min;
  if (m->has_spike && m->spike == m->max)
    wide.max = m->max;
  return wide;
}

static void family_quantiles(ca_chunk *chunk, const ca_distribution *d, const double *shares,
                             double *out) {
  const ca_node *node = d->node;
  const int rows = chunk->inputs.rows;
  for (int i = 0; i < rows && node->family == CA_FAMILY_CATEGORICAL; i++)
    out[i] = node->hurdle_values[node->hurdle_count];
  if (node->family == CA_FAMILY_ORDINAL) {
    const ca_ordinal *model = &node->ordinal;
    ca_evaluate(chunk, &model->logit);
    for (int i = 0; i < rows; i++)
      out[i] = shares[i] / (1 + LEAST_PROBABILITY - shares[i]) + 1e-300;
    ca_log((size_t)rows, out, out);
    for (int i = 0; i < rows; i++)
      out[i] = model->values[ca_count_below(ca_leaf_cuts(model, chunk->leaves[i]),
                                            model->classes - 1, chunk->eta[i] + out[i])];
  }
  if (node->family == CA_FAMILY_LOCATION) {
    ca_locate(chunk, &node->location);
    for (int i = 0; i < rows; i++)
      out[i] = chunk->eta[i] +
               chunk->scale[i] * ca_smooth_quantile(d->errors + chunk->leaves[i], shares[i]);
    ca_from_model_scale(d->marginal, &node->location, rows, out);
    ca_keep_within(widened_support(d->marginal), rows, out);
  }
}

/* Each hurdle takes the lowest of the shares that are left, and the rest are stretched to fill the
 * unit interval again. A spike at the top takes the highest, so that values rise with shares. */
void ca_node_quantiles(ca_chunk *chunk, const ca_distribution *d, double *shares, double *out) {
  const ca_node *node = d->node;
  const int rows = chunk->inputs.rows;
  const int is_top = d->marginal->has_spike && d->marginal->spike == d->marginal->max;
  double *taken = chunk->noise, *chances = chunk->spare;
  ca_focus(chunk, node);
  for (int i = 0; i < rows; i++)
    taken[i] = NAN;
  for (int k = 0; k < node->hurdle_count; k++) {
    hurdle_chances(chunk, node->hurdles + k, chances);
    for (int i = 0; i < rows; i++) {
      const double past = (is_top ? 1 - shares[i] : shares[i]) - chances[i];
      if (past > 0)
        shares[i] = (is_top ? shares[i] : past) / (1 - chances[i]);
      else if (isnan(taken[i]))
        taken[i] = node->hurdle_values[k];
    }
  }
  family_quantiles(chunk, d, shares, out);
  for (int i = 0; i < rows && node->hurdle_count; i++)
    out[i] = isnan(taken[i]) ? out[i] : taken[i];
}
