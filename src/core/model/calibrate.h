/* Weights for the real rows under which a regression gains from the graph's independences, and from
 * nothing else. The graph first gives the covariance of the regression's terms, and the weights are
 * then tilted until least squares on them has the coefficients of that covariance. */
#ifndef CA_CALIBRATE_H
#define CA_CALIBRATE_H

#include "variables.h"

/* The columns of a formula, on the table's rows. Each is a function of some of the table's. */
typedef struct {
  int count;
  const double *values;
  const ca_pillow *sources;
} ca_formula;

/* Writes the correlations of the formula's columns in the sample, and their covariance under the
 * graph in the same units. Returns whether the graph asserts anything that bears on them. */
int ca_implied_covariance(const ca_host *host, const ca_evidence *evidence,
                          const ca_formula *formula, double *observed, double *implied);

/* The table's first `responses` columns are regressed on the others. Writes weights, with the same
 * sum as the table's, under which that gives the coefficients of `covariance`, whose units are the
 * columns' standard deviations. Returns whether there are such weights, short of extreme ones. */
int ca_tilt(const ca_host *host, const ca_table *table, int responses, const double *covariance,
            double *weights);

#endif
