/* A mechanism's regressions, adapted to one domain, as the nodes of a causal model. */
#ifndef CA_R_ADAPTED_H
#define CA_R_ADAPTED_H

#include "core/model/model.h"
#include "r_support.h"

/* Sets the model's `columns`, `marginals` and `nodes` from the list of chain_model() in R. */
void r_read_adapted(const ca_host *host, SEXP list, ca_model *model);

#endif
