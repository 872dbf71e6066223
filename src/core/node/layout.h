/* The order in which rows take a column's rising draws. Random orders leave chance correlations
 * between columns. These follow an orthogonal array (Tang 1993) instead: every band of one column's
 * draws meets every band of another's once, so far fewer rows do the same work. */
#ifndef CA_LAYOUT_H
#define CA_LAYOUT_H

#include "../base/rng.h"

typedef struct {
  /* The first side * side of `cells` are the rows of a square, which `used` orders have drawn on.
   * The side is zero if orders are merely random. */
  int rows, side, used;
  int *cells, *order;
} ca_layout;

/* For up to `rows` rows. */
ca_layout ca_layout_new(const ca_host *host, int rows);
void ca_layout_start(ca_layout *layout, int rows, int is_balanced);
/* Each row once. Any two of side + 1 orders in a run are balanced, and the others independent. */
const int *ca_layout_next(ca_layout *layout, ca_rng *rng);

#endif
