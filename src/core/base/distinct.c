#include "distinct.h"

#include "hash.h"

#include <math.h>

int ca_distinct(const double *x, int rows, int limit, int *slots, double *values, int *sizes,
                int *ids) {
  const size_t mask = ca_hash_slots((size_t)limit) - 1;
  memset(slots, -1, (mask + 1) * sizeof *slots);
  int count = 0;
  for (int i = 0; i < rows; i++) {
    int id = -1;
    if (!isnan(x[i])) {
      size_t slot = ca_hash(0, x[i]) & mask;
      while (slots[slot] >= 0 && values[slots[slot]] != x[i])
        slot = (slot + 1) & mask;
      if (slots[slot] < 0) {
        if (count == limit)
          return limit + 1;
        values[count] = x[i];
        sizes[count] = 0;
        slots[slot] = count++;
      }
      sizes[id = slots[slot]]++;
    }
    if (ids)
      ids[i] = id;
  }
  return count;
}
