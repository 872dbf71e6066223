/* The listed features, each less its fit on those that need no further column. What is left of a
 * curve is then its bend, and of a product its interaction, so the prior can tell them from lines.
 */
#ifndef CA_FEATURES_H
#define CA_FEATURES_H

#include "../numeric/span.h"
#include "listing.h"

typedef struct {
  ca_pillow sources;
  int position, is_in_formula;
  /* As ca_term_share() gives it. */
  double share;
} ca_feature_facts;

typedef struct {
  /* By position, and within a node those of the node alone first. */
  int count;
  ca_feature_facts *facts;
  /* With mean 0 and variance 1, times the roots of the weights, and the span's stride apart. */
  double *columns;
  /* `count` by `count`; and each of the formula's standardised columns in terms of the features. */
  double *covariance, *loadings;
  /* Scratch, with room for all the features and an intercept. */
  ca_span span;
  const double *roots;
} ca_features;

ca_features ca_make_features(const ca_host *host, const ca_calibration *calibration,
                             ca_listing listing);

static inline double *ca_feature_column(const ca_features *features, int k) {
  return features->columns + (size_t)k * features->span.stride;
}

/* Adds a feature to the span. */
void ca_span_feature(ca_features *features, int k);

#endif
