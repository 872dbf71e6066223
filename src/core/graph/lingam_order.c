/* The next variable in the order is the one with the least evidence against it: the sum, over the
 * others, of the squared likelihood ratios that favour the other as the cause. That sum only
 * grows, so always extending the smallest finds the exact winner without most of the pairs. */
#include "../numeric/simd.h"
#include "lingam.h"

#include "lingam_simd.h"
#define CA_SIMD_FILE "../graph/lingam_simd.h"
#include "../numeric/simd_wide.h"

typedef struct {
  int n, d, left;
  size_t stride;
  const int *before;
  /* The variables not yet placed, in their original order. */
  int *unplaced;
  /* Standardised residuals on the placed variables, with their correlations and entropies. */
  double *x, *correlation, *entropy;
  /* ratio[i, j] favours i -> j when positive. Those of earlier steps stay on as guesses. */
  double *ratio;
  /* Whether this step has dealt with the pair. */
  char *compared;
  double *evidence;
} search;

static size_t cell(const search *s, int i, int j) {
  return (size_t)j * (size_t)s->d + (size_t)i;
}

static double *column(const search *s, int i) {
  return s->x + s->stride * (size_t)i;
}

static double residual_scale(double correlation) {
  return 1 / sqrt(fmax(1 - correlation * correlation, 1e-14));
}

/* Of i's standardised residual on j at correlation r, less a constant (Hyvarinen 1998). */
static double residual_entropy(const search *s, int i, int j, double r) {
  const double scale = residual_scale(r);
  double sums[2];
  CA_DISPATCH(contrast_sums)(s->stride, scale, column(s, i), -r * scale, column(s, j), sums);
  const double even = sums[0] / s->n - 0.37457, odd = sums[1] / s->n;
  return -79.047 * even * even - 7.4129 * odd * odd;
}

static void compare(search *s, int i, int j) {
  const double r = s->correlation[cell(s, i, j)];
  const double ratio = (s->entropy[j] + residual_entropy(s, i, j, r)) -
                       (s->entropy[i] + residual_entropy(s, j, i, r));
  s->ratio[cell(s, i, j)] = ratio;
  s->ratio[cell(s, j, i)] = -ratio;
  s->compared[cell(s, i, j)] = s->compared[cell(s, j, i)] = 1;
  s->evidence[ratio < 0 ? i : j] += ratio * ratio;
}

/* The variable likeliest to count against i, or -1 once i has met them all. */
static int next_rival(const search *s, int i) {
  int rival = -1;
  double strongest = -HUGE_VAL;
  for (int k = 0; k < s->left; k++) {
    const size_t at = cell(s, s->unplaced[k], i);
    const double r = s->correlation[at], guess = s->ratio[at] != 0 ? s->ratio[at] : 0.01 * r * r;
    if (!s->compared[at] && guess > strongest) {
      strongest = guess;
      rival = s->unplaced[k];
    }
  }
  return rival;
}

static void start_step(const ca_host *host, search *s) {
  for (int k = 0; k < s->left; k++) {
    const int i = s->unplaced[k];
    s->entropy[i] = residual_entropy(s, i, i, 0);
    s->evidence[i] = 0;
    for (int l = 0; l < s->left; l++) {
      const int j = s->unplaced[l];
      s->compared[cell(s, j, i)] = (char)(i == j || s->before[cell(s, i, j)]);
      if (s->before[cell(s, j, i)])
        s->evidence[i] = HUGE_VAL;
    }
    host->poll();
  }
}

/* Returns a position in `unplaced`, or -1 if every variable must wait for another. */
static int find_first(const ca_host *host, search *s) {
  for (start_step(host, s);; host->poll()) {
    int best = 0;
    for (int k = 1; k < s->left; k++)
      if (s->evidence[s->unplaced[k]] < s->evidence[s->unplaced[best]])
        best = k;
    if (s->evidence[s->unplaced[best]] == HUGE_VAL)
      return -1;
    const int rival = next_rival(s, s->unplaced[best]);
    if (rival < 0)
      return best;
    compare(s, s->unplaced[best], rival);
  }
}

static void regress_out(const ca_host *host, search *s, int cause) {
  const double *with_cause = s->correlation + cell(s, 0, cause);
  for (int k = 0; k < s->left; k++) {
    const int i = s->unplaced[k];
    const double r = with_cause[i], scale = residual_scale(r);
    CA_DISPATCH(blend)(s->stride, scale, column(s, i), -r * scale, column(s, cause));
    for (int l = 0; l < k; l++) {
      const int j = s->unplaced[l];
      s->correlation[cell(s, i, j)] = s->correlation[cell(s, j, i)] =
          (s->correlation[cell(s, j, i)] - r * with_cause[j]) * scale *
          residual_scale(with_cause[j]);
    }
    host->poll();
  }
}

int ca_lingam_order(const ca_host *host, int n, int d, const double *x, const double *correlation,
                    const int *before, ca_progress progress, int *order) {
  const size_t cells = (size_t)d * (size_t)d;
  const size_t stride = ((size_t)n + CA_MAX_LANES - 1) / CA_MAX_LANES * CA_MAX_LANES;
  search s = {.n = n,
              .d = d,
              .left = d,
              .stride = stride,
              .before = before,
              .unplaced = CA_NEW(host, int, d),
              .x = CA_ZEROS(host, double, (size_t)d *stride),
              .correlation = CA_NEW(host, double, cells),
              .entropy = CA_NEW(host, double, d),
              .ratio = CA_ZEROS(host, double, cells),
              .compared = CA_NEW(host, char, cells),
              .evidence = CA_NEW(host, double, d)};
  memcpy(s.correlation, correlation, cells * sizeof(double));
  for (int i = 0; i < d; i++) {
    s.unplaced[i] = i;
    memcpy(column(&s, i), x + (size_t)n * (size_t)i, (size_t)n * sizeof(double));
  }
  for (int step = 0; step < d; step++) {
    /* A step costs about the square of the variables left. */
    ca_report(progress, 1 - pow((double)s.left / d, 3));
    const int first = find_first(host, &s);
    if (first < 0)
      return 0;
    order[step] = s.unplaced[first];
    s.left--;
    memmove(s.unplaced + first, s.unplaced + first + 1, (size_t)(s.left - first) * sizeof(int));
    regress_out(host, &s, order[step]);
  }
  return 1;
}
