/* What one domain's rows say of its coefficients, averaged over several priors and scales. */
#ifndef CA_MIXTURE_H
#define CA_MIXTURE_H

#include "varying.h"

typedef struct {
  int kinds, scale_count;
  /* For each kind a prior covariance of the coefficients. */
  const double *spreads, *scales;
  /* scale_count x kinds: the log of each pair's prior chance, up to a constant. */
  const double *log_chances;
} ca_mixture;

/* `model` has one domain and one column; its precision and scales are not read. Weighs each pair by
 * its evidence, writes the coefficients' mean and covariance, and returns the scale's geometric
 * mean. */
double ca_mix_priors(const ca_host *host, ca_varying model, const ca_mixture *mixture, double *mean,
                     double *covariance);

#endif
