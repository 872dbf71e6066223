#include "posterior.h"

#include "../base/weights.h"
#include "../numeric/cholesky.h"
#include "../numeric/kernels.h"

#include <string.h>

enum { KINDS = 6, SCALES = 12, WORKING_STEPS = 8 };

/* The ways in which a target may relate to the sources: how much wider than theirs its slopes'
 * spread is, and how much of a vague prior is added for its slopes and for curves that they lack.
 * The first three together have heavier tails than a normal law. */
typedef struct {
  double chance, widening, vague, curved;
} kind;

static const kind kinds[KINDS] = {{0.45, 0.5, 0, 0}, {0.4, 1.2, 0, 0}, {0.12, 4, 0, 0},
                                  {0.01, 1, 1.5, 0}, {0.01, 1, 10, 0}, {0.01, 1, 1, 1}};

/* Vague slopes get more of a chance as the rows to `spare` grow, since taking a usual target for a
 * stranger then costs less. */
static double kind_chance(kind k, int spare) {
  return k.chance * (k.vague > 0 && k.curved == 0 ? fmin(fmax(spare - 3, 1), 12) : 1);
}

/* The departures' prior covariance. Any movements take their share of the level's variance. */
static void write_spread(const ca_domain_law *law, kind k, double *out) {
  const size_t q = (size_t)law->varying, size = (size_t)ca_departure_count(law);
  const double unit = law->row_variance * law->variance * (law->errors.lasting + law->errors.noise);
  const double level = law->movements ? 1 - CA_MOVEMENT_SHARE : 1;
  memset(out, 0, size * size * sizeof *out);
  for (size_t b = 0; b < q; b++)
    for (size_t a = 0; a < q; a++)
      out[a + b * size] =
          law->shared_covariance[a + b * q] +
          law->spread[a + b * q] * sqrt((a ? k.widening : level) * (b ? k.widening : level));
  out[0] += k.vague > 0 ? 4 * law->spread[0] + unit : 0;
  for (size_t a = 1; a < size; a++)
    out[a + a * size] += a < q                 ? unit / law->sizes[a] * k.vague
                         : a < q + law->curves ? unit / law->curve_sizes[a - q] * (k.curved + 1e-10)
                                               : 1;
}

typedef struct {
  size_t count;
  double scales[SCALES], chances[SCALES];
} grid;

/* Turns logs into shares that sum to one. */
static void normalise(size_t count, double *x) {
  double top = -INFINITY, total = 0;
  for (size_t k = 0; k < count; k++)
    top = fmax(top, x[k]);
  for (size_t k = 0; k < count; k++)
    total += x[k] = exp(x[k] - top);
  ca_rescale(count, 1 / total, 0, x, x);
}

/* Values of the target's scale that span both its prior and what the rows suggest. */
static grid scale_grid(const ca_domain_law *law, int rows, const double *residuals) {
  if (law->link == CA_LINK_LOGIT)
    return (grid){1, {1}, {1}};
  double highest = rows > 1 ? 3 * sqrt(ca_trigamma(law->freedom / 2)) : 0, lowest = -highest;
  if (law->link == CA_LINK_IDENTITY && rows > 2) {
    const double mean = ca_sum(rows, residuals) / rows;
    double squares = 0;
    for (int i = 0; i < rows; i++)
      squares += (residuals[i] - mean) * (residuals[i] - mean);
    const double seen = log(squares / (rows - 1) / law->variance + 1e-3);
    lowest = fmin(lowest, seen - 1);
    highest = fmax(highest, seen);
  }
  grid g = {.count = SCALES};
  for (int k = 0; k < SCALES; k++) {
    const double x = lowest + (highest - lowest) * k / (SCALES - 1);
    g.scales[k] = law->variance * exp(x);
    g.chances[k] = -law->freedom / 2 * (x + exp(-x) - 1);
  }
  /* An inverse gamma law, but for a stranger in a hundred. */
  normalise(SCALES, g.chances);
  ca_rescale(SCALES, 1, 0.01 / SCALES, g.chances, g.chances);
  return g;
}

/* Sets the mean, the covariance, and the scale's geometric mean. The `model` has the residuals as
 * its one domain and column. */
static void mix_priors(const ca_host *host, const ca_domain_law *law, ca_varying model,
                       ca_posterior *p) {
  const grid g = scale_grid(law, model.panel.rows, model.panel.values);
  const size_t q = (size_t)model.varying, count = g.count * KINDS;
  double *factor = CA_NEW(host, double, q *q), *precision = CA_NEW(host, double, q *q);
  double *means = CA_NEW(host, double, count *q), *covariances = CA_NEW(host, double, count *q *q);
  double shares[SCALES * KINDS], log_det = 0, log_scale = 0;
  ca_varying_work work = ca_varying_work_new(host, &model);
  model.precision = precision;
  for (size_t k = 0; k < count; k++) {
    const kind own = kinds[k / g.count];
    if (k % g.count == 0) {
      write_spread(law, own, factor);
      ca_invert_symmetric((int)q, factor, precision);
      log_det = 0;
      for (size_t a = 0; a < q; a++)
        log_det += 2 * log(factor[a + a * q]);
    }
    model.scales = g.scales + k % g.count;
    work.means = means + k * q;
    work.covariances = covariances + k * q * q;
    ca_sum_domains(host, &model, 1, 1, &work);
    shares[k] = log(g.chances[k % g.count] * kind_chance(own, model.panel.rows - law->varying)) -
                (*work.squares + *work.log_dets + log_det) / 2;
    host->poll();
  }
  normalise(count, shares);
  ca_multiply((int)q, 1, (int)count, means, q, shares, count, p->mean, q, CA_OVERWRITE);
  ca_multiply((int)(q * q), 1, (int)count, covariances, q * q, shares, count, p->covariance, q * q,
              CA_OVERWRITE);
  for (size_t k = 0; k < count; k++) {
    log_scale += shares[k] * log(g.scales[k % g.count]);
    for (size_t a = 0; a < q; a++)
      means[a + k * q] = (means[a + k * q] - p->mean[a]) * sqrt(shares[k]);
  }
  ca_tcrossprod((int)q, (int)q, (int)count, means, q, means, q, p->covariance, q, CA_ADD);
  p->scale = exp(log_scale);
}

ca_posterior ca_find_posterior(const ca_host *host, const ca_domain_law *law, ca_series known,
                               const double *y, const double *offsets, const double *design) {
  const int size = ca_departure_count(law), starts[] = {0, known.rows};
  const size_t n = (size_t)known.rows, cells = (size_t)size * size;
  /* With no row the scale has its prior mean, as far as that exists. */
  ca_posterior p = {CA_ZEROS(host, double, size), CA_NEW(host, double, cells),
                    CA_ZEROS(host, double, cells), law->variance / fmax(1 - 2 / law->freedom, 0.5),
                    CA_NEW(host, double, n)};
  for (int k = 0; k < KINDS; k++) {
    write_spread(law, kinds[k], p.covariance);
    ca_add_scaled(cells, kinds[k].vague > 0 ? 0 : kinds[k].chance, p.covariance, p.prior);
  }
  memcpy(p.covariance, p.prior, cells * sizeof *p.prior);
  double *eta = CA_NEW(host, double, n), *weights = CA_NEW(host, double, n);
  const ca_varying model = {.panel = {known.rows, 1, 1, p.residuals, weights, starts},
                            .times = known.times,
                            .terms = design,
                            .varying = size,
                            .errors = law->errors};
  for (int step = 0; n && step < (law->link == CA_LINK_IDENTITY ? 1 : WORKING_STEPS); step++) {
    memcpy(eta, offsets, n * sizeof *eta);
    memcpy(weights, known.weights, n * sizeof *weights);
    ca_multiply(known.rows, 1, size, design, n, p.mean, (size_t)size, eta, n, CA_ADD);
    ca_working_rows(law->link, known.rows, y, eta, p.residuals, weights);
    ca_add_scaled(n, -1, offsets, p.residuals);
    mix_priors(host, law, model, &p);
  }
  return p;
}
