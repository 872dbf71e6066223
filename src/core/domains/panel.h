/* Rows sorted by domain, their moments, and the linear mechanism that those imply. */
#ifndef CA_PANEL_H
#define CA_PANEL_H

#include "../base/host.h"

/* Added to each domain's sum of squares of a component whose usual variance is one, so that a
 * domain in which something is constant cannot have an infinite likelihood. */
#define CA_VARIANCE_FLOOR 0.02

typedef struct {
  int rows, columns, domains;
  /* rows x columns, and a positive weight for each row. */
  const double *values, *weights;
  /* Domain k has rows starts[k] to starts[k + 1] - 1, and at least one. */
  const int *starts;
} ca_panel;

static inline int ca_domain_rows(const ca_panel *panel, int k) {
  return panel->starts[k + 1] - panel->starts[k];
}

typedef struct {
  int columns, domains;
  /* For each domain: Kish's effective number of rows; the mean; and the weighted covariance times
   * that number, which is the usual matrix of centred sums of squares when weights are equal. */
  double *sizes, *means, *scatters;
} ca_moments;

ca_moments ca_panel_moments(const ca_host *host, const ca_panel *panel);

/* Improves `unmixing`, which must whiten the pooled covariance, until rows times it are as nearly
 * uncorrelated in every domain as they can be (Pham 2001). */
void ca_diagonalise_jointly(const ca_host *host, const ca_moments *moments, double *unmixing);

/* result = basis' matrix basis, all d x d. */
void ca_change_basis(int d, const double *matrix, const double *basis, double *scratch,
                     double *result);

#endif
