#include "sort.h"

#include <stddef.h>
#include <stdint.h>

#define SHORT_RUN 12

#define SORT_NAME sort_doubles
#define SORT_TYPE double
#define SORT_BEFORE(a, b) ((a) < (b))
#include "sort_type.h"

static inline int keyed_before(ca_keyed a, ca_keyed b) {
  return (a.key < b.key) | ((a.key == b.key) & (a.index < b.index));
}

#define SORT_NAME sort_keyed
#define SORT_TYPE ca_keyed
#define SORT_BEFORE keyed_before
#include "sort_type.h"

void ca_sort_keyed(ca_keyed *items, int count) {
  sort_keyed(items, count, NULL, 1);
}

void ca_sort(double *values, int count) {
  sort_doubles(values, count, NULL, 1);
}

int ca_sort_distinct(double *values, int count) {
  ca_sort(values, count);
  int kept = 0;
  for (int i = 0; i < count; i++)
    if (kept == 0 || values[i] != values[kept - 1])
      values[kept++] = values[i];
  return kept;
}
