/* Weighted least squares, logistic regression and Poisson regression on given columns. */
#ifndef CA_EFFECT_GLM_H
#define CA_EFFECT_GLM_H

#include "../base/host.h"

typedef enum { CA_LINK_IDENTITY, CA_LINK_LOGIT, CA_LINK_LOG } ca_link;

typedef struct {
  int rows;
  const double *weights;
  /* The caller fills the design, whose first column is the intercept. */
  double *design;
  /* After a fit: the linear predictor, and the response and weights of the least-squares problem
   * that is nearest to it. */
  double *eta, *working, *working_weights;
  double *scaled, *gram;
} ca_glm;

ca_glm ca_glm_new(const ca_host *host, int rows, const double *weights, int capacity);
/* Fits the design's first `count` columns, which may repeat each other. Returns the weighted sum of
 * the squared errors of the mean. */
double ca_glm_fit(const ca_glm *glm, int count, const double *target, ca_link link,
                  double *coefficients);
double ca_inverse_link(ca_link link, double eta);

#endif
