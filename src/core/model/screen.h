/* The plain chi-squareds of many variables' terms against one regression, by matrix products. They
 * bound those of ca_search_statistic() from above, at a small part of its cost. */
#ifndef CA_SCREEN_H
#define CA_SCREEN_H

#include "variables.h"

/* A variable's terms are its linear pieces, and then its square. */
static inline int ca_screen_terms(const ca_variable *v) {
  return ca_piece_count(v) + 1;
}

/* What all workers share. By variable: where its terms start; by term: its weighted square. */
typedef struct {
  int *starts;
  double *squares;
} ca_screen_norms;

ca_screen_norms ca_screen_norms_new(const ca_host *host, const ca_table *table,
                                    const ca_variable *variables);

typedef struct {
  ca_screen_norms norms;
  /* A chunk of rows of some variables' terms, and their products with the basis and residual. */
  double *tile, *products;
  /* By term, the result. */
  double *statistics;
} ca_screen;

/* For searches of this `capacity`. */
ca_screen ca_screen_new(const ca_host *host, ca_screen_norms norms, int columns, int capacity);
/* Fills the statistics of the `count` variables in `listed`. It uses the search's spare column. */
void ca_screen_variables(const ca_screen *screen, const ca_search *search, const int *listed,
                         int count);

#endif
