/* Cumulative logistic regression, for binary, ordered and heavily tied columns. */
#ifndef CA_ORDINAL_H
#define CA_ORDINAL_H

#include "fitting.h"

/* P(class <= k) is the logistic function of cuts[k] less the predictor. */
typedef struct {
  ca_predictor predictor;
  int classes;
  /* Each has room for all the classes. */
  double *values, *cuts;
} ca_ordinal;

/* `levels` are the values that the response can take, rising. Those that no row has are left
 * out of the model, which may leave a single class. */
void ca_fit_ordinal(ca_fitting *fitting, const double *levels, int level_count, ca_ordinal *model);

/* Turns `uniform`, which it overwrites, into draws. `out` has room for CA_STRIDE values. */
void ca_draw_ordinal(ca_inputs *inputs, const ca_ordinal *model, double *uniform, double *out);

#endif
