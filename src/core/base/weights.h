/* Rows of unequal weight. */
#ifndef CA_WEIGHTS_H
#define CA_WEIGHTS_H

#include "rng.h"

double ca_sum(int count, const double *x);

/* Kish's effective number of rows: unequal weights carry less information. */
double ca_kish_size(int count, const double *weights);

/* Systematic resampling: writes `size` rows in rising order, each as near its due as whole numbers
 * allow. There must be at least one weight. */
void ca_resample(ca_rng *rng, int count, const double *weights, int size, int *rows);

#endif
