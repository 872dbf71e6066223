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
/* The same, with just the mean and variance of all the node's residuals. Draws that are fitted
 * again and again would compound any error in those. */
void ca_match_distribution(const ca_distribution *distribution);

/* The log density of what cannot be. It is finite, so that a row with no possible value has one. */
#define CA_RULED_OUT (-1e4)

/* Adds each row's log density at `value`, up to a constant that does not depend on the row. */
void ca_add_log_density(ca_chunk *chunk, const ca_distribution *distribution, double value,
                        double *log_density);
/* The same, at a value for each row. */
void ca_add_log_densities(ca_chunk *chunk, const ca_distribution *distribution,
                          const double *values, double *log_density);
/* Adds what the mere presence of a value says: that the node does not skip the row. */
void ca_rule_out_skipped(const ca_chunk *chunk, const ca_node *node, double *log_density);
/* Writes each row's value at its share of the distribution, and overwrites `shares`. */
void ca_node_quantiles(ca_chunk *chunk, const ca_distribution *distribution, double *shares,
                       double *out);

#endif
