/* Random draws of a node, spread as evenly as their number allows. */
#ifndef CA_DRAW_H
#define CA_DRAW_H

#include "balance.h"
#include "node.h"

/* A node's donors with equal weights, and where the first draw starts among them. */
typedef struct {
  int starts[CA_MAX_LEAVES + 1], first;
  const double *values;
} ca_deck;

/* Weighted donors are repeated in proportion, in a deck as long as the `size` draws it serves. */
ca_deck ca_deck_new(const ca_host *host, const ca_node *node, int size, ca_rng *rng);

typedef struct {
  ca_rng *rng;
  ca_balance *balance;
  const ca_deck *deck;
  /* The number of the chunk's first draw. */
  size_t first;
} ca_dealer;

/* Writes a draw for each row of the chunk. Clears the flag of each row whose mean is so far out of
 * range that clamping would distort it. */
void ca_draw_node(const ca_dealer *dealer, ca_chunk *chunk, const ca_marginal *marginal,
                  const ca_node *node, double *out, char *is_plausible);

static inline int ca_is_numeric(const ca_node *node) {
  return node->supplied ? node->supplied->is_number : node->family == CA_FAMILY_LOCATION;
}

/* Keeps a numeric node's values within these limits, and whole or on its grid where it has one. */
void ca_keep_possible(const ca_marginal *marginal, const ca_node *node, double least, double most,
                      int rows, double *x);

#endif
