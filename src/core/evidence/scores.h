/* The partial correlations of omitted terms, with variances that allow for unequal spread, survey
 * weights and completed cells. */
#ifndef CA_SCORES_H
#define CA_SCORES_H

#include "../base/factorisation.h"
#include "../numeric/span.h"
#include "omission.h"

/* The rows that evidence comes from. */
typedef struct {
  /* Complete, with weights of mean 1. */
  ca_table table;
  /* How many independent rows they are worth. */
  double effective_rows;
  /* NULL; or if rows are completions, whose they are. One person's rows lie together. */
  const int *people;
  /* NULL, or each row's sampled cluster, from 1 to at most the number of rows. */
  const int *clusters;
} ca_scored_rows;

int ca_count_people(const ca_scored_rows *sample);

/* All columns here are multiplied by the roots of the weights, and lie the span's stride apart. */
typedef struct {
  const ca_scored_rows *sample;
  /* The given columns, which the caller sets, with room for the strongest omitted terms too. */
  ca_span *span;
  /* The mean number of rows to a person. */
  double copies;
  /* By row: its person's weight over its own, and that times the allowance for its leverage. */
  double *multiples, *inflation;
  /* Room for a batch of terms, and for a sum in each of the clusters. */
  double *batch, *cluster_sums;
  int cluster_count;
} ca_scorer;

/* For omissions of up to `terms` terms. */
ca_scorer ca_scorer_new(const ca_host *host, const ca_scored_rows *sample, ca_span *span,
                        int terms);

/* Writes one term's column. */
typedef struct {
  void (*write)(const void *source, int term, double *out);
  const void *source;
} ca_term_source;

/* Measures the terms against the responses, whose `columns` it spends. The caller must then set
 * each term's `arrow`, and multiply its `share` by the prior's. */
ca_omission ca_score_terms(const ca_scorer *scorer, int responses, double *columns, int count,
                           ca_term_source terms);

/* The prior variance of one of a variable's terms, relative to a number's straight line. The
 * variable has `straight` terms for its categories, or one for its line; any others are curves. */
double ca_term_share(int term, int straight);

#endif
