/* Conditional independence for mixed columns, by the generalised covariance measure.
 *
 * Each variable becomes a few features. All are regressed on a basis of the given variables, each
 * product of two residuals is tested for a zero mean, and a weighted Bonferroni bound joins those
 * tests. The regression need be right for only one of the two variables. */
#ifndef CA_INDEPENDENCE_H
#define CA_INDEPENDENCE_H

#include "../base/factorisation.h"
#include "../base/host.h"
#include "../base/progress.h"

/* That column `to` is independent of each column of `from`, given the `given` ones. */
typedef struct {
  int to;
  ca_pillow from, given;
} ca_claim;

typedef struct {
  /* Complete, with weights of mean 1. */
  ca_table table;
  /* By column: zero for numbers, and otherwise how many codes it has. */
  const int *levels;
  /* The core has no distribution functions. The second is log P(T > t) for Student's T. */
  double (*normal_quantile)(double p);
  double (*log_t_tail)(double t, double freedom);
} ca_independence;

/* Writes a log p-value for each member of each claim's `from`, and for each claim the rank of its
 * regression. */
void ca_test_independence(const ca_host *host, const ca_independence *problem, int count,
                          const ca_claim *claims, ca_progress progress, double *log_p, int *ranks);

#endif
