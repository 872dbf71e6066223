/* Data, with the factorisation of their density that a graph implies. */
#ifndef CA_FACTORISATION_H
#define CA_FACTORISATION_H

#include <stddef.h>

#define CA_MAX_COLUMNS 1000

/* Column-major values, NaN where missing, with a positive weight for each row. */
typedef struct {
  int rows, columns;
  const double *values, *weights;
} ca_table;

/* The columns that one column is conditioned on. */
typedef struct {
  int size;
  const int *members;
} ca_pillow;

typedef struct {
  ca_table table;
  /* Every column once, each after the members of its pillow. */
  const int *order;
  /* By column. */
  const ca_pillow *pillows;
} ca_factorisation;

static inline const double *ca_column(const ca_table *table, int column) {
  return table->values + (size_t)column * (size_t)table->rows;
}

#endif
