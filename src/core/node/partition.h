/* A small tree over a pillow, whose leaves differ in the shape of a node's residuals. */
#ifndef CA_PARTITION_H
#define CA_PARTITION_H

#include "fitting.h"

#define CA_MAX_LEAVES 8

/* Split k moves some rows of `leaf` to leaf k + 1: those whose member is above the knot, or with
 * `is_level` equal to it. */
typedef struct {
  int leaf, member, is_level;
  double knot;
} ca_split;

typedef struct {
  int count;
  ca_split splits[CA_MAX_LEAVES - 1];
} ca_partition;

void ca_find_leaves(const ca_inputs *inputs, const ca_partition *partition, int *leaves);

/* Splits as far as the subsample's `residuals` plainly differ, and sets every row's leaf. */
void ca_fit_partition(ca_fitting *fitting, const double *residuals, ca_partition *partition);

/* Real rows' values and weights, leaf after leaf, in random order within each. */
typedef struct {
  int starts[CA_MAX_LEAVES + 1];
  double *values, *weights;
} ca_pool;

static inline int ca_pool_size(const ca_pool *pool) {
  return pool->starts[CA_MAX_LEAVES];
}

/* NULL `leaves` put all rows in the first. */
void ca_fill_pool(const ca_fitting *fitting, const double *values, const int *leaves,
                  ca_pool *pool);

#endif
