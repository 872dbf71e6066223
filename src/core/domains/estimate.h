/* Estimates a varying regression by approximate maximum likelihood, on a standardised scale. */
#ifndef CA_ESTIMATE_H
#define CA_ESTIMATE_H

#include "layout.h"

typedef struct {
  /* The shared unknowns, their covariance, and the variance of a period effect's step. */
  double *shared, *uncertainty, step_variance;
  /* The layout's `sizes`; the covariance of the varying coefficients, and its inverse. */
  double *sizes, *spread, *precision;
  ca_errors errors;
  /* Each domain's scale; and their inverse gamma law's typical value and degrees of freedom. */
  double *scales, variance, freedom;
  /* How much less a row tells than a normal one. */
  double row_variance;
  /* varying x domains: departures from the shared coefficients, and the errors of their sums. */
  double *departures, *departure_errors;
  /* The linear predictor of each row, unless the link is the identity. */
  double *eta;
  /* How many rounds of updates it took to settle. */
  int rounds;
} ca_estimate;

ca_estimate ca_estimate_regression(const ca_host *host, const ca_panel_regression *r);

/* The variance of the log of a gamma variable of this shape. */
double ca_trigamma(double x);

#endif
