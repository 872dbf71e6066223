/* The distinct values of a column. */
#ifndef CA_DISTINCT_H
#define CA_DISTINCT_H

#include <stddef.h>

/* Writes the distinct values that are not NaN, in order of first appearance, and how often each
 * occurs. Stops and returns limit + 1 if there are more than `limit`. `ids`, unless NULL, receives
 * each row's position among the values, or -1. `slots` is scratch of ca_hash_slots(limit) ints. */
int ca_distinct(const double *x, int rows, int limit, int *slots, double *values, int *sizes,
                int *ids);

#endif
