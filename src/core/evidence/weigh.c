/* Each term is judged by what is left for it once the others have had their ridge's share, so that
 * one missing arrow does not lend support to all that go with it. Its ridge is then set to shrink
 * it as its posterior does, and the round is repeated, as in expectation propagation (Minka 2001).
 */
#include "prior.h"

#include "../numeric/cholesky.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

/* The ridges start wide, so that two arrows that hide each other are both seen. */
#define OPENING_SCALE 1.5
#define MAX_ROUNDS 12
/* The rounds end once no term's kept share moves by more than this. */
#define SETTLED 0.02
/* No term is quite fixed, so that a coefficient that the graph puts at zero has some variance. */
#define LEAST_ODDS 1e-3
#define MOST_ODDS 1e7
#define LEAST_NOISE 1e-8

/* The prior's bulk would shrink the rare arrow of three standard errors by half, which ruins the
 * one coefficient that rests on it. So no omitted term loses more than this many standard errors
 * (Efron and Morris 1971), which keeps its own error under 1.25 of the plain one. With few rows no
 * real arrow is that many errors large, and a term may lose what a Laplace prior of this scale
 * takes. */
#define MOST_ERRORS 0.75
#define LAPLACE_SCALE 0.065

#define NONZERO (CA_SCALE_COUNT - 1)

typedef struct {
  int count;
  const ca_omission *omissions;
  ca_arrow *arrows;
  /* By arrow: the scales' log-likelihoods, and then their chances. */
  double (*by_scale)[CA_SCALE_COUNT];
  /* By term, through all the omissions: its estimate given the others, in units of the residual's
   * size, and the share of its information that they leave. By response: the residual variance. */
  double *estimates, *left, *noises;
  double system[CA_MAX_JOINT * CA_MAX_JOINT], inverse[CA_MAX_JOINT * CA_MAX_JOINT];
} weighing;

/* Solves the ridge of one response, and returns its residual variance. With D the roots of the
 * odds and G the correlations, the slopes are D (I + D G D)^-1 D r. */
static double fit_ridge(weighing *w, const ca_omission *o, ca_omitted_term *terms,
                        double *estimates, double *left) {
  const size_t size = (size_t)o->joint;
  double roots[CA_MAX_JOINT], pulled[CA_MAX_JOINT], rotated[CA_MAX_JOINT];
  for (size_t a = 0; a < size; a++) {
    roots[a] = sqrt(terms[o->places[a]].odds);
    pulled[a] = roots[a] * terms[o->places[a]].correlation;
    for (size_t b = 0; b <= a; b++)
      w->system[a + b * size] = roots[a] * roots[b] * o->gram[a + b * size] + (a == b);
  }
  ca_cholesky(o->joint, w->system);
  ca_invert_lower(o->joint, w->system, w->inverse);
  ca_crossprod(o->joint, 1, o->joint, w->inverse, size, pulled, size, rotated, size, CA_OVERWRITE);
  const double noise = fmax(1 - ca_dot(size, rotated, rotated), LEAST_NOISE), spread = sqrt(noise);
  for (int k = 0; k < o->count; k++) {
    estimates[k] = terms[k].correlation;
    left[k] = 1;
    terms[k].slope = spread * terms[k].correlation * terms[k].odds / (1 + terms[k].odds);
  }
  for (size_t a = 0; a < size; a++) {
    const int k = o->places[a];
    double diagonal = 0, solved = 0;
    for (size_t b = a; b < size; b++) {
      diagonal += w->inverse[a + b * size] * w->inverse[a + b * size];
      solved += w->inverse[a + b * size] * rotated[b];
    }
    left[k] = fmax((1 / diagonal - 1) / terms[k].odds, LEAST_NOISE);
    terms[k].slope = roots[a] * solved;
    estimates[k] = solved / (roots[a] * diagonal * left[k] * spread);
  }
  return noise;
}

/* The term's prior variance over its estimate's, at each scale but zero. */
static void find_ratios(const ca_omitted_term *term, double left, double *ratios) {
  const double precision = term->share * left / term->variance;
  for (int k = 0; k < NONZERO; k++)
    ratios[k] = ca_arrow_scales[k + 1] * ca_arrow_scales[k + 1] * precision;
}

static void add_likelihood(const ca_omitted_term *term, double estimate, double left,
                           double *by_scale) {
  const double square = estimate * estimate * left / term->variance;
  double ratios[NONZERO], logs[NONZERO];
  find_ratios(term, left, ratios);
  ca_rescale(NONZERO, 1, 1, ratios, logs);
  ca_log(NONZERO, logs, logs);
  for (int k = 0; k < NONZERO; k++)
    by_scale[k + 1] += (square * ratios[k] / (1 + ratios[k]) - logs[k]) / 2;
}

/* Returns how far the kept share moved. Where the data leave the scale open, the posterior is wider
 * than the ridge's, and the rest goes into the doubt. */
static double match_ridge(ca_omitted_term *term, double estimate, double left, double noise,
                          const double *chances, ca_status status) {
  double ratios[NONZERO], kept = 0, lost = chances[0], square = chances[0];
  find_ratios(term, left, ratios);
  for (int k = 0; k < NONZERO; k++) {
    const double share = 1 / (1 + ratios[k]);
    kept += chances[k + 1] * ratios[k] * share;
    lost += chances[k + 1] * share;
    square += chances[k + 1] * share * share;
  }
  const double error = sqrt(term->variance / left);
  const double most = error * fmax(MOST_ERRORS, error / (LAPLACE_SCALE * sqrt(term->share)));
  const double spread = fmax(square / (lost * lost) - 1, 0);
  if (status == CA_STATUS_OMITTED && lost * fabs(estimate) > most) {
    lost = most / fabs(estimate);
    kept = 1 - lost;
  }
  const double before = 1 / (1 + term->odds * left);
  term->odds = fmin(fmax(kept / (lost * left), LEAST_ODDS), MOST_ODDS);
  term->doubt = noise * (term->odds * term->variance + estimate * estimate * spread);
  return fabs(lost - before);
}

static void fit_all(weighing *w) {
  double *estimates = w->estimates, *left = w->left, *noise = w->noises;
  for (const ca_omission *o = w->omissions; o < w->omissions + w->count; o++)
    for (int r = 0; r < o->responses; r++, estimates += o->count, left += o->count) {
      ca_omitted_term *terms = o->terms + (size_t)r * (size_t)o->count;
      *noise++ = fit_ridge(w, o, terms, estimates, left);
      for (int k = 0; k < o->count; k++)
        add_likelihood(terms + k, estimates[k], left[k], w->by_scale[terms[k].arrow]);
    }
}

static double match_all(const weighing *w) {
  const double *estimate = w->estimates, *left = w->left, *noise = w->noises;
  double moved = 0;
  for (const ca_omission *o = w->omissions; o < w->omissions + w->count; o++) {
    ca_omitted_term *term = o->terms;
    for (int r = 0; r < o->responses; r++, noise++)
      for (int k = 0; k < o->count; k++, term++)
        moved = fmax(moved, match_ridge(term, *estimate++, *left++, *noise,
                                        w->by_scale[term->arrow], w->arrows[term->arrow].status));
  }
  return moved;
}

/* An arrow's weight is that of its terms, each counted by its squared estimate. */
static void sum_up(const weighing *w, int arrow_count, double *totals) {
  const double *left = w->left, *estimate = w->estimates;
  for (const ca_omission *o = w->omissions; o < w->omissions + w->count; o++)
    for (size_t k = 0; k < (size_t)o->responses * (size_t)o->count; k++, left++, estimate++) {
      const ca_omitted_term *term = o->terms + k;
      const double square = term->share * (*estimate * *estimate * *left + term->variance);
      ca_arrow *arrow = w->arrows + term->arrow;
      totals[term->arrow] += square;
      arrow->weight += square * (1 - 1 / (1 + term->odds * *left));
      arrow->size += term->slope * term->slope;
    }
  for (int a = 0; a < arrow_count; a++) {
    w->arrows[a].weight /= totals[a] > 0 ? totals[a] : 1;
    w->arrows[a].size = fmin(sqrt(w->arrows[a].size), 1);
  }
}

void ca_weigh_arrows(const ca_host *host, int count, const ca_omission *omissions, int arrow_count,
                     ca_arrow *arrows) {
  size_t terms = 0, responses = 0;
  for (const ca_omission *o = omissions; o < omissions + count; o++) {
    for (size_t k = 0; k < (size_t)o->responses * (size_t)o->count; k++, terms++) {
      ca_omitted_term *term = o->terms + k;
      const double opening = term->share * OPENING_SCALE * OPENING_SCALE / term->variance;
      term->odds = arrows[term->arrow].status == CA_STATUS_ABSENT ? LEAST_ODDS : opening;
    }
    responses += (size_t)o->responses;
  }
  for (int a = 0; a < arrow_count; a++)
    arrows[a] = (ca_arrow){.status = arrows[a].status};
  weighing w = {.count = count,
                .omissions = omissions,
                .arrows = arrows,
                .by_scale = host->alloc((size_t)arrow_count, sizeof *w.by_scale),
                .estimates = CA_NEW(host, double, terms),
                .left = CA_NEW(host, double, terms),
                .noises = CA_NEW(host, double, responses)};
  double moved = INFINITY;
  for (int round = 0; round < MAX_ROUNDS && moved > SETTLED; round++) {
    memset(w.by_scale, 0, (size_t)arrow_count * sizeof *w.by_scale);
    fit_all(&w);
    ca_weigh_scales(arrow_count, arrows, w.by_scale);
    moved = match_all(&w);
    host->poll();
  }
  sum_up(&w, arrow_count, CA_ZEROS(host, double, arrow_count));
}
