/* A column's regression across domains and periods, laid out as the varying model takes it. */
#ifndef CA_LAYOUT_H
#define CA_LAYOUT_H

#include "../regress/link.h"
#include "varying.h"

typedef struct {
  /* The columns are ones, the other terms, and the response. */
  ca_panel panel;
  const double *times;
  /* The coefficients of so many of the first columns vary. */
  int varying;
  /* The rising times at which period effects are estimated; none without time. */
  int knot_count;
  const double *knots;
  ca_link link;
  /* Whether the second column is a curve that is already fitted, so that its shared coefficient is
   * one; and whether some term is a lag of the response, which leaves its errors nothing to recall.
   */
  int has_curve, has_lag;
} ca_panel_regression;

/* The shared unknowns: a coefficient for each term, then a step between each pair of knots. */
static inline int ca_shared_count(const ca_panel_regression *r) {
  return r->panel.columns - 1 + (r->knot_count ? r->knot_count - 1 : 0);
}

/* The prior variance of shared unknown `j`. Period effects are a random walk. */
double ca_shared_variance(const ca_panel_regression *r, double step_variance, int j);

typedef struct {
  /* Its errors, precision and scales are left to the caller. */
  ca_varying model;
  /* The model's columns (the shared unknowns, any spare ones, and the response) and weights. */
  double *values, *weights;
  /* The mean square of each varying term, and of the response, about their domains' means. */
  double *sizes, within;
} ca_layout;

/* With `may_condense`, rows that count only through their cross-products give way to fewer. */
ca_layout ca_lay_out(const ca_host *host, const ca_panel_regression *r, int spare,
                     int may_condense);

/* A step of penalised quasi-likelihood: writes the working response, and multiplies the weights by
 * the working ones. */
void ca_working_rows(ca_link link, int rows, const double *y, const double *eta, double *response,
                     double *weights);

#endif
