#include "fitting.h"

#include "../base/weights.h"
#include "../numeric/kernels.h"
#include "../numeric/simd.h"

static ca_equations new_equations(const ca_host *host, int terms, int free) {
  return (ca_equations){.ridge = ca_ridge_new(host, terms + free),
                        .design = CA_NEW(host, double, CA_STRIDE *(terms + 2))};
}

ca_fitting ca_fitting_new(const ca_host *host, const ca_table *table, const ca_marginal *marginals,
                          int rows, int pillow_size, int terms, int free) {
  ca_fitting fitting = {.table = table,
                        .rows = CA_NEW(host, int, rows),
                        .response = CA_NEW(host, double, rows),
                        .weights = CA_NEW(host, double, rows),
                        .mean = new_equations(host, terms, free),
                        .spread = new_equations(host, terms, 1),
                        .inputs = ca_inputs_new(host, marginals, pillow_size),
                        .weighted = CA_NEW(host, double, CA_STRIDE *(terms + 1))};
  for (size_t k = 0; k < sizeof fitting.by_row / sizeof *fitting.by_row; k++)
    fitting.by_row[k] = CA_NEW(host, double, rows + 2 * CA_MAX_LANES);
  for (size_t k = 0; k < sizeof fitting.by_chunk / sizeof *fitting.by_chunk; k++)
    fitting.by_chunk[k] = CA_NEW(host, double, CA_STRIDE);
  return fitting;
}

void ca_fitting_start(ca_fitting *fitting, int column, ca_pillow pillow) {
  const int count = fitting->count, chunks = 1 + count / (16 * CA_CHUNK);
  const double *x = ca_column(fitting->table, column);
  for (int i = 0; i < count; i++) {
    fitting->weights[i] = fitting->table->weights[fitting->rows[i]];
    fitting->response[i] = x[fitting->rows[i]];
  }
  const double scale =
      ca_kish_size(count, fitting->weights) / (ca_sum(count, fitting->weights) + 1e-300);
  for (int i = 0; i < count; i++)
    fitting->weights[i] *= scale;
  fitting->pillow = pillow;
  fitting->pilot = count < chunks * CA_CHUNK ? count : chunks * CA_CHUNK;
  fitting->loaded_start = -1;
}

void ca_equations_start(ca_equations *equations, ca_predictor *predictor, int free) {
  ca_ridge_start(&equations->ridge, predictor, free);
  equations->start = -1;
}

static void load_inputs(ca_fitting *fitting, int start, int rows) {
  if (fitting->loaded_start == start && fitting->inputs.rows == rows)
    return;
  fitting->loaded_start = start;
  fitting->inputs.pillow = fitting->pillow;
  ca_inputs_reset(&fitting->inputs, rows);
  for (int member = 0; member < fitting->pillow.size; member++) {
    const double *x = ca_column(fitting->table, fitting->pillow.members[member]);
    double *out = fitting->inputs.raw + CA_STRIDE * member;
    for (int i = 0; i < rows; i++)
      out[i] = x[fitting->rows[start + i]];
  }
}

double *ca_fitting_design(ca_fitting *fitting, ca_equations *equations, int start, int rows) {
  const ca_predictor *predictor = equations->ridge.predictor;
  if (equations->start != start || equations->rows != rows ||
      equations->terms != predictor->count) {
    load_inputs(fitting, start, rows);
    ca_design(&fitting->inputs, predictor, equations->design);
    for (int i = 0; i < rows; i++)
      equations->design[CA_STRIDE * predictor->count + i] = 1;
    equations->start = start;
    equations->rows = rows;
    equations->terms = predictor->count;
  }
  return equations->design;
}

void ca_fitting_predict(ca_fitting *fitting, ca_equations *equations, int start, int rows,
                        double intercept, double *out) {
  const ca_predictor *predictor = equations->ridge.predictor;
  const double *design = ca_fitting_design(fitting, equations, start, rows);
  for (int i = 0; i < rows; i++)
    out[i] = intercept;
  ca_multiply(rows, 1, predictor->count, design, CA_STRIDE, predictor->coefficients,
              (size_t)predictor->count, out, CA_STRIDE, CA_ADD);
}

#include "fitting_simd.h"
#define CA_SIMD_FILE "../node/fitting_simd.h"
#include "../numeric/simd_wide.h"

void ca_fitting_add_gram(ca_fitting *fitting, ca_equations *equations, int columns,
                         const double *weights) {
  const int rows = equations->rows;
  for (size_t k = 0; k < (size_t)columns; k++)
    CA_DISPATCH(weigh)
  (rows, weights, equations->design + CA_STRIDE * k, fitting->weighted + CA_STRIDE * k);
  /* The solver reads only the upper triangle, so it is filled a strip at a time. */
  const size_t size = (size_t)equations->ridge.size;
  for (int first = 0; first < columns; first += CA_MAX_LANES) {
    const int strip = columns - first < CA_MAX_LANES ? columns - first : CA_MAX_LANES;
    ca_crossprod(strip, columns - first, rows, fitting->weighted + CA_STRIDE * first, CA_STRIDE,
                 equations->design + CA_STRIDE * first, CA_STRIDE,
                 equations->ridge.gram + first * (size + 1), size, CA_ADD);
  }
}
