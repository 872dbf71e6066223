#include "sort.h"

#include <stdlib.h>

static int compare_doubles(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static int compare_keyed(const void *left, const void *right) {
  const ca_keyed *a = left, *b = right;
  return a->key != b->key ? compare_doubles(&a->key, &b->key) : a->index - b->index;
}

void ca_sort_keyed(ca_keyed *items, int count) {
  qsort(items, (size_t)count, sizeof *items, compare_keyed);
}

void ca_sort(double *values, int count) {
  qsort(values, (size_t)count, sizeof *values, compare_doubles);
}

int ca_sort_distinct(double *values, int count) {
  ca_sort(values, count);
  int kept = 0;
  for (int i = 0; i < count; i++)
    if (kept == 0 || values[i] != values[kept - 1])
      values[kept++] = values[i];
  return kept;
}
