/* How much weight synthetic rows can take.
 *
 * A graph that lacks a strong edge can make a regression far worse, even at a small weight. So
 * each column is regressed on the others in the blend of real and synthetic rows, and the weight is
 * the largest at which none of these fits the real rows worse than chance would explain. It
 * starts lower where the synthetic rows blur structure that is not linear. */
#ifndef CA_BLEND_H
#define CA_BLEND_H

#include "../base/factorisation.h"
#include "../base/host.h"

#define CA_MAX_BLEND_COLUMNS 100

typedef struct {
  double lambda;
  /* The column that lowered lambda the most, or -1. */
  int worst;
} ca_blend;

/* Uses the `count` listed columns of the table and of `synthetic`, which has `size` rows. */
ca_blend ca_choose_blend(const ca_host *host, const ca_table *table, const int *columns, int count,
                         const double *const *synthetic, int size, double highest);

#endif
