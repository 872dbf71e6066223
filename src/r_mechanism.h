/* Reads the R lists that describe mechanisms and panels, checking every type and length. */
#ifndef CA_R_MECHANISM_H
#define CA_R_MECHANISM_H

#include "core/domains/panel.h"
#include "core/flow/flow.h"
#include "r_support.h"

#define CA_MAX_FLOW_COLUMNS 100
#define CA_MAX_LAYERS 64
#define CA_MAX_HIDDEN 1024
#define CA_MAX_MEMBERS 100
enum { MOST_ROWS = 100000000, MOST_CHAINS = 64 };

/* From a list with `columns`, `layers`, `hidden`, `map` and `glow`. */
ca_flow_shape r_flow_shape(SEXP shape);
/* From a list with `values`, `weights` and `starts`. */
ca_panel r_panel(SEXP panel);
/* The same, with these limits on the columns in place of a flow's. */
ca_panel r_panel_within(SEXP panel, int fewest, int most);

/* A named element of a list: one finite number, or so many. */
double r_number_in(SEXP list, const char *name, double min);
const double *r_numbers_in(SEXP list, const char *name, R_xlen_t length);
/* Makes that element of the list a matrix, and returns its values. */
double *r_new_matrix(SEXP list, int element, int rows, int columns);

#endif
