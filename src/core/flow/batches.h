/* Splits a panel into groups of rows, holds some groups out, and deals the rest into batches. */
#ifndef CA_BATCHES_H
#define CA_BATCHES_H

#include "objective.h"

enum { CA_FEWEST_HELD_OUT = 3, CA_MOST_HELD_OUT = 128 };

typedef struct {
  const ca_panel *panel;
  /* The panel's rows, shuffled within domains, and how many lead each domain as training rows. */
  int *order, *training_rows;
  ca_group *training, *held_out;
  int training_count, held_out_count;
} ca_batches;

/* Groups have up to `group_rows` rows. If asked, and if there are enough groups, a fifth of them
 * are held out: that is some rows of large domains, or the whole of some small ones. */
ca_batches ca_batches_new(const ca_host *host, const ca_panel *panel, int group_rows, int hold_out,
                          ca_rng *rng);
/* Starts an epoch. */
void ca_batches_shuffle(ca_batches *batches, ca_rng *rng);
/* How many of the first `count` groups fit in `rows` rows. */
int ca_groups_that_fit(const ca_group *groups, int count, int rows);

#endif
