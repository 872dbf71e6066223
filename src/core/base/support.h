/* The values that a column can take. */
#ifndef CA_SUPPORT_H
#define CA_SUPPORT_H

#include <math.h>

typedef struct {
  double min, max;
  int is_whole;
} ca_support;

/* Moves each value to the nearest that is possible, and NaN to the least. */
static inline void ca_keep_within(ca_support support, int count, double *x) {
  for (int i = 0; i < count; i++) {
    const double raised = x[i] > support.min ? x[i] : support.min;
    x[i] = raised < support.max ? raised : support.max;
  }
  for (int i = 0; i < count && support.is_whole; i++)
    x[i] = floor(x[i] + 0.5);
}

#endif
