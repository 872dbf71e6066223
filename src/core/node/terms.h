/* The terms that a conditional model may use. */
#ifndef CA_TERMS_H
#define CA_TERMS_H

#include "marginal.h"

/* A function of one pillow member. */
typedef enum {
  CA_ATOM_ONE,
  CA_ATOM_RAW,
  CA_ATOM_WARPED,
  /* The warped value, pressed into (-1, 1). */
  CA_ATOM_SQUASHED,
  /* A Chebyshev polynomial of the squashed value, less its linear part. */
  CA_ATOM_WAVE,
  CA_ATOM_LEVEL
} ca_atom_shape;

typedef struct {
  ca_atom_shape shape;
  /* The position in the pillow, and which wave or level. */
  int member, index;
} ca_atom;

/* Groups of one kind borrow strength from each other. */
typedef enum {
  CA_KIND_LINEAR,
  CA_KIND_BEND,
  CA_KIND_RIPPLE,
  CA_KIND_PAIR,
  CA_KIND_SPREAD,
  CA_KINDS
} ca_kind;

/* The product of two atoms. The coefficient's prior variance is `prior` times its group's. */
typedef struct {
  ca_atom left, right;
  ca_kind kind;
  int group;
  double prior;
} ca_term;

typedef struct {
  int count;
  ca_term *terms;
  double *coefficients;
} ca_predictor;

/* No predictor on this pillow has more terms. */
int ca_term_limit(const ca_marginal *marginals, ca_pillow pillow);

/* Each writes terms whose groups are numbered in order from zero, and returns their number. */
int ca_mean_terms(const ca_marginal *marginals, ca_pillow pillow, int rows, ca_term *terms);
int ca_spread_terms(const ca_marginal *marginals, ca_pillow pillow, ca_term *terms);

#endif
