/* Adapts a fitted regression to one domain's rows, which gives a part of ca_adapted. */
#ifndef CA_ADAPTATION_H
#define CA_ADAPTATION_H

#include "posterior.h"

/* The known rows, or the periods that are asked about. */
typedef struct {
  ca_series series;
  /* A column of the periods' shared effects, and one for each movement. */
  const double *effects;
} ca_dated;

typedef struct {
  ca_dated known, asked;
  /* The known rows' responses and terms. The first terms vary, and the last are the curves. */
  int term_count;
  const double *y, *terms;
  /* A coefficient for each term but the curves; and the domain's mean of each varying one, about
   * which its slope turns. */
  const double *shared, *origins;
} ca_target;

typedef struct {
  ca_posterior posterior;
  /* As ca_linear_part has them, with a loading for each departure. */
  double *slopes, *shifts, *noises;
  /* By period: the variance of the lasting error, at a scale of one. */
  double *lasting;
} ca_adaptation;

ca_adaptation ca_adapt(const ca_host *host, const ca_domain_law *law, const ca_target *target);

#endif
