/* How fitted nodes are kept in R. This is part of a causal model's saved format. */
#ifndef CA_R_NODES_H
#define CA_R_NODES_H

#include "core/model/model.h"
#include "r_support.h"

/* A term is saved as each basis's shape, member, index and knot, then its kind and coefficient. */
#define CA_TERM_FIELDS 10

/* An unprotected list with an element for each column. */
SEXP r_write_nodes(const ca_host *host, ca_model *model);
/* Sets the model's `columns`, `marginals` and `nodes` from the element `nodes` of `list`. */
void r_read_nodes(const ca_host *host, SEXP list, ca_model *model);

const ca_given *r_read_given(const ca_host *host, SEXP given, int columns);
/* From a list whose `skips` are empty or one for each column. */
const ca_skip *r_read_skips(const ca_host *host, SEXP list, int columns);

#endif
