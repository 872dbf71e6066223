/* Fits a causal model to a table. */
#ifndef CA_FIT_H
#define CA_FIT_H

#include "model.h"

typedef struct {
  /* By column: its kind, the doubts about its pillow, and its skip. */
  const ca_given *given;
  const ca_doubts *doubts;
  const ca_skip *skips;
  /* If the table holds completions or fillers, the observed cells alone, and otherwise NULL. They
   * describe the columns, and say what the rows are worth. */
  const ca_table *observed;
} ca_fit_request;

/* Fits the marginals and nodes of a model whose `rules` are set. It draws no random number. Returns
 * the first column that has no complete row with its pillow or whose pillow is too wide, or -1. */
int ca_fit_model(const ca_host *host, const ca_factorisation *problem,
                 const ca_fit_request *request, ca_model *model);

#endif
