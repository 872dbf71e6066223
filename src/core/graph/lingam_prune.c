/* The adaptive lasso's exact path, from a correlation matrix alone.
 *
 * With the active predictors swept, the target's column `a` holds their least-squares effects and
 * the others' covariances with the residual. At penalty t both become a + t v, where v sums the
 * active columns times their signed penalties. So each knot costs one sweep. */
#include "../numeric/kernels.h"
#include "lingam.h"

#include <math.h>
#include <string.h>

typedef struct {
  int size;
  double *cells;
} square;

static double *column(const square *m, int j) {
  return m->cells + (size_t)j * (size_t)m->size;
}

/* Goodnight's (1979) symmetric sweep: direction 1 brings predictor k in, and -1 takes it out. */
static void sweep(const square *m, int k, double direction) {
  double *pivots = column(m, k);
  const double inverse = 1 / pivots[k];
  for (int j = 0; j < m->size; j++)
    if (j != k)
      ca_add_scaled((size_t)m->size, -pivots[j] * inverse, pivots, column(m, j));
  for (int j = 0; j < m->size; j++)
    column(m, j)[k] = pivots[j] *= direction * inverse;
  pivots[k] = -inverse;
}

static void copy_corner(const square *to, const double *from, int rows) {
  for (int j = 0; j < to->size; j++)
    memcpy(column(to, j), from + (size_t)j * (size_t)rows, (size_t)to->size * sizeof(double));
}

/* The target is the last variable of `swept`. */
typedef struct {
  square swept;
  const int *known;
  /* `sign` is 0 for a predictor that is out, or in without a penalty. */
  double *penalty, *sign, *slope, *best_sign;
} lasso;

/* Sets the penalties from the fit on all allowed predictors, and returns its residual variance.
 * `full` has every predictor swept. */
static double fit_allowed(const lasso *fit, const square *full, int n) {
  const int p = fit->swept.size - 1;
  int used = p;
  copy_corner(&fit->swept, full->cells, full->size);
  for (int j = 0; j < p; j++)
    if (fit->known[j] == CA_EDGE_FORBIDDEN) {
      sweep(&fit->swept, j, -1);
      used--;
    }
  const double *target = column(&fit->swept, p);
  for (int j = 0; j < p; j++)
    fit->penalty[j] = 1 / fmax(fabs(target[j]), 1e-150);
  return target[p] * n / (n - used - 1);
}

/* Returns the predictor that next enters or leaves, and its penalty; -1 and 0 at the end. */
static int next_knot(const lasso *fit, double *knot) {
  const int p = fit->swept.size - 1;
  const double *target = column(&fit->swept, p);
  memset(fit->slope, 0, (size_t)p * sizeof(double));
  for (int j = 0; j < p; j++)
    if (fit->sign[j] != 0)
      ca_add_scaled((size_t)p, fit->sign[j] * fit->penalty[j], column(&fit->swept, j), fit->slope);
  int next = -1;
  *knot = 0;
  for (int j = 0; j < p; j++) {
    double t = 0;
    if (fit->sign[j] * target[j] < 0)
      t = -target[j] / fit->slope[j];
    else if (fit->sign[j] == 0 && fit->known[j] == CA_EDGE_FREE)
      t = target[j] / (copysign(fit->penalty[j], target[j]) - fit->slope[j]);
    if (t > *knot) {
      *knot = t;
      next = j;
    }
  }
  return next;
}

static double residual_square(const lasso *fit, double t) {
  const int p = fit->swept.size - 1;
  double square_sum = column(&fit->swept, p)[p];
  for (int j = 0; j < p; j++)
    square_sum -= t * t * fit->sign[j] * fit->penalty[j] * fit->slope[j];
  return square_sum;
}

/* Leaves in `best_sign` the active set at the knot of least BIC. */
static void follow_path(const ca_host *host, const lasso *fit, int n, double variance) {
  const int p = fit->swept.size - 1;
  double best = HUGE_VAL;
  memset(fit->sign, 0, (size_t)p * sizeof(double));
  memset(fit->best_sign, 0, (size_t)p * sizeof(double));
  /* The cap only guards against cycling through rounding error. */
  for (int step = 0, active = 0; step <= 8 * p; step++) {
    double knot;
    const int j = next_knot(fit, &knot), leaving = j >= 0 && fit->sign[j] != 0;
    const double misfit = n * residual_square(fit, knot) / variance;
    if (leaving) {
      fit->sign[j] = 0;
      active--;
    }
    if (misfit + log(n) * active < best) {
      best = misfit + log(n) * active;
      memcpy(fit->best_sign, fit->sign, (size_t)p * sizeof(double));
    }
    if (j < 0)
      return;
    if (!leaving) {
      fit->sign[j] = copysign(1, column(&fit->swept, p)[j]);
      active++;
    }
    sweep(&fit->swept, j, leaving ? -1 : 1);
    host->poll();
  }
}

/* Starts afresh with the required predictors swept, and those that `chosen` flags. */
static void refit(const lasso *fit, const double *correlation, int d, const double *chosen) {
  copy_corner(&fit->swept, correlation, d);
  for (int j = 0; j < fit->swept.size - 1; j++)
    if (fit->known[j] == CA_EDGE_REQUIRED || (chosen && chosen[j] != 0))
      sweep(&fit->swept, j, 1);
}

void ca_lingam_prune(const ca_host *host, int n, int d, const double *correlation, const int *known,
                     double *effects) {
  const size_t cells = (size_t)d * (size_t)d;
  const square full = {d, CA_NEW(host, double, cells)};
  lasso fit = {.swept = {0, CA_NEW(host, double, cells)},
               .penalty = CA_NEW(host, double, d),
               .sign = CA_NEW(host, double, d),
               .slope = CA_NEW(host, double, d),
               .best_sign = CA_NEW(host, double, d)};
  copy_corner(&full, correlation, d);
  memset(effects, 0, cells * sizeof(double));
  for (int p = 1; p < d; p++) {
    const size_t offset = (size_t)p * (size_t)d;
    sweep(&full, p - 1, 1);
    fit.swept.size = p + 1;
    fit.known = known + offset;
    const double variance = fit_allowed(&fit, &full, n);
    refit(&fit, correlation, d, NULL);
    follow_path(host, &fit, n, variance);
    refit(&fit, correlation, d, fit.best_sign);
    for (int j = 0; j < p; j++)
      if (fit.known[j] == CA_EDGE_REQUIRED || fit.best_sign[j] != 0)
        effects[offset + (size_t)j] = column(&fit.swept, p)[j];
    host->poll();
  }
}
