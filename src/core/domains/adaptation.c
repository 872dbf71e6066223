#include "adaptation.h"

#include "../numeric/cholesky.h"
#include "../numeric/kernels.h"

#include <string.h>

/* The term that departure `a` multiplies, unless that is a movement. */
static int term_of(const ca_domain_law *law, const ca_target *t, int a) {
  return a < law->varying ? a : a - law->varying + t->term_count - law->curves;
}

/* What each departure multiplies in rows whose terms are all zero, after a spare column. */
static double *period_design(const ca_host *host, const ca_domain_law *law, const ca_target *t,
                             ca_dated dated) {
  const size_t n = (size_t)dated.series.rows, size = (size_t)ca_departure_count(law);
  double *design = CA_ZEROS(host, double, n *(size + 1));
  for (size_t e = 0; e < n * law->varying; e++)
    design[n + e] = -t->origins[e / n];
  ca_add_scaled(n * law->movements, 1, dated.effects + n, design + (size + 1 - law->movements) * n);
  return design;
}

/* The posterior's mean, and then the Cholesky factor of its covariance. */
static double *mean_and_root(const ca_host *host, const ca_posterior *p, size_t size) {
  double *mean = CA_NEW(host, double, size *(size + 1)), *root = mean + size;
  memcpy(mean, p->mean, size * sizeof *mean);
  memcpy(root, p->covariance, size * size * sizeof *root);
  for (size_t a = 0; a < size; a++)
    root[a + a * size] *= 1 + 1e-10;
  ca_cholesky((int)size, root);
  return mean;
}

/* The known rows' residuals, and then what each departure multiplies in them. */
static double *learn_departures(const ca_host *host, const ca_domain_law *law, const ca_target *t,
                                ca_posterior *posterior) {
  const size_t n = (size_t)t->known.series.rows;
  double *columns = period_design(host, law, t, t->known), *offsets = CA_ZEROS(host, double, n);
  for (int a = 0; a < law->varying + law->curves; a++)
    ca_add_scaled(n, 1, t->terms + term_of(law, t, a) * n, columns + (a + 1) * n);
  for (int k = 0; k < t->term_count - law->curves; k++)
    ca_add_scaled(n, t->shared[k], t->terms + k * n, offsets);
  ca_add_scaled(n, 1, t->known.effects, offsets);
  *posterior = ca_find_posterior(host, law, t->known.series, t->y, offsets, columns + n);
  ca_add_scaled(n, 1, posterior->residuals, columns);
  return columns;
}

ca_adaptation ca_adapt(const ca_host *host, const ca_domain_law *law, const ca_target *t) {
  const int size = ca_departure_count(law), periods = t->asked.series.rows;
  const size_t m = (size_t)periods, width = (size_t)size + 1, terms = (size_t)t->term_count;
  ca_adaptation out = {.slopes = CA_ZEROS(host, double, terms *width),
                       .shifts = CA_NEW(host, double, m *width),
                       .noises = CA_NEW(host, double, m),
                       .lasting = CA_NEW(host, double, m)};
  const double *columns = learn_departures(host, law, t, &out.posterior);
  const double *departures = mean_and_root(host, &out.posterior, (size_t)size);

  /* What lasts of the residuals carries over to the asked periods, less what the departures
   * explain of it. */
  const double *carried = ca_smooth_errors(host, law->errors, t->known.series, size + 1, columns,
                                           t->asked.series, out.lasting);
  double *design = period_design(host, law, t, t->asked) + m;
  ca_add_scaled(m * size, -1, carried + m, design);
  ca_multiply(periods, size + 1, size, design, m, departures, (size_t)size, out.shifts, m,
              CA_OVERWRITE);
  ca_add_scaled(m, 1, carried, out.shifts);
  ca_add_scaled(m, 1, t->asked.effects, out.shifts);

  double unplaced = 0;
  for (int a = 0; a < law->varying + law->curves; a++) {
    /* With no row the domain's means are unknown, so a row is taken to lie a usual distance from
     * them. */
    if (!t->known.series.rows && a > 0 && a < law->varying)
      unplaced += out.posterior.covariance[a * width] * law->sizes[a];
    else
      for (size_t j = 0; j < width; j++)
        out.slopes[term_of(law, t, a) + j * terms] = departures[a + j * size];
  }
  ca_add_scaled(terms - law->curves, 1, t->shared, out.slopes);
  const double scale = law->link == CA_LINK_IDENTITY ? out.posterior.scale : 0;
  ca_rescale(m, scale, scale * law->errors.noise + unplaced, out.lasting, out.noises);
  return out;
}
