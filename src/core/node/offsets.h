/* Shifts of a linear predictor that make draws keep the real rows' mean in each group of the
 * discrete members of the pillow. Shrinkage, robust weights and a log scale would each move it. */
#ifndef CA_OFFSETS_H
#define CA_OFFSETS_H

#include "fitting.h"

/* With `is_joint` there is a shift for each combination of the members' levels, and otherwise one
 * for each level of each member, to be added up. */
typedef struct {
  int is_joint, count;
  double *values;
} ca_offsets;

/* Whether there are as many shifts as some of the pillow's first members need. */
int ca_offsets_suit(const ca_offsets *offsets, const ca_marginal *marginals, ca_pillow pillow);
/* The finest layout that so many rows can bear, with all shifts zero. */
ca_offsets ca_offsets_new(const ca_host *host, const ca_marginal *marginals, ca_pillow pillow,
                          int rows);

void ca_add_offsets(const ca_inputs *inputs, const ca_offsets *offsets, double *eta);

/* Writes the mean of the draws for a chunk of the fitted rows, given their linear predictor. */
typedef void (*ca_expectation)(const void *context, int start, int rows, const double *eta,
                               double *mean);

/* Starts from the fitting's linear predictor by row. */
void ca_fit_offsets(ca_fitting *fitting, const double *observed, ca_expectation expect,
                    const void *context, ca_offsets *offsets);

#endif
