/* A varying regression once it is adapted to one domain, as a conditional of a causal model. */
#ifndef CA_ADAPTED_H
#define CA_ADAPTED_H

#include "../node/conditional.h"
#include "coding.h"

#define CA_SHAPE_KNOTS 25
#define CA_SHAPE_REACH 3

/* A row's terms times `slopes`, plus its period's row of `shifts`, give the mean of its linear
 * predictor and then its loadings on independent standard errors. */
typedef struct {
  int width;
  const double *slopes, *shifts;
  /* By period: the rest of the linear predictor's variance. */
  const double *noises;
} ca_linear_part;

/* Several regressions may share one, so a model that holds them runs on one thread. */
typedef struct {
  ca_inputs inputs;
  /* Columns of CA_STRIDE: the terms and a spare one; a part's `width` of sums; and each part's mean
   * and variance. */
  double *terms, *sums, *moments;
} ca_adapted_scratch;

typedef struct {
  ca_conditional conditional;
  ca_term_plan plan;
  /* Its own column, and the one that holds each row's period, counted from zero. */
  int column, clock, periods;
  ca_link link;
  /* Categories have a part for each level but the first: whether a row has that level, given that
   * it has no later one. A number has one part. */
  int part_count;
  const ca_linear_part *parts;
  /* A count's variance over its mean, and the largest mean. */
  double dispersion, largest;
  /* A number's standardised errors at even steps of their normal scores, from minus the reach to
   * the reach; or NULL for normal errors. Only draws use it. */
  const double *shape;
  ca_adapted_scratch *scratch;
} ca_adapted;

/* Sets the `conditional`, once the other fields are set. */
void ca_supply_adapted(ca_adapted *adapted);

/* Writes each row's mean, or a column of probabilities for each level; NaN if the row lacks a term.
 * `sums` gets columns for the first part's linear predictor: its mean, variance and loadings. */
void ca_expect_adapted(const ca_adapted *a, const double *const *columns, int rows, double *out,
                       double *sums);

#endif
