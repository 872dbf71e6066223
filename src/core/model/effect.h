/* An outcome's mean under interventions, from regressions on the real rows alone.
 *
 * The outcome is regressed on its pillow. Each term that holds a column which the treatment affects
 * is replaced by its own regression on that column's pillow, and so on back, until only the
 * treatment and the unaffected columns are left. Those are averaged over the real rows. No
 * distribution is assumed, and the graph's omitted arrows stay out of every regression. */
#ifndef CA_EFFECT_H
#define CA_EFFECT_H

#include "variables.h"

/* Which value of the treatment a column responds to: the row's own, as those that share a hidden
 * cause with it do, or the one set for the direct or for the mediated paths. */
typedef enum { CA_VIEW_OWN, CA_VIEW_DIRECT, CA_VIEW_MEDIATED, CA_VIEW_COUNT } ca_view;

typedef struct {
  /* Columns stand in their order, and the treatment affects only those after it. */
  ca_evidence evidence;
  int treatment, outcome;
  /* A ca_view for each column. */
  const int *views;
  /* Whether the outcome is 0 or 1; whether a curve is wanted; and whether the affected columns
   * differ in their views, so that their effects must be told from the treatment's. */
  int is_binary, is_curve, parts_paths;
} ca_effect;

typedef struct {
  /* Columns with a value of the treatment for each row. */
  const double *settings;
  /* For each scenario, the setting for the direct paths and then for the mediated ones. */
  int count;
  const int *pairs;
} ca_scenarios;

/* Writes a mean for each scenario. Returns 0, and writes none, if the rows cannot tell the effect
 * from those of other columns. */
int ca_effect_means(const ca_host *host, const ca_effect *effect, const ca_scenarios *scenarios,
                    double *means);

#endif
