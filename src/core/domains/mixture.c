#include "mixture.h"

#include "../numeric/cholesky.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

/* Turns logs into shares that sum to one. */
static void normalise(size_t count, double *x) {
  double top = -INFINITY, total = 0;
  for (size_t k = 0; k < count; k++)
    top = fmax(top, x[k]);
  for (size_t k = 0; k < count; k++)
    total += x[k] = exp(x[k] - top);
  ca_rescale(count, 1 / total, 0, x, x);
}

double ca_mix_priors(const ca_host *host, ca_varying model, const ca_mixture *mixture, double *mean,
                     double *covariance) {
  const size_t q = (size_t)model.varying, scales = (size_t)mixture->scale_count;
  const size_t count = scales * (size_t)mixture->kinds;
  double *factor = CA_NEW(host, double, q *q), *precision = CA_NEW(host, double, q *q);
  double *shares = CA_NEW(host, double, count), *means = CA_NEW(host, double, count *q);
  double *covariances = CA_NEW(host, double, count *q *q), log_det = 0, log_scale = 0;
  ca_varying_work work = ca_varying_work_new(host, &model);
  model.precision = precision;
  for (size_t k = 0; k < count; k++) {
    if (k % scales == 0) {
      memcpy(factor, mixture->spreads + k / scales * q * q, q * q * sizeof *factor);
      ca_invert_symmetric((int)q, factor, precision);
      log_det = 0;
      for (size_t a = 0; a < q; a++)
        log_det += 2 * log(factor[a + a * q]);
    }
    model.scales = mixture->scales + k % scales;
    work.means = means + k * q;
    work.covariances = covariances + k * q * q;
    ca_sum_domains(host, &model, 1, 1, &work);
    shares[k] = mixture->log_chances[k] - (*work.squares + *work.log_dets + log_det) / 2;
    host->poll();
  }
  normalise(count, shares);
  ca_multiply((int)q, 1, (int)count, means, q, shares, count, mean, q, CA_OVERWRITE);
  ca_multiply((int)(q * q), 1, (int)count, covariances, q * q, shares, count, covariance, q * q,
              CA_OVERWRITE);
  for (size_t k = 0; k < count; k++) {
    log_scale += shares[k] * log(mixture->scales[k % scales]);
    for (size_t a = 0; a < q; a++)
      means[a + k * q] = (means[a + k * q] - mean[a]) * sqrt(shares[k]);
  }
  ca_tcrossprod((int)q, (int)q, (int)count, means, q, means, q, covariance, q, CA_ADD);
  return exp(log_scale);
}
