/* How large the arrows that a graph leaves out tend to be. An arrow's partial correlations are
 * normal around zero, with one of a few scales. The chance of each scale follows from how good the
 * graph is, which all its arrows show together. */
#ifndef CA_EVIDENCE_PRIOR_H
#define CA_EVIDENCE_PRIOR_H

#include "omission.h"

#define CA_SCALE_COUNT 9

/* The first is zero. */
extern const double ca_arrow_scales[CA_SCALE_COUNT];

/* Turns each arrow's log-likelihoods of the scales into their posterior chances, in place, and sets
 * its `support`. */
void ca_weigh_scales(int count, ca_arrow *arrows, double (*by_scale)[CA_SCALE_COUNT]);

#endif
