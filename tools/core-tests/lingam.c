/* Runs DirectLiNGAM at each vector width, on sizes that leave every remainder. */
#include "../../src/core/graph/lingam.h"
#include "../../src/core/base/rng.h"
#include "../../src/core/numeric/kernels.h"
#include "../../src/core/numeric/simd.h"
#include "test_host.h"

/* A standardised chain 0 -> 1 -> ... with skewed errors. */
static double *draw_chain(const ca_host *host, ca_rng *rng, int n, int d) {
  double *x = CA_NEW(host, double, n *d);
  for (int j = 0; j < d; j++) {
    double *column = x + j * n, mean = 0;
    for (int i = 0; i < n; i++) {
      column[i] = -log(ca_rng_uniform(rng)) + (j ? column[i - n] : 0);
      mean += column[i] / n;
    }
    for (int i = 0; i < n; i++)
      column[i] -= mean;
    const double spread = sqrt(ca_dot((size_t)n, column, column) / n);
    for (int i = 0; i < n; i++)
      column[i] /= spread;
  }
  return x;
}

static void check_chain(ca_rng *rng, int n, int d) {
  const ca_host host = test_host(1);
  const double *x = draw_chain(&host, rng, n, d);
  double *correlation = CA_NEW(&host, double, d *d), *effects = CA_NEW(&host, double, d *d);
  int *known = CA_ZEROS(&host, int, d *d), *order = CA_NEW(&host, int, d), seen = 0;
  ca_crossprod(d, d, n, x, (size_t)n, x, (size_t)n, correlation, (size_t)d, CA_OVERWRITE);
  for (int i = 0; i < d * d; i++)
    correlation[i] /= n;

  CHECK(ca_lingam_order(&host, n, d, x, correlation, known, (ca_progress){0}, order));
  for (int j = 0; j < d; j++) {
    seen |= 1 << order[j];
    CHECK(n < 1000 || order[j] == j);
  }
  CHECK(seen == (1 << d) - 1);
  known[0] = 1;
  CHECK(!ca_lingam_order(&host, n, d, x, correlation, known, (ca_progress){0}, order));

  for (int i = 0; i < d * d; i++)
    known[i] = ca_rng_below(rng, 3);
  ca_lingam_prune(&host, n, d, correlation, known, effects);
  for (int i = 0; i < d * d; i++) {
    CHECK(isfinite(effects[i]));
    if (i % d >= i / d || known[i] == CA_EDGE_FORBIDDEN)
      CHECK(effects[i] == 0);
    else if (known[i] == CA_EDGE_REQUIRED)
      CHECK(effects[i] != 0);
  }
  test_release();
}

int main(void) {
  ca_rng rng = ca_rng_stream(1, 0);
  for (int width = 16; width <= 64; width *= 2) {
    ca_simd_limit(width);
    for (int d = 1; d <= 12; d++)
      for (int n = d + 1; n <= d + 9; n++)
        check_chain(&rng, n, d);
    check_chain(&rng, 4099, 6);
  }
  return test_finish();
}
