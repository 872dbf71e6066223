/* Ridge regression from normal equations, with a prior variance for each group of terms chosen
 * by the evidence (MacKay 1992). */
#ifndef CA_RIDGE_H
#define CA_RIDGE_H

#include "../base/host.h"
#include "terms.h"

/* The unknowns are the predictor's coefficients, then `free` unpenalised ones. */
typedef struct {
  ca_predictor *predictor;
  int free, size;
  /* Filled by the caller: X'WX (size by size), X'Wz, z'Wz and the effective number of rows.
   * With no rows the noise variance is 1, as in a Newton step on a likelihood. */
  double *gram, *moment, total, rows;

  /* By group, relative to the noise variance. */
  double *variances;
  /* The solution, each unknown's share of a degree of freedom, and the noise variance. */
  double *solution, *freedom, noise;
  /* Room for the penalised equations' Cholesky factor; its inverse by row, and that times X'Wz. */
  double *factor, *inverse, *rotated;
} ca_ridge;

ca_ridge ca_ridge_new(const ca_host *host, int largest_size);
/* Starts on a predictor, with each variance at its opening guess. */
void ca_ridge_start(ca_ridge *ridge, ca_predictor *predictor, int free);
void ca_ridge_clear(ca_ridge *ridge);
/* Updates the variances `steps` times, solves, and stores the predictor's coefficients. */
void ca_ridge_solve(ca_ridge *ridge, int steps);
/* The effective number of unknowns in the last solution. */
double ca_ridge_freedom(const ca_ridge *ridge);
/* Drops each group, linear ones apart, that the data make no use of. The equations must then be
 * filled again. */
void ca_ridge_prune(ca_ridge *ridge);

#endif
