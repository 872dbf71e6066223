/* What every model of a node has: a linear predictor, and the leaves that give its errors a shape.
 */
#ifndef CA_REGRESSION_H
#define CA_REGRESSION_H

#include "offsets.h"
#include "partition.h"

/* With fewer rows a pillow is ignored. */
#define CA_MIN_MODEL_ROWS 3

typedef struct {
  ca_predictor predictor;
  /* `freedom` is the effective number of coefficients. */
  double intercept, freedom;
  ca_offsets offsets;
  ca_partition partition;
} ca_regression;

/* One chunk of every column, with room to evaluate one node on it. */
typedef struct {
  ca_inputs inputs;
  double **columns;
  /* Each of CA_STRIDE. */
  double *eta, *scale, *noise, *spare;
  int *leaves;
} ca_chunk;

ca_chunk ca_chunk_new(const ca_host *host, const ca_marginal *marginals, int columns);
/* Sets the chunk's `eta`, without the offsets, and its `leaves`. */
void ca_evaluate(ca_chunk *chunk, const ca_regression *regression);

#endif
