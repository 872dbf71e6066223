/* How a mechanism's columns become the terms of its regressions. */
#ifndef CA_CODING_H
#define CA_CODING_H

#include "../base/support.h"
#include "curve.h"

typedef struct {
  /* Zero for a number, which is one term. Categories have a dummy for each level but the first. */
  int levels;
  /* A number is modelled as log(x + shift), which follows its tangent below `floor`; or as it is,
   * if the shift is NaN. */
  double shift, floor;
  /* Each term is less its centre, and over the scale. */
  const double *centres;
  double scale;
  ca_support support;
} ca_coding;

double ca_to_term(const ca_coding *coding, double x);
double ca_from_term(const ca_coding *coding, double term);

/* The terms are ones, any curve, those of the pillow, and last some products of two of these. */
typedef struct {
  /* By column. */
  const ca_coding *codings;
  ca_pillow pillow;
  const ca_curve *curve;
  /* For each product, the positions of its two terms, and the values that they are taken from. */
  int product_count;
  const int *factors;
  const double *origins;
} ca_term_plan;

int ca_term_count(const ca_term_plan *plan);

/* Writes the terms of up to CA_CHUNK rows from `first` on, `ld` apart, and NaN where a value is.
 * `inputs` is scratch, with a slot for each member of the pillow. */
void ca_write_terms(const ca_term_plan *plan, const double *const *columns, int first, int rows,
                    ca_inputs *inputs, double *out, size_t ld);

#endif
