/* With a and b a row's upper and lower cuts less its predictor, and F the logistic function, its
 * probability F(a) - F(b) equals F(a) F(-b) (1 - exp(b - a)). So the log likelihood is two
 * logistic terms for each row and one term for each gap between cuts, and Newton's method moves
 * cuts and coefficients together. */
#include "ordinal.h"

#include "../base/sort.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

#define PILOT_STEPS 7
#define FINAL_STEPS 2
#define LOGIT_LIMIT 30.0

/* Replaces the response by class numbers, and returns the classes' weights in `sizes`. */
static void find_classes(ca_fitting *fitting, const double *levels, int level_count,
                         ca_ordinal *model, double *sizes) {
  int class_of[CA_MAX_LEVELS];
  memset(sizes, 0, (size_t)level_count * sizeof *sizes);
  for (int i = 0; i < fitting->count; i++) {
    const int level = ca_count_below(levels, level_count - 1, fitting->response[i]);
    fitting->response[i] = level;
    sizes[level] += fitting->weights[i];
  }
  model->classes = 0;
  for (int level = 0; level < level_count; level++) {
    class_of[level] = model->classes > 0 ? model->classes - 1 : 0;
    if (sizes[level] > 0) {
      class_of[level] = model->classes;
      model->values[model->classes] = levels[level];
      sizes[model->classes++] = sizes[level];
    }
  }
  for (int i = 0; i < fitting->count; i++)
    fitting->response[i] = class_of[(int)fitting->response[i]];
}

static void start_cuts(ca_ordinal *model, const double *sizes) {
  for (int k = 0; k + 1 < model->classes; k++) {
    double below = 0, above = 0;
    for (int j = 0; j < model->classes; j++)
      *(j <= k ? &below : &above) += sizes[j];
    model->cuts[k] = log(below / above);
  }
}

/* The logistic term of each row's upper cut (side 0) or lower cut (side 1). Leaves its curvature
 * in `curvature` and takes its working response off `pull`. */
static void add_side(const ca_fitting *fitting, const ca_ordinal *model, int side, int start,
                     int rows, const double *eta, double *curvature, double *pull) {
  const ca_ridge *ridge = &fitting->mean.ridge;
  const size_t terms = (size_t)model->predictor.count, size = (size_t)ridge->size;
  const double *classes = fitting->response + start, *design = fitting->mean.design;
  double *gap = fitting->by_chunk[4];
  for (int i = 0; i < rows; i++) {
    const int cut = (int)classes[i] - side;
    gap[i] = cut >= 0 && cut < ridge->free ? model->cuts[cut] - eta[i] : 0;
    curvature[i] = gap[i] > LOGIT_LIMIT    ? -LOGIT_LIMIT
                   : gap[i] < -LOGIT_LIMIT ? LOGIT_LIMIT
                                           : -gap[i];
  }
  ca_exp((size_t)rows, curvature, curvature);
  for (int i = 0; i < rows; i++) {
    const int cut = (int)classes[i] - side;
    if (cut < 0 || cut >= ridge->free) {
      curvature[i] = 0;
      continue;
    }
    const double weight = fitting->weights[start + i], below = 1 / (1 + curvature[i]);
    const double bend = curvature[i] = weight * below * (1 - below);
    const double working = bend * gap[i] + weight * (1 - side - below);
    double *column = ridge->gram + (terms + (size_t)cut) * size;
    for (size_t k = 0; k < terms; k++)
      column[k] -= bend * design[CA_STRIDE * k + i];
    column[terms + cut] += bend;
    ridge->moment[terms + cut] += working;
    pull[i] -= working;
  }
}

static void add_gaps(ca_ridge *ridge, const ca_ordinal *model, const double *sizes) {
  const size_t size = (size_t)ridge->size;
  for (int k = 1; k < ridge->free; k++) {
    const size_t upper = (size_t)model->predictor.count + k, lower = upper - 1;
    const double gap = fmax(model->cuts[k] - model->cuts[k - 1], 1e-12);
    const double odds = 1 / expm1(fmin(gap, LOGIT_LIMIT));
    const double bend = sizes[k] * odds * (1 + odds), working = bend * gap + sizes[k] * odds;
    ridge->gram[upper * (size + 1)] += bend;
    ridge->gram[lower * (size + 1)] += bend;
    ridge->gram[upper * size + lower] -= bend;
    ridge->moment[upper] += working;
    ridge->moment[lower] -= working;
  }
}

static void fill_equations(ca_fitting *fitting, const ca_ordinal *model, int end,
                           const double *sizes) {
  ca_ridge *ridge = &fitting->mean.ridge;
  const int terms = model->predictor.count;
  double *eta = fitting->by_chunk[0], *upper = fitting->by_chunk[1];
  double *lower = fitting->by_chunk[2], *pull = fitting->by_chunk[3];
  ca_ridge_clear(ridge);
  for (int start = 0; start < end; start += CA_CHUNK) {
    const int rows = ca_chunk_rows(start, end);
    ca_fitting_predict(fitting, &fitting->mean, start, rows, 0, eta);
    memset(pull, 0, (size_t)rows * sizeof *pull);
    add_side(fitting, model, 0, start, rows, eta, upper, pull);
    add_side(fitting, model, 1, start, rows, eta, lower, pull);
    ca_add_scaled((size_t)rows, 1, lower, upper);
    ca_fitting_add_gram(fitting, &fitting->mean, terms, upper);
    ca_crossprod(terms, 1, rows, fitting->mean.design, CA_STRIDE, pull, CA_STRIDE, ridge->moment,
                 (size_t)terms, CA_ADD);
  }
  add_gaps(ridge, model, sizes);
}

/* One Newton step, cut short where it would close a gap or leap too far. */
static void step(ca_fitting *fitting, ca_ordinal *model, int end, const double *sizes) {
  ca_ridge *ridge = &fitting->mean.ridge;
  ca_predictor *predictor = &model->predictor;
  double *before = fitting->by_chunk[5], share = 1;
  memcpy(before, predictor->coefficients, (size_t)predictor->count * sizeof *before);
  fill_equations(fitting, model, end, sizes);
  ca_ridge_solve(ridge, 1);
  const double *cuts = ridge->solution + predictor->count;
  for (int k = 0; k < ridge->free; k++) {
    share = fmin(share, 4 / fabs(cuts[k] - model->cuts[k]));
    const double gap = k ? model->cuts[k] - model->cuts[k - 1] : 0;
    const double closing = k ? gap - (cuts[k] - cuts[k - 1]) : 0;
    if (closing > 0.75 * gap)
      share = fmin(share, 0.75 * gap / closing);
  }
  for (int k = 0; k < predictor->count; k++) {
    share = fmin(share, 4 / fabs(predictor->coefficients[k] - before[k]));
  }
  for (int k = 0; k < ridge->free; k++)
    model->cuts[k] += share * (cuts[k] - model->cuts[k]);
  for (int k = 0; k < predictor->count; k++)
    predictor->coefficients[k] = before[k] + share * (predictor->coefficients[k] - before[k]);
}

void ca_fit_ordinal(ca_fitting *fitting, const double *levels, int level_count, ca_ordinal *model) {
  double sizes[CA_MAX_LEVELS], pilot_sizes[CA_MAX_LEVELS] = {0};
  ca_predictor *predictor = &model->predictor;
  find_classes(fitting, levels, level_count, model, sizes);
  predictor->count = 0;
  if (model->classes < 2)
    return;
  start_cuts(model, sizes);
  predictor->count =
      ca_mean_terms(fitting->inputs.marginals, fitting->pillow, fitting->count, predictor->terms);
  ca_equations_start(&fitting->mean, predictor, model->classes - 1);

  /* A pilot that has too few rows of some class cannot place its cuts. */
  int pilot = fitting->pilot;
  for (int i = 0; i < pilot; i++)
    pilot_sizes[(int)fitting->response[i]] += fitting->weights[i];
  for (int k = 0; k < model->classes; k++)
    if (pilot_sizes[k] < (k == 0 || k == model->classes - 1 ? 3 : 0.5))
      pilot = fitting->count;
  for (int k = 0; k < PILOT_STEPS; k++)
    step(fitting, model, pilot, pilot < fitting->count ? pilot_sizes : sizes);
  ca_ridge_prune(&fitting->mean.ridge);
  for (int k = 0; k < FINAL_STEPS; k++)
    step(fitting, model, fitting->count, sizes);
}

void ca_draw_ordinal(ca_inputs *inputs, const ca_ordinal *model, double *uniform, double *out) {
  const int rows = inputs->rows;
  for (int i = 0; i < rows; i++)
    uniform[i] /= 1 - uniform[i];
  ca_log((size_t)rows, uniform, uniform);
  ca_predict(inputs, &model->predictor, 0, out);
  for (int i = 0; i < rows; i++)
    out[i] = model->values[ca_count_below(model->cuts, model->classes - 1, out[i] + uniform[i])];
}
