/* A fitted distribution for each column given its pillow. */
#ifndef CA_CONDITIONAL_H
#define CA_CONDITIONAL_H

#include "../base/rng.h"
#include "../node/location.h"
#include "../node/ordinal.h"
#include "derived.h"

/* The most terms that linear effects may take in one model. */
#define CA_MAX_PILLOW_WIDTH 300

typedef enum {
  /* No pillow, or too few rows: observed values are dealt out. */
  CA_FAMILY_RESAMPLED,
  CA_FAMILY_ORDINAL,
  CA_FAMILY_CATEGORICAL,
  CA_FAMILY_LOCATION,
  CA_FAMILY_DERIVED
} ca_family;

/* Donors of equal weight, in random order. */
typedef struct {
  int count;
  double *values;
} ca_pool;

/* A draw passes the gates in turn, and takes the value of the first that opens: a numeric
 * column's spike, or each category but the rarest. Past them it comes from the family's model. */
typedef struct {
  ca_family family;
  int gate_count;
  double *gate_values;
  ca_ordinal *gates;

  ca_ordinal ordinal;
  ca_location location;
  ca_pool pool;
  const ca_rule *rule;
  /* If there are any, the values that a draw from `location` is moved to, rising. */
  int grid_count;
  const double *grid;
} ca_conditional;

typedef struct {
  ca_factorisation problem;
  ca_marginal *marginals;
  ca_conditional *conditionals;
} ca_network;

/* The width of the widest pillow, counting each category. Needs only the marginals. */
int ca_pillow_width(const ca_marginal *marginals, ca_pillow pillow);

/* `rules` holds a rule or NULL for each column; a rule's sources must precede its column. `size`
 * is the number of rows to be drawn. Returns the first column that has no complete row with its
 * pillow or whose pillow is too wide, or -1 if all is well. */
int ca_fit_network(const ca_host *host, const ca_factorisation *problem, const ca_given *given,
                   const ca_rule *const *rules, int size, uint64_t seed, ca_network *network);

#endif
