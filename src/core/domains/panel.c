#include "panel.h"

#include "../base/weights.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

enum { BLOCK_ROWS = 256, MOST_SWEEPS = 100 };

static void domain_moments(const ca_host *host, const ca_panel *panel, int k, double *block,
                           const ca_moments *moments) {
  const size_t d = (size_t)panel->columns, rows = (size_t)(panel->starts[k + 1] - panel->starts[k]);
  const double *weights = panel->weights + panel->starts[k];
  const double *values = panel->values + panel->starts[k];
  const double total = ca_sum((int)rows, weights);
  double *mean = moments->means + k * d;
  moments->sizes[k] = ca_kish_size((int)rows, weights);
  for (size_t j = 0; j < d; j++)
    mean[j] = ca_dot(rows, weights, values + j * panel->rows) / total;
  for (size_t start = 0; start < rows; start += BLOCK_ROWS) {
    const size_t count = rows - start < BLOCK_ROWS ? rows - start : BLOCK_ROWS;
    for (size_t i = 0; i < count; i++) {
      const double root = sqrt(weights[start + i] * moments->sizes[k] / total);
      for (size_t j = 0; j < d; j++)
        block[i + j * BLOCK_ROWS] = root * (values[start + i + j * panel->rows] - mean[j]);
    }
    ca_crossprod((int)d, (int)d, (int)count, block, BLOCK_ROWS, block, BLOCK_ROWS,
                 moments->scatters + k * d * d, d, CA_ADD);
    host->poll();
  }
}

ca_moments ca_panel_moments(const ca_host *host, const ca_panel *panel) {
  const size_t d = (size_t)panel->columns, domains = (size_t)panel->domains;
  const ca_moments moments = {panel->columns, panel->domains, CA_NEW(host, double, domains),
                              CA_NEW(host, double, domains *d),
                              CA_ZEROS(host, double, domains *d *d)};
  double *block = CA_NEW(host, double, d *BLOCK_ROWS);
  for (int k = 0; k < panel->domains; k++)
    domain_moments(host, panel, k, block, &moments);
  return moments;
}

void ca_change_basis(int d, const double *matrix, const double *basis, double *scratch,
                     double *result) {
  ca_multiply(d, d, d, matrix, d, basis, d, scratch, d, CA_OVERWRITE);
  ca_crossprod(d, d, d, basis, d, scratch, d, result, d, CA_OVERWRITE);
}

/* Entry (i, j) of every domain's matrix lies together, so that updates run across domains. */
typedef struct {
  size_t d, domains;
  double *entries, *shares, *saved;
} stack;

static double *entry(const stack *s, size_t i, size_t j) {
  return s->entries + (i + j * s->d) * s->domains;
}

/* x -= a y and y -= b x, at once. */
static void shear(size_t count, double a, double b, double *x, double *y, double *saved) {
  memcpy(saved, x, count * sizeof(double));
  ca_add_scaled(count, -a, y, x);
  ca_add_scaled(count, -b, saved, y);
}

/* Pham's step on components i and j. Returns about how much the criterion fell. */
static double improve_pair(const stack *s, size_t i, size_t j, double *unmixing) {
  const double *ii = entry(s, i, i), *jj = entry(s, j, j), *ij = entry(s, i, j);
  double on_i = 0, on_j = 0, i_over_j = 0, j_over_i = 0;
  for (size_t k = 0; k < s->domains; k++) {
    const double over_i = s->shares[k] / ii[k], over_j = s->shares[k] / jj[k];
    on_i += ij[k] * over_i;
    on_j += ij[k] * over_j;
    i_over_j += ii[k] * over_j;
    j_over_i += jj[k] * over_i;
  }
  /* The determinant vanishes when the two variances move in step, and any rotation will do. */
  const double determinant = fmax(i_over_j * j_over_i - 1, 1e-9);
  const double a = (i_over_j * on_i - on_j) / determinant,
               b = (j_over_i * on_j - on_i) / determinant;
  const double length = 2 / (1 + sqrt(fmax(1 - 4 * a * b, 1e-6)));
  shear(s->d * s->domains, a * length, b * length, entry(s, 0, i), entry(s, 0, j), s->saved);
  for (size_t l = 0; l < s->d; l++)
    shear(s->domains, a * length, b * length, entry(s, i, l), entry(s, j, l), s->saved);
  shear(s->d, a * length, b * length, unmixing + i * s->d, unmixing + j * s->d, s->saved);
  return a * on_i + b * on_j;
}

void ca_diagonalise_jointly(const ca_host *host, const ca_moments *moments, double *unmixing) {
  const size_t d = (size_t)moments->columns, domains = (size_t)moments->domains;
  const stack s = {d, domains, CA_NEW(host, double, d *d *domains), CA_NEW(host, double, domains),
                   CA_NEW(host, double, d *domains)};
  double *whitened = CA_NEW(host, double, 2 * d * d), total = 0;
  for (size_t k = 0; k < domains; k++)
    total += moments->sizes[k];
  for (size_t k = 0; k < domains; k++) {
    ca_change_basis((int)d, moments->scatters + k * d * d, unmixing, whitened + d * d, whitened);
    s.shares[k] = moments->sizes[k] / total;
    for (size_t e = 0; e < d * d; e++)
      s.entries[k + e * domains] =
          (whitened[e] + (e % (d + 1) ? 0 : CA_VARIANCE_FLOOR)) / moments->sizes[k];
  }
  double gain = 1;
  for (int sweep = 0; sweep < MOST_SWEEPS && gain > 1e-8 * (double)(d * d); sweep++) {
    gain = 0;
    for (size_t i = 1; i < d; i++) {
      for (size_t j = 0; j < i; j++)
        gain += improve_pair(&s, i, j, unmixing);
      host->poll();
    }
  }
  for (size_t j = 0; j < d; j++) {
    const double scale = 1 / sqrt(ca_dot(domains, s.shares, entry(&s, j, j)));
    for (size_t i = 0; i < d; i++)
      unmixing[i + j * d] *= scale;
  }
}
