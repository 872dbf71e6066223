/* Products of any few pieces of the columns. */
#ifndef CA_EFFECT_MONOMIAL_H
#define CA_EFFECT_MONOMIAL_H

#include "../node/search.h"

#define CA_MAX_DEGREE 8

/* The pieces are sorted, by column first, so that equal products look alike. With none it is 1. */
typedef struct {
  int degree;
  ca_piece pieces[CA_MAX_DEGREE];
} ca_monomial;

/* Each multiplies `product`, and returns 0 if it has no room. */
int ca_times_piece(ca_monomial *product, ca_piece piece);
int ca_times_monomial(ca_monomial *product, const ca_monomial *other);

/* The pieces of the columns from `first` to `last`. */
ca_monomial ca_monomial_part(const ca_monomial *monomial, int first, int last);
int ca_same_monomial(const ca_monomial *a, const ca_monomial *b);
void ca_monomial_values(const ca_variable *variables, const ca_monomial *monomial, int rows,
                        double *scratch, double *out);

#endif
