/* Ranks in linear time. */
#ifndef CA_RANKS_H
#define CA_RANKS_H

#include <stdint.h>

/* Unless `order` is NULL, writes the rows by rising value, then position. `scratch` has room for
 * 2 count. */
void ca_order(int count, const double *values, uint64_t *scratch, int *order);
/* Also writes twice each value's mid-rank less one, which runs from 1 to 2 count - 1. */
void ca_rank(int count, const double *values, uint64_t *scratch, int *ranks, int *order);

#endif
