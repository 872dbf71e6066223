/* Ranks in linear time. */
#ifndef CA_RANKS_H
#define CA_RANKS_H

#include <stdint.h>

/* Writes twice each value's mid-rank less one, which runs from 1 to 2 count - 1, and unless `order`
 * is NULL the rows by rising value, then position. `scratch` has room for 2 count. Returns the
 * number of distinct values. */
int ca_rank(int count, const double *values, uint64_t *scratch, int *ranks, int *order);

#endif
