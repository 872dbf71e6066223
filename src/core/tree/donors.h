/* One column's kernel estimate of its distribution given its pillow. */
#ifndef CA_DONORS_H
#define CA_DONORS_H

#include "../base/factorisation.h"
#include "../base/host.h"

typedef struct {
  double value, probability;
} ca_branch;

/* The rows that have the column and its pillow, sorted by the first coordinate. */
typedef struct {
  int count, width, distinct;
  /* The pillow's columns, the one that tells donors apart best in front. */
  int *members;
  /* One over each member's bandwidth; infinite for the identity kernel. */
  double *precision;
  /* `first` repeats the first coordinate, for searching; `coordinates` is row by row. */
  double *first, *coordinates, *weights;
  /* The column's distinct values, and the position among them of each donor and each row. */
  double *values;
  int *value_index, *row_values;
  /* Scratch. `mass` is all zero between calls. */
  double *distance, *mass;
  int *touched;
} ca_donors;

/* A bandwidth of zero stands for the identity kernel. */
ca_donors *ca_donors_new(const ca_host *host, const ca_factorisation *problem,
                         const double *bandwidths);

/* Writes the values whose probability at `point` is positive and at least `floor`, and returns
 * their number. `point` follows donors->members. Adds the donors it looked at to `work`. */
int ca_donors_branches(ca_donors *donors, const double *point, double floor, ca_branch *branches,
                       size_t *work);

#endif
