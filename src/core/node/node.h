/* The fitted distribution of one column given its pillow. */
#ifndef CA_NODE_H
#define CA_NODE_H

#include "conditional.h"
#include "location.h"
#include "ordinal.h"

/* The most terms that linear effects may take in one model. */
#define CA_MAX_PILLOW_WIDTH 300

typedef enum {
  CA_FAMILY_ORDINAL,
  CA_FAMILY_CATEGORICAL,
  CA_FAMILY_LOCATION,
  /* Recomputed from other columns, so the node has no model. */
  CA_FAMILY_DERIVED,
  /* Drawn from a conditional that was fitted elsewhere. Such a node is never saved. */
  CA_FAMILY_SUPPLIED,
  CA_FAMILY_COUNT
} ca_family;

/* Where a question is not asked: in rows whose column `gates[k]` holds `levels[k]`, for any k. The
 * column then holds `filler`, so that later nodes have a value to read. */
typedef struct {
  int count;
  const int *gates;
  double *levels, filler;
} ca_skip;

/* `columns` are `stride` apart. */
static inline int ca_is_skipped(const ca_skip *skip, const double *columns, size_t stride,
                                int row) {
  for (int k = 0; k < skip->count; k++)
    if (columns[(size_t)skip->gates[k] * stride + (size_t)row] == skip->levels[k])
      return 1;
  return 0;
}

/* A hurdle is a yes-or-no model for one value: a numeric column's spike, or each category but the
 * rarest. A draw takes the value of the first that says yes. Past them all it comes from the
 * family's model, or is the rarest category, which is last in `hurdle_values`. */
typedef struct {
  ca_family family;
  ca_pillow pillow;
  /* For fitting only. */
  ca_doubts doubts;
  ca_skip skip;
  int hurdle_count;
  double *hurdle_values;
  ca_ordinal *hurdles;

  ca_ordinal ordinal;
  ca_location location;
  /* Without a pillow, draws are these real values. */
  ca_pool observed;
  /* If there are any, the values that a draw from `location` is moved to, rising. */
  int grid_count;
  double *grid;
  const ca_conditional *supplied;
} ca_node;

/* Chooses the family and takes the memory, for `rows` that have the column and its pillow. */
ca_node ca_plan_node(const ca_host *host, const ca_marginal *marginals, int column,
                     ca_pillow pillow, ca_doubts doubts, int rows, ca_repeats repeats);
/* A node is fitted in parts, which may run at once: each hurdle, and last what lies past them. A
 * part uses at most ca_node_row_limit() of the table's rows, taken in the given `order`. */
int ca_node_row_limit(const ca_marginal *marginals, ca_pillow pillow);
void ca_fit_node_part(ca_fitting *fitting, const int *order, int column, int part, ca_node *node);

/* Whether the row has the column and the node's pillow, and the node applies to it. */
int ca_is_complete(const ca_table *table, int column, const ca_node *node, int row);
/* Puts the filler in the chunk's rows that the node skips. */
void ca_fill_skipped(const ca_chunk *chunk, const ca_node *node, double *out);

/* Makes the chunk's predictors read this node's pillow. */
static inline void ca_focus(ca_chunk *chunk, const ca_node *node) {
  chunk->inputs.pillow = node->pillow;
  chunk->inputs.slot_of = node->pillow.members;
}

#endif
