#include "independence.h"

#include "../base/ranks.h"
#include "../numeric/kernels.h"
#include "independence_basis.h"

/* Over the rows, of products of two residuals. The last three are inflated for leverage. */
typedef struct {
  double xx, xy, yy, xxyy, xxxy, xxxx;
} pair_sums;

#include "independence_simd.h"
#define CA_SIMD_FILE "../model/independence_simd.h"
#include "../numeric/simd_wide.h"

/* Curves in the fitted value need this many rows for each column of the regression. */
#define ROWS_FOR_LINK 10
/* With this many effective rows for each column, a row's leverage is taken to follow its weight.
 * The correction is then about 1%, and its exact value would cost as much as the regression. */
#define ROWS_FOR_EVEN_LEVERAGE 100
/* So many features of the other variables share a pass over the basis. */
#define BATCH_FEATURES 16
/* Keeps a residual that is only rounding error from counting as evidence. */
#define TINY 1e-6

typedef struct {
  const ca_test_columns *columns;
  ca_test_basis basis;
  /* Of the weights: the mean square, and its square over the mean fourth power. */
  double design_effect, freedom_share;
  /* Weighted residuals: of the features of `to`, and after them of a batch of the others'. */
  double *residuals;
  /* By row. */
  double *inflation;
  int *ranks[2];
} tester;

static double *residual(const tester *t, int column) {
  return t->residuals + (size_t)column * t->basis.span.stride;
}

static void weigh(const tester *t, double *x) {
  ca_product((size_t)t->columns->rows, x, t->columns->roots, x);
}

static void load_feature(const tester *t, ca_tested tested, int feature, int column) {
  ca_tested_values(t->columns, tested, feature, residual(t, column));
  weigh(t, residual(t, column));
}

/* Overwrites a weighted column, and ranks it unweighted. Rounding to seven places, by adding a
 * number too large to have a fraction, keeps ties that floating-point error would break. */
static void rank_weighted(const tester *t, double *x, int *ranks) {
  const ca_test_columns *c = t->columns;
  for (int i = 0; i < c->rows; i++)
    x[i] = 1e7 * x[i] / c->roots[i] + 0x1.8p52;
  ca_rank(c->rows, x, c->rank_scratch, ranks, NULL);
}

static double agreement(int rows, const int *a, const int *b) {
  double sum = 0;
  for (int i = 0; i < rows; i++)
    sum += (double)a[i] * b[i];
  return sum;
}

/* The residual of a number, from a fit to its values or to its normal scores, whichever orders the
 * rows better. Curves in the fitted value join the span, to absorb a link function or a spread that
 * follows the mean. */
static ca_tested fit_number(tester *t, int column) {
  const ca_test_columns *c = t->columns;
  const ca_span *span = &t->basis.span;
  const size_t n = (size_t)c->rows;
  ca_standard_values(c, column, residual(t, 0));
  weigh(t, residual(t, 0));
  load_feature(t, c->tested[column], 0, 1);
  for (int k = 0; k < 2; k++)
    memcpy(residual(t, 2 + k), residual(t, k), n * sizeof(double));
  ca_span_residualise(span, 2, t->residuals);
  double fit[2];
  for (int k = 0; k < 2; k++) {
    double *fitted = residual(t, 2 + k);
    ca_add_scaled(n, -1, residual(t, k), fitted);
    rank_weighted(t, fitted, t->ranks[k]);
    fit[k] = agreement(c->rows, t->ranks[k], c->tested[column].ranks);
  }
  const int best = fit[1] > fit[0];
  if (c->rows >= ROWS_FOR_LINK * span->rank) {
    ca_span_curves(&t->basis, t->ranks[best]);
    ca_span_residualise(span, 1, residual(t, best));
  }
  rank_weighted(t, residual(t, best), t->ranks[0]);
  return (ca_tested){.count = 2, .ranks = t->ranks[0]};
}

/* The correction is HC2, and unequal weights move it toward HC3. */
static void find_inflation(const tester *t) {
  const size_t n = (size_t)t->columns->rows;
  double *x = t->inflation;
  const ca_span *span = &t->basis.span;
  if (span->rows >= ROWS_FOR_EVEN_LEVERAGE * span->rank * t->design_effect)
    ca_rescale(n, (double)span->rank / span->rows, 0, t->columns->problem->table.weights, x);
  else
    ca_span_leverage(span, x);
  for (size_t i = 0; i < n; i++)
    x[i] = 1 - x[i] > TINY ? 1 - x[i] : TINY;
  ca_log(n, x, x);
  ca_rescale(n, -fmin(t->design_effect, 2), 0, x, x);
  ca_exp(n, x, x);
}

/* For the slope of y on x. The sandwich variance allows for unequal spread, but is too small when
 * two rare categories never meet. The plain variance has the opposite virtues, so take the larger.
 */
static double slope_log_p(const tester *t, const double *y, const double *x) {
  const int rows = t->columns->rows;
  const pair_sums s = CA_DISPATCH(sum_pair)((size_t)rows, y, x, t->inflation);
  const double freedom = rows - t->basis.span.rank - 1, size = s.xx + TINY, slope = s.xy / size;
  const double plain = (s.yy + TINY - slope * s.xy) * size / freedom;
  const double sandwich = s.xxyy - 2 * slope * s.xxxy + slope * slope * s.xxxx;
  const double statistic = fabs(s.xy) / sqrt(fmax(sandwich, plain));
  return log(2) + t->columns->problem->log_t_tail(statistic, freedom * t->freedom_share);
}

/* Features of the variables in `from` that wait to be tested, and where their results go. */
typedef struct {
  /* `done` columns are residuals already: those of `to`, after the first batch. */
  int size, done;
  double shares[BATCH_FEATURES], *log_p[BATCH_FEATURES];
} batch;

static void test_batch(const tester *t, ca_tested own, batch *b) {
  ca_span_residualise(&t->basis.span, own.count + b->size - b->done, residual(t, b->done));
  for (int j = 0; j < b->size; j++, t->basis.span.host->poll())
    for (int k = 0; k < own.count; k++) {
      const double log_p = slope_log_p(t, residual(t, k), residual(t, own.count + j)) -
                           log(b->shares[j] * ca_tested_share(own, k));
      if (log_p < *b->log_p[j] || isnan(log_p))
        *b->log_p[j] = log_p;
    }
  b->size = 0;
  b->done = own.count;
}

static void test_claim(tester *t, const ca_claim *claim, double *log_p) {
  const ca_test_columns *c = t->columns;
  ca_span_given(&t->basis, claim);
  ca_tested own = c->tested[claim->to];
  if (own.ranks && t->basis.span.rank > 1)
    own = fit_number(t, claim->to);
  for (int k = 0; k < own.count; k++)
    load_feature(t, own, k, k);
  find_inflation(t);

  batch b = {0};
  for (int j = 0; j < claim->from.size; j++) {
    const ca_tested other = c->tested[claim->from.members[j]];
    log_p[j] = 0;
    for (int k = 0; k < other.count; k++) {
      load_feature(t, other, k, own.count + b.size);
      b.shares[b.size] = ca_tested_share(other, k);
      b.log_p[b.size++] = log_p + j;
      if (b.size == BATCH_FEATURES)
        test_batch(t, own, &b);
    }
  }
  test_batch(t, own, &b);
}

static tester new_tester(const ca_host *host, const ca_test_columns *c, int count,
                         const ca_claim *claims) {
  tester t = {.columns = c,
              .basis = ca_test_basis_new(host, c, count, claims),
              .inflation = CA_NEW(host, double, c->rows),
              .ranks = {CA_NEW(host, int, c->rows), CA_NEW(host, int, c->rows)}};
  double own = 0, others = 2;
  for (int k = 0; k < count; k++) {
    int features = 0;
    for (int j = 0; j < claims[k].from.size; j++)
      features += c->tested[claims[k].from.members[j]].count;
    own = fmax(own, c->tested[claims[k].to].count);
    others = fmax(others, fmin(features, BATCH_FEATURES));
  }
  t.residuals = CA_NEW(host, double, (size_t)(own + others) * t.basis.span.stride);

  const size_t n = (size_t)c->rows;
  const double *weights = c->problem->table.weights;
  double *squares = t.inflation;
  ca_product(n, weights, weights, squares);
  t.design_effect = ca_dot(n, weights, weights) / c->rows;
  t.freedom_share = t.design_effect * t.design_effect * c->rows / ca_dot(n, squares, squares);
  return t;
}

void ca_test_independence(const ca_host *host, const ca_independence *problem, int count,
                          const ca_claim *claims, ca_progress progress, double *log_p, int *ranks) {
  const ca_test_columns columns = ca_test_columns_new(host, problem, count, claims);
  tester t = new_tester(host, &columns, count, claims);
  for (int k = 0; k < count; log_p += claims[k++].from.size) {
    ca_report(progress, (double)k / count);
    test_claim(&t, claims + k, log_p);
    ranks[k] = t.basis.span.rank;
  }
}
