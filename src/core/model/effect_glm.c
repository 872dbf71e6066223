#include "effect_glm.h"

#include "../base/weights.h"
#include "../numeric/cholesky.h"
#include "../numeric/kernels.h"

#include <math.h>

/* Lets columns repeat each other. */
#define RIDGE 1e-10
/* A normal prior of standard deviation 5, which only keeps a separated fit finite. */
#define SLOPE_PRECISION 0.04
#define MAX_STEPS 25
#define SETTLED 1e-3
#define MAX_LOGIT 30.0
#define MAX_LOG 300.0
#define LEAST_VARIANCE 1e-8

ca_glm ca_glm_new(const ca_host *host, int rows, const double *weights, int capacity) {
  const size_t room = (size_t)capacity;
  return (ca_glm){.rows = rows,
                  .weights = weights,
                  .design = CA_NEW(host, double, room *(size_t)rows),
                  .eta = CA_NEW(host, double, rows),
                  .working = CA_NEW(host, double, rows),
                  .working_weights = CA_NEW(host, double, rows),
                  .scaled = CA_NEW(host, double, rows),
                  .gram = CA_NEW(host, double, room *room)};
}

double ca_inverse_link(ca_link link, double eta) {
  if (link == CA_LINK_LOGIT)
    return 1 / (1 + exp(-fmax(eta, -MAX_LOGIT)));
  return link == CA_LINK_LOG ? exp(fmin(eta, MAX_LOG)) : eta;
}

/* Sets the working problem at `eta`, and returns the squared errors there. A Poisson variance is
 * taken relative to the target's `mean`, so that its units do not matter. */
static double linearise(const ca_glm *g, const double *target, ca_link link, double mean) {
  double squares = 0;
  for (int i = 0; i < g->rows; i++) {
    const double mu = ca_inverse_link(link, g->eta[i]), error = target[i] - mu;
    const double unit = link == CA_LINK_LOG ? mean : 1;
    const double variance =
        link == CA_LINK_IDENTITY
            ? 1
            : fmax(link == CA_LINK_LOG ? mu / unit : mu * (1 - mu), LEAST_VARIANCE);
    g->working[i] = g->eta[i] + error / (variance * unit);
    g->working_weights[i] = g->weights[i] * variance;
    squares += g->weights[i] * error * error;
  }
  return squares;
}

static void solve_working(const ca_glm *g, int count, double precision, double *coefficients) {
  const size_t n = (size_t)g->rows, p = (size_t)count;
  const double total = ca_sum(g->rows, g->working_weights);
  /* The ridge must not pull on a response that is far from zero. */
  const double centre = ca_dot(n, g->working, g->working_weights) / total;
  for (size_t k = 0; k < p; k++) {
    double *own = g->gram + k * (p + 1);
    coefficients[k] = 0;
    for (size_t i = 0; i < n; i++) {
      g->scaled[i] = g->design[k * n + i] * g->working_weights[i];
      coefficients[k] += g->scaled[i] * (g->working[i] - centre);
    }
    ca_crossprod((int)(p - k), 1, g->rows, g->design + k * n, n, g->scaled, n, own, p,
                 CA_OVERWRITE);
    *own += RIDGE * fmax(*own, total) + (k ? precision : 0);
  }
  ca_cholesky(count, g->gram);
  ca_solve_cholesky(count, g->gram, coefficients);
  coefficients[0] += centre;
}

double ca_glm_fit(const ca_glm *g, int count, const double *target, ca_link link,
                  double *coefficients) {
  const size_t n = (size_t)g->rows;
  const double mean = ca_dot(n, target, g->weights) / ca_sum(g->rows, g->weights);
  for (size_t i = 0; i < n; i++)
    g->eta[i] = link == CA_LINK_LOG     ? log((target[i] + mean) / 2)
                : link == CA_LINK_LOGIT ? 2 * target[i] - 1
                                        : 0;
  double squares = linearise(g, target, link, mean);
  for (int step = 0; step < (link == CA_LINK_IDENTITY ? 1 : MAX_STEPS); step++) {
    solve_working(g, count, link == CA_LINK_IDENTITY ? 0 : SLOPE_PRECISION, coefficients);
    ca_multiply(g->rows, 1, count, g->design, n, coefficients, (size_t)count, g->scaled, n,
                CA_OVERWRITE);
    double moved = 0;
    for (size_t i = 0; i < n; i++) {
      moved = fmax(moved, fabs(g->scaled[i] - g->eta[i]));
      g->eta[i] = g->scaled[i];
    }
    squares = linearise(g, target, link, mean);
    if (moved < SETTLED)
      break;
  }
  return squares;
}
