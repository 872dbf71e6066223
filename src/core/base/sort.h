/* Sorting and searching doubles, none of them NaN. */
#ifndef CA_SORT_H
#define CA_SORT_H

typedef struct {
  double key;
  int index;
} ca_keyed;

/* By rising key, then index, so that the result is the same on every platform. */
void ca_sort_keyed(ca_keyed *items, int count);
void ca_sort(double *values, int count);
/* Sorts, moves the distinct values to the front and returns their number. */
int ca_sort_distinct(double *values, int count);

/* How many of the sorted values lie below x. */
static inline int ca_count_below(const double *sorted, int count, double x) {
  int low = 0;
  while (count > 0) {
    const int half = count / 2, past = sorted[low + half] < x;
    low += past ? count - half : 0;
    count = half;
  }
  return low;
}

#endif
