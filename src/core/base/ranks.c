/* A radix sort on each value's place within the range. Values that share a place are sorted again
 * within their own range, so outliers and clusters cost only a few more passes. */
#include "ranks.h"

#include <math.h>
#include <string.h>

enum { FEW = 24, MAX_DIGIT_BITS = 11 };

/* An item holds its place above its row. */
static uint32_t row_of(uint64_t item) {
  return (uint32_t)item;
}

static void insertion_sort(int count, const double *values, uint64_t *items) {
  for (int i = 1; i < count; i++) {
    const uint64_t item = items[i];
    int j = i;
    for (; j > 0 && values[row_of(items[j - 1])] > values[row_of(item)]; j--)
      items[j] = items[j - 1];
    items[j] = item;
  }
}

static void sort_by_digit(int count, const uint64_t *from, int shift, int bits, uint64_t *to) {
  int starts[1 << MAX_DIGIT_BITS];
  const uint64_t mask = ((uint64_t)1 << bits) - 1;
  memset(starts, 0, sizeof(int) << bits);
  for (int i = 0; i < count; i++)
    starts[from[i] >> shift & mask]++;
  for (int digit = 0, total = 0; digit < 1 << bits; digit++) {
    const int size = starts[digit];
    starts[digit] = total;
    total += size;
  }
  for (int i = 0; i < count; i++)
    to[starts[from[i] >> shift & mask]++] = from[i];
}

/* Returns 0 if the values have no range to take places in. */
static int find_places(int count, const double *values, int bits, uint64_t *items) {
  double low = INFINITY, high = -INFINITY;
  for (int i = 0; i < count; i++) {
    const double x = values[row_of(items[i])];
    low = x < low ? x : low;
    high = x > high ? x : high;
  }
  const double range = high - low, last = (1 << bits) - 1;
  if (!(range > 0 && isfinite(range)))
    return 0;
  for (int i = 0; i < count; i++) {
    const double place = (values[row_of(items[i])] - low) / range * last;
    items[i] = (uint64_t)(int)(place > 0 ? place : 0) << 32 | row_of(items[i]);
  }
  return 1;
}

/* Each level narrows the range a thousandfold or more, which bounds the depth. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void sort_items(int count, const double *values, uint64_t *items, uint64_t *spare) {
  if (count <= FEW) {
    insertion_sort(count, values, items);
    return;
  }
  const int bits = count < 128 ? 6 : count < 2048 ? 8 : MAX_DIGIT_BITS;
  if (!find_places(count, values, 2 * bits, items))
    return;
  sort_by_digit(count, items, 32, bits, spare);
  sort_by_digit(count, spare, 32 + bits, bits, items);
  for (int first = 0, end = 1; first < count; first = end++) {
    while (end < count && items[end] >> 32 == items[first] >> 32)
      end++;
    if (end - first > 1)
      sort_items(end - first, values, items + first, spare);
  }
}

void ca_order(int count, const double *values, uint64_t *scratch, int *order) {
  uint64_t *items = scratch;
  for (int i = 0; i < count; i++)
    items[i] = (uint64_t)i;
  sort_items(count, values, items, scratch + count);
  for (int k = 0; order && k < count; k++)
    order[k] = (int)row_of(items[k]);
}

void ca_rank(int count, const double *values, uint64_t *scratch, int *ranks, int *order) {
  ca_order(count, values, scratch, order);
  const uint64_t *items = scratch;
  for (int first = 0, end = 1; first < count; first = end++) {
    while (end < count && values[row_of(items[end])] == values[row_of(items[first])])
      end++;
    for (int k = first; k < end; k++)
      ranks[row_of(items[k])] = first + end;
  }
}
