/* A node's distribution as a density and as a quantile function, for prediction. Unlike draws,
 * these use the shrunken means without the groups' offsets, and reach a little past the observed
 * range. */
#ifndef CA_DENSITY_H
#define CA_DENSITY_H

#include "node.h"
#include "smooth.h"

typedef struct {
  const ca_marginal *marginal;
  const ca_node *node;
  /* For each leaf of a numeric node. */
  ca_smooth *errors;
} ca_distribution;

/* Takes the memory; ca_smooth_distribution() then fills it, and may run in a task. */
ca_distribution ca_distribution_new(const ca_host *host, const ca_marginal *marginal,
                                    const ca_node *node);
void ca_smooth_distribution(const ca_distribution *distribution);

/* Adds each row's log density at `value`, up to a constant that does not depend on the row. */
void ca_add_log_density(ca_chunk *chunk, const ca_distribution *distribution, double value,
                        double *log_density);
/* Writes each row's value at its share of the distribution, and overwrites `shares`. */
void ca_node_quantiles(ca_chunk *chunk, const ca_distribution *distribution, double *shares,
                       double *out);

#endif
