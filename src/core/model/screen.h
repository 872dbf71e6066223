/* Upper bounds on ca_search_statistic() for many variables' terms against one regression. They come
 * from matrix products, at a small part of its cost. */
#ifndef CA_SCREEN_H
#define CA_SCREEN_H

#include "variables.h"

/* What all workers share. A number has two terms, itself and its square, and a variable with
 * categories has one for each. */
typedef struct {
  /* By column, where its terms start; those of numbers come first, in the graph's order. By place
   * in that order, how many numbers' terms come before it. */
  int *starts, *earlier;
  int count;
  /* The numbers' terms, standardised; and by term, its weighted square. */
  double *numbers, *squares;
} ca_screen_terms;

ca_screen_terms ca_screen_terms_new(const ca_host *host, const ca_factorisation *problem,
                                    const ca_variable *variables);

typedef struct {
  ca_screen_terms terms;
  double *products;
  /* By term, the result. */
  double *statistics;
} ca_screen;

/* For searches of this `capacity`. */
ca_screen ca_screen_new(const ca_host *host, ca_screen_terms terms, int capacity);
/* Fills the statistics of the `count` variables in `listed`, which come before `position` in the
 * order. It uses the search's spare column. */
void ca_screen_variables(const ca_screen *screen, const ca_search *search, int position,
                         const int *listed, int count);

#endif
