#include "screen.h"

#include "../base/weights.h"
#include "../node/marginal.h"
#include "../numeric/kernels.h"

#include <string.h>

#define TILE_ROWS 512
#define TILE_STRIDE (TILE_ROWS + 8)
#define TILE_VARIABLES 8

ca_screen_norms ca_screen_norms_new(const ca_host *host, const ca_table *table,
                                    const ca_variable *variables) {
  ca_screen_norms norms = {CA_ZEROS(host, int, table->columns + 1), NULL};
  for (int column = 0; column < table->columns; column++)
    norms.starts[column + 1] = norms.starts[column] + ca_screen_terms(variables + column);
  norms.squares = CA_ZEROS(host, double, norms.starts[table->columns]);
  const double share = 1 / ca_sum(table->rows, table->weights);
  for (int column = 0; column < table->columns; column++) {
    const ca_variable v = variables[column];
    double *squares = norms.squares + norms.starts[column], second = 0, fourth = 0;
    for (int i = 0; i < table->rows && v.levels; i++)
      squares[(int)v.values[i]] += table->weights[i] * share;
    if (v.levels)
      continue;
    for (int i = 0; i < table->rows; i++) {
      const double z = (v.values[i] - v.centre) * v.precision, weighted = table->weights[i] * z * z;
      second += weighted;
      fourth += weighted * z * z;
    }
    squares[0] = second * share;
    squares[1] = fourth * share;
  }
  return norms;
}

ca_screen ca_screen_new(const ca_host *host, ca_screen_norms norms, int columns, int capacity) {
  return (ca_screen){norms, CA_NEW(host, double, 2 * TILE_VARIABLES * TILE_STRIDE),
                     CA_NEW(host, double, (size_t)CA_MAX_LEVELS *(capacity + 2)),
                     CA_NEW(host, double, norms.starts[columns])};
}

/* `products` are a term's with each of the basis and then the residual, `stride` apart. */
static void finish_term(const ca_screen *screen, const ca_search *search, int term,
                        const double *products, size_t stride, double before) {
  double explained = 0;
  for (size_t k = 0; k < (size_t)search->size; k++)
    explained += products[k * stride] * products[k * stride];
  screen->statistics[term] = ca_search_chi_squared(search, products[(size_t)search->size * stride],
                                                   screen->norms.squares[term], explained, before);
}

static void screen_categories(const ca_screen *screen, const ca_search *search, int variable,
                              double before) {
  const ca_variable *v = search->variables + variable;
  const size_t rows = (size_t)search->rows, levels = (size_t)v->levels;
  memset(screen->products, 0, levels * ((size_t)search->size + 1) * sizeof(double));
  for (size_t k = 0; k <= (size_t)search->size; k++)
    for (size_t i = 0; i < rows; i++)
      screen->products[k * levels + (size_t)v->values[i]] +=
          search->roots[i] * search->basis[k * rows + i];
  for (int level = 0; level < v->levels; level++)
    finish_term(screen, search, screen->norms.starts[variable] + level, screen->products + level,
                levels, before);
}

static void screen_numbers(const ca_screen *screen, const ca_search *search, const int *listed,
                           int count, double before) {
  const size_t width = 2 * (size_t)count;
  for (int start = 0; start < search->rows; start += TILE_ROWS) {
    const int rows = search->rows - start < TILE_ROWS ? search->rows - start : TILE_ROWS;
    for (size_t k = 0; k < (size_t)count; k++) {
      const ca_variable *v = search->variables + listed[k];
      double *plain = screen->tile + 2 * k * TILE_STRIDE;
      ca_times((size_t)rows, v->values + start, v->centre, v->precision, search->roots + start,
               plain);
      ca_times((size_t)rows, v->values + start, v->centre, v->precision, plain,
               plain + TILE_STRIDE);
    }
    ca_crossprod(2 * count, search->size + 1, rows, screen->tile, TILE_STRIDE,
                 search->basis + start, (size_t)search->rows, screen->products, width,
                 start ? CA_ADD : CA_OVERWRITE);
  }
  for (int k = 0; k < 2 * count; k++)
    finish_term(screen, search, screen->norms.starts[listed[k / 2]] + k % 2, screen->products + k,
                width, before);
}

void ca_screen_variables(const ca_screen *screen, const ca_search *search, const int *listed,
                         int count) {
  const size_t rows = (size_t)search->rows;
  const double before = ca_dot(rows, search->residual, search->residual);
  memcpy(search->basis + (size_t)search->size * rows, search->residual, rows * sizeof(double));
  int numbers[TILE_VARIABLES], waiting = 0;
  for (int k = 0; k < count; k++) {
    if (search->variables[listed[k]].levels)
      screen_categories(screen, search, listed[k], before);
    else
      numbers[waiting++] = listed[k];
    if (waiting == TILE_VARIABLES || (waiting && k + 1 == count)) {
      screen_numbers(screen, search, numbers, waiting, before);
      waiting = 0;
    }
  }
}
