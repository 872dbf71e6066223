/* A smooth distribution for a pool of residuals, as a table. */
#ifndef CA_SMOOTH_H
#define CA_SMOOTH_H

#include <math.h>

#define CA_SMOOTH_KNOTS 161

typedef struct {
  double centre, scale;
  /* At knots that crowd in the middle and reach far into the tails. */
  double at[CA_SMOOTH_KNOTS], log_density[CA_SMOOTH_KNOTS], share_below[CA_SMOOTH_KNOTS];
} ca_smooth;

/* A Student distribution, mixed with a kernel estimate as far as leaving rows out supports that.
 * With `is_close` skewed residuals get nearly all kernel, and a narrower one. That keeps a sharp
 * edge, such as a survival time's, whose blurring would weaken what a value says of its causes.
 * The values must be in random order, since only the first few hundred are used. */
void ca_smooth_residuals(int count, const double *values, const double *weights, int is_close,
                         ca_smooth *smooth);

/* Shifts and stretches it. */
void ca_smooth_set_moments(ca_smooth *smooth, double mean, double variance);

double ca_smooth_log_density(const ca_smooth *smooth, double x);
double ca_smooth_quantile(const ca_smooth *smooth, double share);

static inline double ca_normal_share(double z) {
  return 0.5 * erfc(-z * 0.7071067811865476);
}

#endif
