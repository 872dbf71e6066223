#include "location.h"

#include "../base/support.h"
#include "../base/weights.h"
#include "../numeric/kernels.h"
#include "../numeric/simd.h"
#include "smooth.h"

#include <math.h>
#include <string.h>

#define MIN_SPREAD_ROWS 15
/* Past this many terms, the spread is modelled only with so many rows to each. */
#define FEW_SPREAD_TERMS 100
#define ROWS_PER_SPREAD_TERM 4
#define TAIL 4.0
/* The gain in log density that Student errors, or a warp, must bring. */
#define SWITCHING_COST 1.0
/* Few updates of the prior variances do better than many, which fit noise. */
#define OPENING_STEPS 4
#define RESIDUAL_BINS 16
#define TINY 1e-12

typedef struct {
  ca_fitting *fitting;
  const ca_marginal *marginal;
  ca_location *model;
  /* By row: the response on the model's scale, and the weight in the last fit. */
  double *target, *working;
  double *residuals;
  /* The scale of the Student errors, and the log of the residuals' typical size. */
  double sigma, log_size;
} location_fit;

static void set_target(location_fit *fit, int end) {
  const ca_marginal *m = fit->marginal;
  const double *y = fit->fitting->response;
  for (int start = 0; start < end && fit->model->is_warped; start += CA_CHUNK)
    ca_warp(m, ca_chunk_rows(start, end), y + start, fit->target + start,
            fit->fitting->by_chunk.spare);
  for (int i = 0; i < end && !fit->model->is_warped; i++)
    fit->target[i] = (y[i] - m->centre) * m->precision;
}

/* Writes a chunk's residuals over their spread, and returns one over the spread. */
static const double *standardise(location_fit *fit, int start, int rows) {
  ca_fitting *fitting = fit->fitting;
  double *fitted = fitting->by_row.eta + start, *sharpness = fitting->by_chunk.scale;
  ca_fitting_predict(fitting, &fitting->mean, start, rows, fit->model->mean.intercept, fitted);
  if (fit->model->spread.count) {
    ca_fitting_predict(fitting, &fitting->spread, start, rows, 0, sharpness);
    ca_spread_from_log(rows, -1, sharpness);
  } else {
    for (int i = 0; i < rows; i++)
      sharpness[i] = 1;
  }
  for (int i = 0; i < rows; i++)
    fit->residuals[start + i] = (fit->target[start + i] - fitted[i]) * sharpness[i];
  return sharpness;
}

/* Adds a chunk of a weighted regression, with an intercept, on the design last made. */
static void add_chunk(ca_fitting *fitting, ca_equations *equations, int start, const double *target,
                      const double *weights) {
  ca_ridge *ridge = &equations->ridge;
  const int rows = equations->rows;
  ca_fitting_add_gram(fitting, equations, ridge->size, weights);
  ca_crossprod(ridge->size, 1, rows, fitting->weighted, CA_STRIDE, target, CA_STRIDE, ridge->moment,
               (size_t)ridge->size, CA_ADD);
  double *weighted_target = fitting->weighted;
  for (int i = 0; i < rows; i++)
    weighted_target[i] = weights[i] * target[i];
  ridge->total += ca_dot((size_t)rows, weighted_target, target);
  ridge->rows += ca_dot((size_t)rows, fitting->weights + start,
                        equations->design + CA_STRIDE * (ridge->size - 1));
}

/* Refits the mean, giving less weight to rows of large spread and, under Student errors, to
 * those that the last fit missed widely. */
static void fit_mean(location_fit *fit, int end, int steps) {
  ca_fitting *fitting = fit->fitting;
  const double tail = fit->model->tail, precision = 1 / (fit->sigma * fit->sigma);
  ca_ridge_clear(&fitting->mean.ridge);
  for (int start = 0; start < end; start += CA_CHUNK) {
    const int rows = ca_chunk_rows(start, end);
    const double *sharpness = standardise(fit, start, rows), *r = fit->residuals + start;
    double *working = fit->working + start;
    for (int i = 0; i < rows; i++)
      working[i] = fitting->weights[start + i] * sharpness[i] * sharpness[i];
    for (int i = 0; i < rows && tail > 0; i++)
      working[i] *= (tail + 1) / (tail + r[i] * r[i] * precision);
    add_chunk(fitting, &fitting->mean, start, fit->target + start, working);
  }
  ca_ridge_solve(&fitting->mean.ridge, steps);
  fit->model->mean.intercept = fitting->mean.ridge.solution[fit->model->mean.predictor.count];
}

/* With many rows to a term, leverage is too small to be worth its cost. */
static void leave_out(location_fit *fit, int start, int rows, int end) {
  ca_fitting *fitting = fit->fitting;
  const ca_ridge *ridge = &fitting->mean.ridge;
  if (end > 40 * ridge->size)
    return;
  double *rotated = fitting->weighted, *leverage = fitting->by_chunk.spare;
  ca_multiply(rows, ridge->size, ridge->size, fitting->mean.design, CA_STRIDE, ridge->inverse,
              (size_t)ridge->size, rotated, CA_STRIDE, CA_OVERWRITE);
  memset(leverage, 0, (size_t)rows * sizeof *leverage);
  for (size_t k = 0; k < (size_t)ridge->size; k++)
    for (int i = 0; i < rows; i++)
      leverage[i] += rotated[CA_STRIDE * k + i] * rotated[CA_STRIDE * k + i];
  for (int i = 0; i < rows; i++)
    fit->residuals[start + i] /= fmax(1 - fit->working[start + i] * leverage[i], 0.1);
}

static void find_residuals(location_fit *fit, int end) {
  for (int start = 0; start < end; start += CA_CHUNK) {
    standardise(fit, start, ca_chunk_rows(start, end));
    leave_out(fit, start, ca_chunk_rows(start, end), end);
  }
}

/* The mean log density of the subsample's residuals under Student errors, whose scale it fits. */
static double student_score(const location_fit *fit, double tail, double total, double *variance) {
  const ca_fitting *fitting = fit->fitting;
  const double *r = fit->residuals, *w = fitting->weights;
  const int count = fitting->subsample;
  for (int step = 0; step < 5; step++) {
    double sum = 0, mass = 0;
    for (int i = 0; i < count; i++) {
      const double share = w[i] / (tail * *variance + r[i] * r[i]);
      sum += share * r[i] * r[i];
      mass += share;
    }
    *variance = sum / mass + TINY * TINY;
  }
  double score = 0, *logs = fitting->by_chunk.spare;
  for (int start = 0; start < count; start += CA_CHUNK) {
    const int rows = ca_chunk_rows(start, count);
    for (int i = 0; i < rows; i++)
      logs[i] = 1 + r[start + i] * r[start + i] / (tail * *variance);
    ca_log((size_t)rows, logs, logs);
    score += ca_dot((size_t)rows, w + start, logs);
  }
  const double constant = log(tgamma((tail + 1) / 2) / tgamma(tail / 2)) - 0.5 * log(tail / 2);
  return constant - 0.5 * log(*variance) - (tail + 1) / 2 * score / total;
}

/* Chooses between normal and Student errors, and returns the subsample's leave-one-out log density
 * up to a constant. */
static double choose_tail(location_fit *fit) {
  const ca_fitting *fitting = fit->fitting;
  double total = 0, variance = 0;
  find_residuals(fit, fitting->subsample);
  for (int i = 0; i < fitting->subsample; i++) {
    total += fitting->weights[i];
    variance += fitting->weights[i] * fit->residuals[i] * fit->residuals[i];
  }
  variance = variance / total + TINY * TINY;
  const double normal = total * (-0.5 * log(variance) - 0.5);
  variance /= 2;
  const double student = total * student_score(fit, TAIL, total, &variance);
  fit->model->tail = student > normal + SWITCHING_COST ? TAIL : 0;
  fit->sigma = sqrt(variance);
  return fmax(normal, student);
}

/* The log of the derivative of the model's scale, summed over the subsample. */
static double log_jacobian(const location_fit *fit) {
  const ca_marginal *m = fit->marginal;
  double sum = 0;
  for (int i = 0; i < fit->fitting->subsample; i++) {
    const double warped = fit->target[i] / m->warped_precision + m->warped_centre;
    sum += fit->fitting->weights[i] * (fit->model->is_warped ? -m->skew * warped : 0);
  }
  const double total = ca_sum(fit->fitting->subsample, fit->fitting->weights);
  return sum + total * log(fit->model->is_warped ? m->warped_precision : m->precision);
}

static double fit_on_scale(location_fit *fit, int is_warped) {
  ca_fitting *fitting = fit->fitting;
  ca_location *model = fit->model;
  model->is_warped = is_warped;
  model->tail = model->mean.intercept = 0;
  model->spread.count = 0;
  fit->sigma = 1;
  set_target(fit, fitting->subsample);
  ca_ridge_start(&fitting->mean.ridge, &model->mean.predictor, 1);
  fit_mean(fit, fitting->subsample, OPENING_STEPS);
  double score = choose_tail(fit);
  for (int round = 0; round < 2 && model->tail > 0; round++) {
    fit_mean(fit, fitting->subsample, 2);
    score = choose_tail(fit);
  }
  return score + log_jacobian(fit);
}

/* One Newton step of the regression of the residuals' size on the pillow, with a log link. */
static void step_spread(location_fit *fit, int end, int steps) {
  ca_fitting *fitting = fit->fitting;
  double *target = fitting->by_chunk.eta, *size = fitting->by_chunk.scale;
  ca_ridge_clear(&fitting->spread.ridge);
  for (int start = 0; start < end; start += CA_CHUNK) {
    const int rows = ca_chunk_rows(start, end);
    ca_fitting_predict(fitting, &fitting->spread, start, rows, fit->log_size, target);
    ca_exp((size_t)rows, target, size);
    /* Capping the ratio keeps one outlier from passing for a region of large spread. */
    for (int i = 0; i < rows; i++) {
      const double ratio = fabs(fit->target[start + i] - fitting->by_row.eta[start + i]) / size[i];
      target[i] += (ratio < 4 ? ratio : 4) - 1;
    }
    add_chunk(fitting, &fitting->spread, start, target, fitting->weights + start);
  }
  ca_ridge_solve(&fitting->spread.ridge, steps);
  fit->log_size = fitting->spread.ridge.solution[fit->model->spread.count];
}

static void fit_spread(location_fit *fit) {
  ca_fitting *fitting = fit->fitting;
  ca_predictor *spread = &fit->model->spread;
  const int count = fitting->subsample;
  const int terms =
      ca_spread_terms(fitting->inputs.marginals,
                      ca_without_slight(fitting->pillow, fitting->doubts), spread->terms);
  if (terms > FEW_SPREAD_TERMS && terms * ROWS_PER_SPREAD_TERM > count)
    return;
  double typical = TINY;
  for (int i = 0; i < count; i++) {
    typical += fitting->weights[i] * fabs(fit->residuals[i]);
    /* The spread is that of the leave-one-out residuals. */
    fitting->by_row.eta[i] = fit->target[i] - fit->residuals[i];
  }
  fit->log_size = log(typical / ca_sum(count, fitting->weights));
  spread->count = terms;
  ca_equations_start(&fitting->spread, spread, 1);
  for (int round = 0; round < 2; round++)
    step_spread(fit, count, 3);
  ca_ridge_prune(&fitting->spread.ridge);
}

/* Leave-one-out residuals need not average what the plain ones do, which keep the mean. */
static void final_residuals(location_fit *fit) {
  const ca_fitting *fitting = fit->fitting;
  double shift = 0, total = 0;
  for (int start = 0; start < fitting->count; start += CA_CHUNK) {
    const int rows = ca_chunk_rows(start, fitting->count);
    const double *w = fitting->weights + start, *r = fit->residuals + start;
    const double *sharpness = standardise(fit, start, rows);
    for (int i = 0; i < rows; i++)
      fitting->by_row.scale[start + i] = 1 / sharpness[i];
    shift += ca_dot((size_t)rows, w, r);
    leave_out(fit, start, rows, fitting->count);
    shift -= ca_dot((size_t)rows, w, r);
    total += ca_dot((size_t)rows, w,
                    fitting->mean.design + CA_STRIDE * fit->model->mean.predictor.count);
  }
  for (int i = 0; i < fitting->count && shift != 0; i++)
    fit->residuals[i] += shift / total;
}

static void find_reach(const location_fit *fit) {
  const ca_marginal *m = fit->marginal;
  double ends[CA_MAX_LANES] = {m->min, m->max}, warped[CA_MAX_LANES], squashed[CA_MAX_LANES];
  ca_warp(m, 2, ends, warped, squashed);
  for (int k = 0; k < 2; k++)
    ends[k] = fit->model->is_warped ? warped[k] : (ends[k] - m->centre) * m->precision;
  const double margin = 0.5 * sqrt(fit->fitting->mean.ridge.noise);
  fit->model->lowest = ends[0] - margin;
  fit->model->highest = ends[1] + margin;
}

/* The means of a leaf's residuals in bins that narrow toward the tails, and the bins' shares. */
typedef struct {
  double value[RESIDUAL_BINS], share[RESIDUAL_BINS];
} binned_residuals;

typedef struct {
  const location_fit *fit;
  binned_residuals leaves[CA_MAX_LEAVES];
} expectation;

static void bin_residuals(const ca_pool *pool, int leaf, ca_keyed *sorted, binned_residuals *bins) {
  const int first = pool->starts[leaf], count = pool->starts[leaf + 1] - first;
  const double *weights = pool->weights + first, total = ca_sum(count, weights);
  for (int i = 0; i < count; i++)
    sorted[i] = (ca_keyed){pool->values[first + i], i};
  ca_sort_keyed(sorted, count);
  *bins = (binned_residuals){{0}, {0}};
  double below = 0;
  for (int i = 0, bin = 0; i < count; i++) {
    const double share = weights[sorted[i].index] / total;
    while (bin + 1 < RESIDUAL_BINS && below > 0.5 * erfc(2.2 - 4.4 * (bin + 1) / RESIDUAL_BINS))
      bin++;
    bins->value[bin] += share * sorted[i].key;
    bins->share[bin] += share;
    below += share;
  }
  for (int bin = 0; bin < RESIDUAL_BINS; bin++)
    bins->value[bin] /= bins->share[bin] > 0 ? bins->share[bin] : 1;
}

static void expect_draws(const void *context, int start, int rows, const double *eta,
                         double *mean) {
  const expectation *e = context;
  const ca_fitting *fitting = e->fit->fitting;
  const ca_marginal *m = e->fit->marginal;
  const int *leaves = fitting->by_row.leaves + start;
  const double *scale = fitting->by_row.scale + start;
  double *x = fitting->by_chunk.spare;
  memset(mean, 0, (size_t)rows * sizeof *mean);
  for (int bin = 0; bin < RESIDUAL_BINS; bin++) {
    for (int i = 0; i < rows; i++)
      x[i] = eta[i] + scale[i] * e->leaves[leaves[i]].value[bin];
    ca_from_model_scale(m, e->fit->model, rows, x);
    ca_keep_within((ca_support){m->min, m->max, 0}, rows, x);
    for (int i = 0; i < rows; i++)
      mean[i] += e->leaves[leaves[i]].share[bin] * x[i];
  }
}

static void keep_group_means(const location_fit *fit) {
  ca_location *model = fit->model;
  if (model->mean.offsets.count == 0)
    return;
  expectation e = {.fit = fit};
  for (int leaf = 0; leaf <= model->mean.partition.count; leaf++)
    bin_residuals(&model->residuals, leaf, fit->fitting->by_row.sorted, e.leaves + leaf);
  ca_fit_offsets(fit->fitting, fit->fitting->response, expect_draws, &e, &model->mean.offsets);
}

static void start_terms(const location_fit *fit) {
  ca_fitting *fitting = fit->fitting;
  ca_predictor *predictor = &fit->model->mean.predictor;
  predictor->count = ca_mean_terms(fitting->inputs.marginals, fitting->pillow, &fitting->doubts,
                                   fitting->count, fitting->repeats.worth > 0, predictor->terms);
  ca_equations_start(&fitting->mean, predictor, 1);
}

static void add_found_terms(location_fit *fit) {
  ca_fitting *fitting = fit->fitting;
  ca_predictor *predictor = &fit->model->mean.predictor;
  if (ca_add_found_terms(fitting, fit->target, fitting->by_row.eta, fit->working, predictor)) {
    ca_equations_start(&fitting->mean, predictor, 1);
    fit_on_scale(fit, fit->model->is_warped);
  }
}

/* The subsample's log density under the residuals' own shape. */
static double score_any_shape(const location_fit *fit) {
  const ca_fitting *fitting = fit->fitting;
  ca_smooth shape;
  ca_smooth_residuals(fitting->subsample, fit->residuals, fitting->weights, 1, &shape);
  double score = log_jacobian(fit);
  for (int i = 0; i < fitting->subsample; i++)
    score += fitting->weights[i] * ca_smooth_log_density(&shape, fit->residuals[i]);
  return score;
}

static void start_again(location_fit *fit, int is_warped) {
  start_terms(fit);
  fit_on_scale(fit, is_warped);
  add_found_terms(fit);
}

static void choose_terms_and_scale(location_fit *fit) {
  const int is_skewed = fit->marginal->skew != 0;
  start_terms(fit);
  const double plain = is_skewed ? fit_on_scale(fit, 0) : INFINITY;
  if (!is_skewed || fit_on_scale(fit, 1) < plain + SWITCHING_COST)
    fit_on_scale(fit, 0);
  add_found_terms(fit);
  /* Completions pass the model's shape on to the user's coefficients. So for them a warp must also
   * fit the mean better, and not merely make skewed errors symmetric. */
  if (fit->model->is_warped && fit->fitting->repeats.worth > 0 && fit->fitting->pillow.size > 0) {
    const double warped = score_any_shape(fit);
    start_again(fit, 0);
    if (warped > score_any_shape(fit))
      start_again(fit, 1);
  }
}

void ca_fit_location(ca_fitting *fitting, const ca_marginal *marginal, ca_location *model) {
  location_fit fit = {fitting,
                      marginal,
                      model,
                      fitting->by_row.target,
                      fitting->by_row.working,
                      fitting->by_row.residuals,
                      1,
                      0};
  if (fitting->count < CA_MIN_MODEL_ROWS) {
    set_target(&fit, fitting->count);
    ca_fill_pool(fitting, fit.target, NULL, &model->residuals);
    model->mean.offsets.count = 0;
    return;
  }
  choose_terms_and_scale(&fit);
  if (fitting->count >= MIN_SPREAD_ROWS && fitting->pillow.size > 0)
    fit_spread(&fit);
  if (model->spread.count) {
    choose_tail(&fit);
    fit_mean(&fit, fitting->subsample, 2);
  }
  ca_ridge_prune(&fitting->mean.ridge);
  set_target(&fit, fitting->count);
  fit_mean(&fit, fitting->count, 1);
  if (model->spread.count && fitting->count > fitting->subsample)
    step_spread(&fit, fitting->count, 1);
  model->mean.freedom = ca_ridge_freedom(&fitting->mean.ridge);
  final_residuals(&fit);
  find_reach(&fit);
  ca_fit_partition(fitting, fit.residuals, &model->mean.partition);
  ca_fill_pool(fitting, fit.residuals, fitting->by_row.leaves, &model->residuals);
  keep_group_means(&fit);
}
