/* Least squares on long columns that may depend on each other. It works from their Gram matrix, in
 * blocks of rows, and never stores an orthonormal basis. */
#ifndef CA_SPAN_H
#define CA_SPAN_H

#include "../base/host.h"

typedef struct {
  const ca_host *host;
  int rows, capacity;
  /* The distance between columns, here and in every matrix that is passed in. */
  size_t stride;
  /* Of `size` columns, the first `settled` are in the Gram matrix, and span `rank` dimensions. */
  int size, settled, rank;
  double *columns, *gram;
  /* Upper triangular. The columns times this are orthonormal, or zero where one adds nothing. */
  double *whitener;
  double *small, *block;
} ca_span;

ca_span ca_span_new(const ca_host *host, int rows, int capacity);
void ca_span_clear(ca_span *span);

static inline double *ca_span_column(const ca_span *span, int column) {
  return span->columns + (size_t)column * span->stride;
}

/* A new column, for the caller to fill. */
static inline double *ca_span_push(ca_span *span) {
  return ca_span_column(span, span->size++);
}

/* Takes in the columns pushed since the last call. The functions below need that done. */
void ca_span_settle(ca_span *span);
/* Overwrites `count` columns with their residuals. */
void ca_span_residualise(const ca_span *span, int count, double *x);
void ca_span_leverage(const ca_span *span, double *leverage);
/* Writes x'x for `count` other columns. */
void ca_gram_columns(const ca_span *span, int count, const double *x, double *gram);

/* out = a * b + factor * c, elementwise. */
void ca_multiply_add(size_t count, const double *a, const double *b, double factor, const double *c,
                     double *out);

#endif
