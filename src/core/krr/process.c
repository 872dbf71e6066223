#include "process.h"

#include "../base/weights.h"
#include "../numeric/kernels.h"

#include <string.h>

enum { MOST_WEIGHINGS = 14, WEIGHINGS_PER_STEP = 3, MOST_STEPS = 60 };
/* In a group's degrees of freedom, and in a row's sum of terms, whose error is then its square. */
static const double settled_freedom = 0.02, settled_eta = 0.01;
/* Under a link no prior is wider than this, so a group without events still has a finite fit
 * (Gelman, Jakulin, Pittau and Su 2008). Nor does a step move a row further, or past the edge. */
static const double widest_link_sd = 2.5, longest_step = 4, edge = 30;
/* As shares of the sum of weights, and of squares, which rounding would otherwise swamp. */
static const double least_ridge = 1e-10, least_noise = 1e-12;

typedef struct {
  const ca_design *design;
  const ca_sample *sample;
  ca_process *fit;
  /* The least-squares problem nearest to the fit: X'WX, X'Wz, z'Wz and the mean working slope. */
  double *gram, *sides, squares, slope;
  double weight;
  /* The diagonal of the inverse, and room for the rest. */
  double *diagonal, *part, *previous, *eta;
} solver;

static void add_block(solver *s, int first, int count) {
  const ca_sample *sample = s->sample;
  const size_t terms = (size_t)s->design->terms, rows = (size_t)count;
  double roots[CA_BASIS_BLOCK], z[CA_BASIS_BLOCK], *block = s->design->block;
  for (int i = 0; i < count; i++) {
    const double eta = fmin(fmax(s->fit->eta[first + i], -edge), edge);
    const double mean = ca_link_mean(sample->link, eta), slope = ca_link_slope(sample->link, mean);
    roots[i] = sqrt(sample->weights[first + i] * slope);
    z[i] = roots[i] * (eta + (sample->y[first + i] - mean) / slope);
  }
  for (size_t j = 0; j < terms; j++) {
    ca_product(rows, block + j * rows, roots, block + j * rows);
    s->sides[j] += ca_dot(rows, block + j * rows, z);
  }
  s->squares += ca_dot(rows, z, z);
  s->slope += ca_dot(rows, roots, roots) / s->weight;
  s->design->host->blas->gram(count, s->design->terms, block, s->part);
  ca_add_scaled(terms * terms, 1, s->part, s->gram);
}

static void linearise(solver *s) {
  const size_t terms = (size_t)s->design->terms;
  memset(s->gram, 0, terms * terms * sizeof(double));
  memset(s->sides, 0, terms * sizeof(double));
  s->squares = s->slope = 0;
  for (int first = 0, count; first < s->sample->x.rows; first += count) {
    count = ca_design_block(s->design, s->sample->x, first);
    add_block(s, first, count);
  }
}

static double widest_variance(const solver *s) {
  const double link_variance = widest_link_sd * widest_link_sd;
  return s->sample->link == CA_LINK_IDENTITY ? INFINITY : link_variance * s->slope / s->fit->noise;
}

static void set_ridges(const solver *s, const double *variances) {
  const ca_design *d = s->design;
  for (int group = 0; group < d->basis.group_count; group++) {
    const double share = group ? 1 / fmin(variances[group], widest_variance(s)) : 0;
    for (int j = d->starts[group]; j < d->starts[group + 1]; j++)
      s->fit->ridges[j] = s->slope * fmax(share, least_ridge * s->weight);
  }
}

static int solve(const solver *s) {
  const size_t terms = (size_t)s->design->terms;
  ca_process *fit = s->fit;
  s->design->host->poll();
  memcpy(fit->root, s->gram, terms * terms * sizeof(double));
  for (size_t j = 0; j < terms; j++)
    fit->root[j + j * terms] += fit->ridges[j];
  if (!s->design->host->blas->inverse_root((int)terms, fit->root))
    return 0;
  memset(fit->coefficients, 0, terms * sizeof(double));
  memset(s->diagonal, 0, terms * sizeof(double));
  for (size_t j = 0; j < terms; j++) {
    const double *column = fit->root + j * terms;
    ca_add_scaled(j + 1, ca_dot(j + 1, column, s->sides), column, fit->coefficients);
    for (size_t i = 0; i <= j; i++)
      s->diagonal[i] += column[i] * column[i];
  }
  double errors = s->squares - ca_dot(terms, fit->coefficients, s->sides), left = s->weight;
  for (size_t j = 0; j < terms; j++) {
    errors -= fit->ridges[j] * fit->coefficients[j] * fit->coefficients[j];
    left -= 1 - fit->ridges[j] * s->diagonal[j];
  }
  if (s->sample->link != CA_LINK_LOGIT)
    fit->noise = (fmax(errors, least_noise * s->squares) + least_noise) / fmax(left, 1);
  return isfinite(errors);
}

/* Returns whether the variances have settled. */
static int weigh(const solver *s, ca_variances *variances, ca_term_evidence *evidence) {
  const ca_process *fit = s->fit;
  for (int j = 0; j < s->design->terms; j++) {
    const double precision = fmax(1 / s->diagonal[j] - fit->ridges[j], least_ridge * s->slope);
    const double score = fit->coefficients[j] / s->diagonal[j];
    evidence[j] = (ca_term_evidence){precision / s->slope, score * score / precision / fit->noise};
  }
  const double change = ca_weigh_variances(variances, evidence, widest_variance(s));
  set_ridges(s, variances->variances);
  return change < settled_freedom;
}

/* Moves the rows' sums toward those of the new coefficients, and returns the longest move. The
 * first step is whole, because no coefficients give the sums that it starts from. */
static double take_step(const solver *s, int is_first) {
  const int rows = s->sample->x.rows, terms = s->design->terms;
  ca_process *fit = s->fit;
  ca_design_times(s->design, s->sample->x, (ca_points){fit->coefficients, terms, 1}, s->eta);
  double longest = 0;
  for (int i = 0; i < rows; i++)
    longest = fmax(longest, fabs(s->eta[i] - fit->eta[i]));
  const double undone = is_first || longest < longest_step ? 0 : 1 - longest_step / longest;
  for (int i = 0; i < rows; i++)
    fit->eta[i] = s->eta[i] + undone * (fit->eta[i] - s->eta[i]);
  for (int j = 0; j < terms; j++)
    s->previous[j] = fit->coefficients[j] += undone * (s->previous[j] - fit->coefficients[j]);
  return longest;
}

static solver start_solver(const ca_design *design, const ca_sample *sample, ca_process *fit) {
  const ca_host *host = design->host;
  const size_t terms = (size_t)design->terms;
  const int rows = sample->x.rows;
  const solver s = {.design = design,
                    .sample = sample,
                    .fit = fit,
                    .gram = CA_NEW(host, double, terms *terms),
                    .sides = CA_NEW(host, double, terms),
                    .weight = ca_sum(rows, sample->weights),
                    .diagonal = CA_NEW(host, double, terms),
                    .part = CA_NEW(host, double, terms *terms),
                    .previous = CA_ZEROS(host, double, terms),
                    .eta = CA_NEW(host, double, rows)};
  /* Half an event more keeps the start inside the link's range. */
  const double usual = (ca_dot((size_t)rows, sample->y, sample->weights) + 0.5) / (s.weight + 1);
  for (int i = 0; i < rows; i++)
    fit->eta[i] = sample->link == CA_LINK_IDENTITY ? 0
                  : sample->link == CA_LINK_LOGIT
                      ? ca_link_eta(sample->link, usual)
                      : ca_link_eta(sample->link, (sample->y[i] + usual) / 2);
  fit->noise = 1;
  return s;
}

int ca_fit_process(const ca_design *design, const ca_sample *sample, const ca_group_priors *priors,
                   ca_process *fit) {
  const int is_linear = sample->link == CA_LINK_IDENTITY;
  solver s = start_solver(design, sample, fit);
  ca_term_evidence *evidence = CA_NEW(design->host, ca_term_evidence, design->terms);
  ca_variances variances = {0};
  if (priors)
    variances = ca_variances_new(design, *priors);
  int weighings = priors ? MOST_WEIGHINGS : 0;
  for (int step = 0; step < MOST_STEPS; step++) {
    linearise(&s);
    if (priors && (weighings || step == 0))
      set_ridges(&s, variances.variances);
    if (!solve(&s))
      return 0;
    for (int k = 0; weighings && (is_linear || (step > 0 && k < WEIGHINGS_PER_STEP)); k++) {
      weighings = weigh(&s, &variances, evidence) ? 0 : weighings - 1;
      if (!solve(&s))
        return 0;
    }
    if ((take_step(&s, step == 0) < settled_eta && !weighings) || is_linear)
      break;
  }
  return 1;
}

void ca_design_norms(const ca_design *design, ca_points x, const double *root, double *norms) {
  memset(norms, 0, (size_t)x.rows * sizeof(double));
  for (int first = 0, count; first < x.rows; first += count) {
    count = ca_design_block(design, x, first);
    design->host->blas->times_upper(count, design->terms, root, design->block);
    const double *column = design->block;
    for (int j = 0; j < design->terms; j++, column += count)
      for (int i = 0; i < count; i++)
        norms[first + i] += column[i] * column[i];
  }
}
