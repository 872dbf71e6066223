/* The order in which rows take a column's rising draws. Random orders leave chance correlations
 * between columns. These follow an orthogonal array (Tang 1993) instead: every band of one column's
 * draws meets every band of another's once, so far fewer rows do the same work. */
#ifndef CA_BALANCE_H
#define CA_BALANCE_H

#include "../base/rng.h"

typedef struct {
  /* The first side * side of `cells` are the rows of a square, which `used` orders have drawn on.
   * The side is zero if orders are merely random. */
  int rows, side, used;
  int *cells, *order;
} ca_balance;

/* For up to `rows` rows. */
ca_balance ca_balance_new(const ca_host *host, int rows);
void ca_balance_start(ca_balance *balance, int rows, int is_balanced);
/* Each row once. Any two of side + 1 orders in a run are balanced, and the others independent. */
const int *ca_balance_next(ca_balance *balance, ca_rng *rng);

#endif
