/* One worker's workspace for fitting a model of a column on its pillow. */
#ifndef CA_FITTING_H
#define CA_FITTING_H

#include "design.h"
#include "ridge.h"

/* The normal equations of one predictor, and its design on the chunk last used. */
typedef struct {
  ca_ridge ridge;
  double *design;
  int start, rows, terms;
} ca_equations;

typedef struct {
  const ca_table *table;
  ca_pillow pillow;
  /* The rows in use, in random order. Choices are made on the first `pilot` of them. */
  int count, pilot, *rows;
  /* By position in `rows`. The weights sum to the effective number of rows. */
  double *response, *weights;

  ca_equations mean, spread;
  ca_inputs inputs;
  int loaded_start;
  double *weighted;
  /* Scratch: arrays as long as `rows`, and arrays of CA_STRIDE. */
  double *by_row[3], *by_chunk[6];
} ca_fitting;

ca_fitting ca_fitting_new(const ca_host *host, const ca_table *table, const ca_marginal *marginals,
                          int rows, int pillow_size, int terms, int free);
/* Call once `rows` and `count` are set; gathers the column's values and weights. */
void ca_fitting_start(ca_fitting *fitting, int column, ca_pillow pillow);
void ca_equations_start(ca_equations *equations, ca_predictor *predictor, int free);

static inline int ca_chunk_rows(int start, int end) {
  return end - start < CA_CHUNK ? end - start : CA_CHUNK;
}

/* The design on a chunk, with a column of ones after the terms and room for one more. */
double *ca_fitting_design(ca_fitting *fitting, ca_equations *equations, int start, int rows);
/* Writes `intercept` plus the predictor's value on a chunk. */
void ca_fitting_predict(ca_fitting *fitting, ca_equations *equations, int start, int rows,
                        double intercept, double *out);
/* Adds X'WX, for the first `columns` columns of the design last made, to the equations. */
void ca_fitting_add_gram(ca_fitting *fitting, ca_equations *equations, int columns,
                         const double *weights);

#endif
