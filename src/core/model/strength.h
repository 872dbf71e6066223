/* How well each node is predicted, and how much each member of its pillow matters to it. */
#ifndef CA_STRENGTH_H
#define CA_STRENGTH_H

#include "model.h"

typedef struct {
  /* The share of variance that the pillow is expected to explain in new rows. */
  double explained;
  /* By member, as it takes another row's value: the standard deviation that it adds to the node's
   * mean, over the node's own; and the change in that mean for each unit of its own change. */
  double *strengths, *slopes;
} ca_strength;

/* One for each column, from the real rows. The caller gives room for each node's members. */
void ca_measure_strengths(const ca_host *host, const ca_model *model, const ca_table *table,
                          ca_strength *strengths);

#endif
