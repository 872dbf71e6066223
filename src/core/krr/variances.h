/* Each group's prior variance, weighed by the evidence for it.
 *
 * A variance is a floor plus one value from a wide grid. The groups of a family share the chances
 * of those values, which are learned too: so a family may turn out absent, sparse, or made of many
 * small effects. A group then gets the one variance that shrinks it as much as its posterior over
 * the grid does on average. Variances are in units of the noise's, for a row of weight 1. */
#ifndef CA_VARIANCES_H
#define CA_VARIANCES_H

#include "basis.h"

#define CA_MAX_FAMILIES 64

/* By group. Family 0 has its floor and nothing more. */
typedef struct {
  const int *families;
  const double *floors;
} ca_group_priors;

typedef struct {
  const ca_design *design;
  ca_group_priors priors;
  /* By group: the variance, and the degrees of freedom that it leaves. */
  double *variances, *freedom;
  /* A row of the grid for each family, or for each group. */
  double *chances, *counts, *likelihoods, *freedoms;
} ca_variances;

ca_variances ca_variances_new(const ca_design *design, ca_group_priors priors);

/* What the rows say of one term once every other is integrated out: its precision, and the square
 * of its estimate times that precision. */
typedef struct {
  double precision, square;
} ca_term_evidence;

/* Moves the variances toward those that the evidence asks for, none above `most`. Returns the
 * largest change in a group's degrees of freedom. */
double ca_weigh_variances(ca_variances *v, const ca_term_evidence *evidence, double most);

#endif
