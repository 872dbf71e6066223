#include "shapes.h"

#include "../base/weights.h"

int ca_find_shapes(const ca_host *host, ca_search *search, const ca_table *table,
                   const ca_variable *variables, ca_pillow given, const double *target,
                   double evidence, ca_feature *found) {
  ca_search_start(search, table->rows, variables, target, table->weights,
                  ca_kish_size(table->rows, table->weights));
  for (int k = 0; k < given.size; k++, host->poll())
    ca_search_offer(search, given.members[k]);
  int count = 0;
  for (; count < CA_MAX_SHAPES && ca_search_next(search, evidence, found + count); host->poll())
    count++;
  return count;
}
