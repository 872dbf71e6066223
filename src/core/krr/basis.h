/* The terms of a kernel regression. A piece is a few functions of a row. A group's terms are all
 * the products of one function from each of three pieces, and they share a prior variance.
 *
 * Terms are made for a block of rows at a time, so memory does not grow with rows times terms. */
#ifndef CA_BASIS_H
#define CA_BASIS_H

#include "gaussian.h"

#define CA_BASIS_BLOCK 512
#define CA_MAX_TERMS 6000

/* Functions of one column, straight between rising knots and level beyond them; but with two knots
 * the line goes on. `values` has a row for each knot and a column for each function. */
typedef struct {
  int column;
  const double *knots;
  ca_points values;
} ca_curves;

/* Gaussian kernels at `centres`, times `mixing` (centres x functions). A row's place is the first
 * function of each of the pieces `inputs`, times `scales`. */
typedef struct {
  const int *inputs;
  const double *scales;
  ca_points centres, mixing;
} ca_bumps;

/* Piece 0 is the constant, the curves follow it, and the bumps come last. */
typedef struct {
  int curve_count, group_count;
  const ca_curves *curves;
  ca_bumps bumps;
  /* Three pieces for each group. */
  const int *groups;
} ca_basis;

/* A basis with room for one block. */
typedef struct {
  const ca_host *host;
  ca_basis basis;
  int terms;
  /* Each group's first term, and then `terms`. */
  int *starts;
  /* By piece, NULL if no group needs it. */
  double **pieces;
  double *places, *kernels, *block;
} ca_design;

double ca_count_terms(const ca_basis *basis);
ca_design ca_design_new(const ca_host *host, const ca_basis *basis);

/* Fills `block` (count x terms) for the rows of `x` from `first`, and returns their count. */
int ca_design_block(const ca_design *design, ca_points x, int first);

/* Writes the terms times `coefficients` (terms x k), with a row for each row of `x`. */
void ca_design_times(const ca_design *design, ca_points x, ca_points coefficients, double *out);

/* Adds each row's terms, times each of its k `weights`, to its set's part of `sums`, which is
 * terms x k x sets. */
void ca_design_sums(const ca_design *design, ca_points x, ca_points weights, const int *sets,
                    double *sums);

#endif
