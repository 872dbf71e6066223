#include "screen.h"

#include "../node/marginal.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

/* Products are taken in tiles that stay in the cache. */
#define TILE_ROWS 1024
#define TILE_TERMS CA_MAX_LEVELS
/* The basis is taken to leave at least this share of a term's square. */
#define LEAST_LEFT 1e-9

static void place_terms(ca_screen_terms *terms, const ca_factorisation *problem,
                        const ca_variable *variables) {
  const int d = problem->table.columns;
  for (int position = 0; position < d; position++) {
    terms->starts[problem->order[position]] = terms->earlier[position] = terms->count;
    terms->count += variables[problem->order[position]].levels ? 0 : 2;
  }
  terms->earlier[d] = terms->count;
  for (int column = 0; column < d; column++)
    if (variables[column].levels) {
      terms->starts[column] = terms->count;
      terms->count += variables[column].levels;
    }
}

ca_screen_terms ca_screen_terms_new(const ca_host *host, const ca_factorisation *problem,
                                    const ca_variable *variables) {
  const int d = problem->table.columns, rows = problem->table.rows;
  const double *roots = ca_root_shares(host, &problem->table);
  ca_screen_terms terms = {.starts = CA_NEW(host, int, d), .earlier = CA_NEW(host, int, d + 1)};
  place_terms(&terms, problem, variables);
  terms.numbers = CA_NEW(host, double, (size_t)terms.earlier[d] * (size_t)rows);
  terms.squares = CA_ZEROS(host, double, terms.count);
  for (int column = 0; column < d; column++) {
    const ca_variable v = variables[column];
    double *squares = terms.squares + terms.starts[column];
    for (int i = 0; i < rows && v.levels; i++)
      squares[(int)v.values[i]] += roots[i] * roots[i];
    for (int k = 0; k < 2 && !v.levels; k++) {
      double *x = terms.numbers + (size_t)(terms.starts[column] + k) * (size_t)rows;
      const ca_feature power = {{k ? CA_PIECE_SQUARE : CA_PIECE_PLAIN, column, 0},
                                {CA_PIECE_ONE, 0, 0}};
      ca_feature_values(variables, power, rows, x);
      ca_standardise(rows, roots, x);
      squares[k] = 1;
    }
    host->poll();
  }
  return terms;
}

ca_screen ca_screen_new(const ca_host *host, ca_screen_terms terms, int capacity) {
  return (ca_screen){terms, CA_NEW(host, double, (size_t)TILE_TERMS *(capacity + 2)),
                     CA_NEW(host, double, terms.count)};
}

/* From `count` terms' products with `width` columns of the basis, and then with the residual. With
 * r the partial correlation, the likelihood ratio's -log(1 - r^2) is at most r^2 / (1 - r^2). */
static void bound_terms(const ca_screen *screen, const ca_search *search, int first, int count,
                        int width) {
  const double *fits = screen->products + (ptrdiff_t)width * count;
  const double freedom = fmax(ca_search_freedom(search), 0);
  for (int term = 0; term < count; term++) {
    const double square = screen->terms.squares[first + term], fit = fits[term] * fits[term];
    double left = square - fit;
    for (int k = 0; k < width; k++)
      left -= screen->products[k * count + term] * screen->products[k * count + term];
    const double least = LEAST_LEFT * square + 1e-300;
    screen->statistics[first + term] = freedom * fit / (left > least ? left : least);
  }
}

static void screen_categories(const ca_screen *screen, const ca_search *search, int variable) {
  const ca_variable *v = search->variables + variable;
  const size_t rows = (size_t)search->rows, levels = (size_t)v->levels;
  memset(screen->products, 0, levels * ((size_t)search->size + 1) * sizeof(double));
  for (size_t k = 0; k <= (size_t)search->size; k++)
    for (size_t i = 0; i < rows; i++)
      screen->products[k * levels + (size_t)v->values[i]] +=
          search->roots[i] * search->basis[k * rows + i];
  bound_terms(screen, search, screen->terms.starts[variable], v->levels, search->size);
}

/* These terms are centred, so the basis's intercept is passed over. */
static void screen_numbers(const ca_screen *screen, const ca_search *search, int first, int count) {
  const size_t ld = (size_t)search->rows;
  for (int start = 0; start < search->rows; start += TILE_ROWS)
    ca_crossprod(count, search->size,
                 search->rows - start < TILE_ROWS ? search->rows - start : TILE_ROWS,
                 screen->terms.numbers + first * ld + start, ld, search->basis + ld + start, ld,
                 screen->products, (size_t)count, start ? CA_ADD : CA_OVERWRITE);
  bound_terms(screen, search, first, count, search->size - 1);
}

void ca_screen_variables(const ca_screen *screen, const ca_search *search, int position,
                         const int *listed, int count) {
  const size_t rows = (size_t)search->rows;
  const double square = ca_dot(rows, search->residual, search->residual);
  ca_rescale(rows, square > 0 ? 1 / sqrt(square) : 0, 0, search->residual,
             search->basis + (size_t)search->size * rows);
  const int numbers = screen->terms.earlier[position];
  for (int first = 0; first < numbers; first += TILE_TERMS)
    screen_numbers(screen, search, first,
                   numbers - first < TILE_TERMS ? numbers - first : TILE_TERMS);
  for (int k = 0; k < count; k++)
    if (search->variables[listed[k]].levels)
      screen_categories(screen, search, listed[k]);
}
