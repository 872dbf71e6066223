/* DirectLiNGAM (Shimizu et al. 2011). Matrices are column-major. */
#ifndef CA_LINGAM_H
#define CA_LINGAM_H

#include "../base/host.h"
#include "../base/progress.h"

/* What the user knows of the edge from row to column. */
typedef enum { CA_EDGE_FREE, CA_EDGE_REQUIRED, CA_EDGE_FORBIDDEN } ca_edge;

/* Writes a causal order of the d columns of x, which have mean 0 and mean square 1, by the
 * pairwise likelihood ratio of Hyvarinen and Smith (2013). Where before[i, j] is set, i precedes
 * j. Returns 0 if no order obeys `before`. */
int ca_lingam_order(const ca_host *host, int n, int d, const double *x, const double *correlation,
                    const int *before, ca_progress progress, int *order);

/* Chooses each variable's parents among those before it, by the adaptive lasso (Zou 2006) at the
 * knot of least BIC, and writes their least-squares effects[from, to]. All three matrices are in
 * causal order, and `correlation` comes from n > d rows. */
void ca_lingam_prune(const ca_host *host, int n, int d, const double *correlation, const int *known,
                     double *effects);

#endif
