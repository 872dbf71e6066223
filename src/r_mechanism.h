/* Reads the R lists that describe mechanisms and panels, checking every type and length. */
#ifndef CA_R_MECHANISM_H
#define CA_R_MECHANISM_H

#include "core/domains/panel.h"
#include "core/flow/flow.h"
#include "r_support.h"

/* The R side states these limits to users. */
enum {
  MOST_ROWS = 100000000,
  MOST_COLUMNS = 100,
  MOST_LAYERS = 64,
  MOST_HIDDEN = 1024,
  MOST_MEMBERS = 100,
  MOST_CHAINS = 64
};

/* From a list with `columns`, `layers`, `hidden`, `map` and `glow`. */
ca_flow_shape r_flow_shape(SEXP shape);
/* From a list with `values`, `weights` and `starts`. */
ca_panel r_panel(SEXP panel);
/* A new R vector with a copy of the values. */
SEXP r_copy_doubles(const double *values, size_t count);

#endif
