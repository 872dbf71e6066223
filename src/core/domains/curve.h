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
  /* The share of the fitted curve that holds in other domains, by which it has been multiplied. */
  double weight;
  /* The share that it then explains of what the linear fit leaves. */
  double share;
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

/* Writes the curve's value in each row of its pillow's columns, which `inputs` holds as `raw`. */
void ca_curve_values(const ca_curve *curve, ca_inputs *inputs, int rows, double *out);

#endif
