/* A node's distribution that was fitted elsewhere, such as a regression that varies between
 * domains. With these two functions it is drawn, completed and predicted like any other. */
#ifndef CA_CONDITIONAL_H
#define CA_CONDITIONAL_H

#include "regression.h"

typedef struct ca_conditional ca_conditional;

/* Both read the chunk's columns, and write one number for each of its rows. */
struct ca_conditional {
  int is_number;
  /* The value at each row's share of its distribution. With `are_draws` the shares are random, and
   * may be moved so that chance relates them to nothing else in the rows. */
  void (*quantiles)(const ca_conditional *self, const ca_chunk *chunk, const double *shares,
                    int are_draws, double *out);
  /* The log density at `values`, which are `step` apart, up to a constant for each value. */
  void (*log_densities)(const ca_conditional *self, const ca_chunk *chunk, const double *values,
                        size_t step, double *out);
};

#endif
