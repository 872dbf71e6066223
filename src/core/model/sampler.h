/* Ancestral sampling from fitted conditionals. */
#ifndef CA_SAMPLER_H
#define CA_SAMPLER_H

#include "conditional.h"

/* Writes `size` rows, one array for each column. A row whose derived value is impossible, such as
 * a negative share, is drawn again. Returns a derived column that too few rows satisfy, or -1. */
int ca_sample_network(const ca_host *host, const ca_network *network, int size, uint64_t seed,
                      double *const *columns);

#endif
