/* The functions of the given variables on which a test of independence regresses. */
#ifndef CA_EVIDENCE_BASIS_H
#define CA_EVIDENCE_BASIS_H

#include "../numeric/span.h"
#include "columns.h"

typedef struct {
  const ca_test_columns *columns;
  /* Each of its columns is multiplied by the roots of the weights. */
  ca_span span;
  ca_search search;
  /* Scratch: a number and a cell for each row, and the cell of each cell and code. */
  double *values;
  int *cells, *next_cell;
} ca_test_basis;

/* With room for any of the claims. */
ca_test_basis ca_test_basis_new(const ca_host *host, const ca_test_columns *columns, int count,
                                const ca_claim *claims);
/* Makes the span that of the claim's given variables. */
void ca_span_given(ca_test_basis *basis, const ca_claim *claim);
/* Adds smooth curves in whatever has these ranks. */
void ca_span_curves(ca_test_basis *basis, const int *ranks);

#endif
