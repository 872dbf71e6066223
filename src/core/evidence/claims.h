/* The evidence against a graph's claims of independence, by the generalised covariance measure.
 *
 * Each variable becomes a few features, and all are regressed on a basis of the given variables.
 * The regression need be right for only one of two variables. The correlations of the residuals
 * weigh each omitted arrow, and a weighted Bonferroni bound joins their tests. */
#ifndef CA_CLAIMS_H
#define CA_CLAIMS_H

#include "scores.h"

/* That column `to` is independent of each column of `from`, given the `given` ones. */
typedef struct {
  int to;
  ca_pillow from, given;
} ca_claim;

typedef struct {
  ca_scored_rows sample;
  /* By column: zero for numbers, and otherwise how many codes it has. */
  const int *levels;
  /* The core has no distribution functions. The second is log P(T > t) for Student's T. */
  double (*normal_quantile)(double p);
  double (*log_t_tail)(double t, double freedom);
} ca_independence;

typedef struct {
  /* For each member of each claim's `from`: its arrow, whose status the caller sets, and its log
   * p-value, unless that is NULL. */
  int arrow_count;
  ca_arrow *arrows;
  double *log_p;
  /* For each claim, the rank of its regression. */
  int *ranks;
} ca_verdicts;

void ca_weigh_claims(const ca_host *host, const ca_independence *problem, int count,
                     const ca_claim *claims, const ca_verdicts *verdicts);

#endif
