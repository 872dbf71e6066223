/* A regression whose coefficients vary between domains, and whose errors persist over time.
 *
 * In domain k a column has covariance Z G Z' + scale[k] R. Z holds the terms whose coefficients
 * vary, and G their covariance. R is noise plus a lasting part, which is a second-order
 * autoregression in continuous time: a level that fades, and a drift of it that fades sooner. */
#ifndef CA_VARYING_H
#define CA_VARYING_H

#include "panel.h"

typedef struct {
  /* The share of the level that outlasts one unit of time, and the lasting part's variance. */
  double persistence, lasting;
  /* That share of the drift, over the level's. With none the autoregression is of first order. */
  double momentum;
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

/* The correlation of the lasting part over a gap of time. */
double ca_lasting_correlation(ca_errors errors, double gap);

/* The Kalman filter's numbers for one row, which are the same for every column. */
typedef struct {
  /* How much of the level and of the drift carries over from the row before. The level also gains
   * the drift times their difference. */
  double level_kept, drift_kept;
  /* The level's variance, and its covariance with the drift, before this row is seen. */
  double variance, covariance;
  /* The inverse variance of this row's surprise. */
  double precision;
} ca_filter_step;

typedef struct {
  /* columns x columns: the columns' generalised cross-products, summed over domains. */
  double *products;
  /* For each domain, of the last column: its quadratic form; the log determinant of its covariance
   * less that of G; and the posterior mean and covariance of the coefficients. */
  double *squares, *log_dets, *means, *covariances;

  /* Scratch: two things for each row of a domain; its rows of terms and columns, their
   * cross-products, and the sum of those over domains; and varying x varying. */
  ca_filter_step *filter;
  double *roots, *white, *own, *total, *inverse;
} ca_varying_work;

/* It also serves a model of the same rows with fewer columns. */
ca_varying_work ca_varying_work_new(const ca_host *host, const ca_varying *model);

/* Visits every `stride`th domain, and fills `means` and `covariances` only with `has_posteriors`.
 * Takes time in proportion to the rows, by a Kalman filter and Woodbury's identity. */
void ca_sum_domains(const ca_host *host, const ca_varying *model, int stride, int has_posteriors,
                    const ca_varying_work *work);

/* One domain's rows in order of time; or times that are asked about, in any order. */
typedef struct {
  int rows;
  const double *times, *weights;
} ca_series;

/* Returns, at the `asked` times, the posterior mean of the lasting part of each column of the
 * `known` rows' values, and writes that part's posterior `variances`. */
double *ca_smooth_errors(const ca_host *host, ca_errors errors, ca_series known, int columns,
                         const double *values, ca_series asked, double *variances);

/* The posterior variance of the lasting part's sum over the `asked` times, by their weights. */
double ca_lasting_variance(const ca_host *host, ca_errors errors, ca_series known, ca_series asked);

#endif
