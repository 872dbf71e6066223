/* The nonlinear part of a column's regression. It has a node's terms and is fitted by a node's
 * ridge regression, on cross-products from which the domains and periods have been taken out. */
#ifndef CA_CURVE_H
#define CA_CURVE_H

#include "../node/node.h"
#include "layout.h"

typedef struct {
  /* For the pillow's columns and then the response, whose node's mean is the curve. */
  int columns;
  ca_marginal *marginals;
  ca_node *nodes;
  /* The chi-squared that the curve adds to the linear fit, and its degrees of freedom. */
  double gain, freedom;
} ca_curve;

/* These fields of the regression's ca_estimate. */
typedef struct {
  ca_errors errors;
  const double *precision, *scales, *eta;
  double variance, step_variance;
} ca_linear_fit;

/* `table` has the regression's rows, and the columns of the curve's model. */
ca_curve ca_fit_curve(const ca_host *host, const ca_panel_regression *r,
                      const ca_linear_fit *linear, const ca_table *table, const ca_given *given);

/* Writes the curve's value in each row of a table of its pillow. */
void ca_curve_values(const ca_host *host, const ca_curve *curve, const ca_table *table,
                     double *out);

#endif
