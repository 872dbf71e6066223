/* The two training objectives, as a loss and its gradient on one batch. */
#ifndef CA_OBJECTIVE_H
#define CA_OBJECTIVE_H

#include "../domains/panel.h"
#include "flow.h"

typedef enum { CA_LIKELIHOOD, CA_CONTRASTIVE } ca_method;

/* Rows of one domain: those at positions `start` to `start + length - 1` of a row order. */
typedef struct {
  int start, length, domain;
} ca_group;

typedef struct {
  ca_method method;
  const ca_panel *panel;
  /* The flow's parameters, padded to a multiple of 8, and then the classifier's. */
  double *parameters, *gradient;
  size_t size;
  ca_flow flow;
  ca_flow_work work;
  /* Of the last batch: its total weight and, for the likelihood, each group's mean loss. */
  double weight, *group_losses;
  /* Private. */
  int classifier_hidden, rows, *row_domains;
  double *row_weights, *row_components;
} ca_objective;

/* For batches of up to `rows` rows. The parameters start as in ca_flow_initialise(); refresh the
 * flow whenever they change. */
ca_objective ca_objective_new(const ca_host *host, ca_method method, const ca_panel *panel,
                              const ca_flow_shape *shape, int classifier_hidden, int rows,
                              ca_rng *rng);

/* The weighted mean loss of the rows in `count` groups.
 *
 * The likelihood treats components as normal, with the mean and variance that fit each group best.
 * The contrastive loss is logistic, for telling a row's domain from another that `rng` draws. */
double ca_objective_loss(ca_objective *objective, const int *order, const ca_group *groups,
                         int count, ca_rng *rng);
/* Sets `gradient` for the batch whose loss was just taken. */
void ca_objective_backward(ca_objective *objective);

#endif
