/* A numeric column as a fitted mean plus a fitted spread times a real row's residual. */
#ifndef CA_LOCATION_H
#define CA_LOCATION_H

#include "fitting.h"

typedef struct {
  /* The model is of the warped value, or else of the standardised one. */
  int is_warped;
  /* The degrees of freedom of the Student errors used in fitting; zero for normal errors. */
  double tail;
  /* `spread` gives the log of the residuals' scale. */
  ca_predictor mean, spread;
  double intercept;
  /* Means outside these would leave most draws outside the observed range. */
  double lowest, highest;
} ca_location;

/* Writes each row's leave-one-out residual, over its spread, to `residuals`. */
void ca_fit_location(ca_fitting *fitting, const ca_marginal *marginal, ca_location *model,
                     double *residuals);

/* Overwrites `residuals`, and flags the rows whose mean is in reach. `out` and `scratch` have room
 * for CA_STRIDE values. */
void ca_draw_location(ca_inputs *inputs, const ca_marginal *marginal, const ca_location *model,
                      double *residuals, double *out, double *scratch, char *is_plausible);

#endif
