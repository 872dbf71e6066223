/* A Gaussian process regression on a finite basis: a ridge for each group of terms, under a link.
 * The rows enter only through cross-products, so its cost is linear in their number. */
#ifndef CA_PROCESS_H
#define CA_PROCESS_H

#include "../regress/link.h"
#include "variances.h"

/* Under the identity `y` should have a mean near 0, and under the log a mean near 1. */
typedef struct {
  ca_points x;
  const double *y, *weights;
  ca_link link;
} ca_sample;

/* The first group must be the constant, which is never shrunk. */
typedef struct {
  /* By term. */
  double *coefficients, *ridges;
  /* Upper triangular U, where U U' is the inverse of the cross-products plus the ridges. */
  double *root;
  /* By row: the sum of terms. */
  double *eta;
  /* A row's variance is this times the link's slope. */
  double noise;
} ca_process;

/* With `priors` the ridges are learned, and with NULL they are kept. Returns 0 if the numbers are
 * too extreme to solve. */
int ca_fit_process(const ca_design *design, const ca_sample *sample, const ca_group_priors *priors,
                   ca_process *fit);

/* For each row, the squared length of its terms times `root`. */
void ca_design_norms(const ca_design *design, ca_points x, const double *root, double *norms);

#endif
