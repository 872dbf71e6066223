/* A regression whose coefficients vary between domains, and whose errors persist over time.
 *
 * In domain k a column has covariance Z G Z' + scale[k] R. Z holds the terms whose coefficients
 * vary, and G their covariance. R is a first-order autoregression in continuous time plus noise. */
#ifndef CA_VARYING_H
#define CA_VARYING_H

#include "panel.h"

typedef struct {
  /* The correlation of the lasting part over one unit of time, and that part's variance. */
  double persistence, lasting;
  /* The variance of the noise in a row of weight one. */
  double noise;
} ca_errors;

typedef struct {
  /* The columns to be explained. Each domain's rows are in order of time. */
  ca_panel panel;
  /* A time for each row, and rows x varying terms. */
  const double *times, *terms;
  int varying;
  ca_errors errors;
  /* The inverse of G, and a scale for each domain. */
  const double *precision, *scales;
} ca_varying;

typedef struct {
  /* columns x columns: the columns' generalised cross-products, summed over domains. */
  double *products;
  /* For each domain, of the last column: its quadratic form; the log determinant of its covariance
   * less that of G; and the posterior mean and covariance of the coefficients. */
  double *squares, *log_dets, *means, *covariances;
} ca_varying_sums;

/* Takes time in proportion to the rows, by a Kalman filter and Woodbury's identity. */
void ca_sum_domains(const ca_host *host, const ca_varying *model, const ca_varying_sums *sums);

/* Overwrites each column of one domain's `values` with the posterior mean of its lasting part, and
 * gives that part's posterior `variances`. A row of weight zero is a time that is only asked about.
 */
void ca_smooth_errors(const ca_host *host, ca_errors errors, int rows, int columns,
                      const double *times, const double *weights, double *values,
                      double *variances);

#endif
