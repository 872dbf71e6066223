/* Draws of a row's missing cells given its observed ones, by a Markov chain.
 *
 * Each missing cell is its node's quantile at a normal score, so a change in one cell carries on
 * to the missing cells that it affects. Proposals keep the scores' normal distribution, which
 * leaves only the observed cells' density to decide whether to accept them. */
#ifndef CA_COMPLETE_H
#define CA_COMPLETE_H

#include "model.h"

typedef struct {
  /* The rows, NaN where missing. Their weights are not read. */
  ca_table table;
  /* By cell: whether it is missing and no observed cell depends on it. Such a score needs no chain,
   * and is drawn in pairs of opposite sign, whose errors mostly cancel. */
  const int *is_idle;
  /* For each column in turn, the least and the greatest value that a number may be given. */
  const double *limits;
  /* By cell: the chain's state, which is read and then written. */
  double *scores;
  /* For each draw: the completed table, and by row whether it breaks a rule. */
  int draws;
  double *values;
  int *is_broken;
} ca_gaps;

void ca_complete(const ca_host *host, const ca_model *model, const ca_gaps *gaps, uint64_t seed);

#endif
