/* The distribution of a row's unknown values given its known ones, by importance sampling.
 *
 * Each unknown is its node's quantile at a normal score. Weighted particles of those scores start
 * from a fixed, evenly spread design, so no random number is drawn, and move toward the posterior
 * until enough of them count. */
#ifndef CA_INFERENCE_H
#define CA_INFERENCE_H

#include "../node/density.h"
#include "model.h"

/* What all workers share. */
typedef struct {
  const ca_model *model;
  ca_distribution *distributions;
  /* Normal scores: for one unknown, and a shuffled column of CA_CHUNK for each column. */
  double *line, *cloud;
} ca_inference;

ca_inference ca_inference_new(const ca_host *host, const ca_model *model);

typedef struct {
  const ca_inference *shared;
  /* By column: the row's values, NaN where unknown, which the caller fills. */
  double *row;
  /* By column: whether it is unknown and bears on the outcome; whether its node does; and whether
   * it was known when those were worked out. */
  char *is_linked, *is_used, *was_known;
  int outcome, unknowns;
  /* The chunk's rows are the particles, and their weights sum to one. */
  ca_chunk chunk;
  double *weights, *log_weights, *scores, *shares;
  /* The proposal's mean, and the Cholesky factor of its covariance. */
  double *mean, *factor;
} ca_particles;

ca_particles ca_particles_new(const ca_host *host, const ca_inference *shared);

/* Weighs particles of the unknowns that bear on `outcome`, which may itself be known. Returns the
 * log density of the known values, up to terms that do not depend on the outcome. */
double ca_infer(ca_particles *particles, int outcome);

#endif
