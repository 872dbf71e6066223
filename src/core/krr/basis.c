#include "basis.h"

#include "../base/sort.h"
#include "../numeric/kernels.h"

#include <math.h>

static int piece_width(const ca_basis *basis, int piece) {
  if (piece == 0)
    return 1;
  return piece <= basis->curve_count ? basis->curves[piece - 1].values.columns
                                     : basis->bumps.mixing.columns;
}

static double group_width(const ca_basis *basis, int group) {
  const int *pieces = basis->groups + 3 * (size_t)group;
  return (double)piece_width(basis, pieces[0]) * piece_width(basis, pieces[1]) *
         piece_width(basis, pieces[2]);
}

double ca_count_terms(const ca_basis *basis) {
  double terms = 0;
  for (int group = 0; group < basis->group_count; group++)
    terms += group_width(basis, group);
  return terms;
}

static double *new_columns(const ca_host *host, int columns) {
  return CA_NEW(host, double, (size_t)columns *CA_BASIS_BLOCK);
}

static void need_piece(ca_design *d, int piece) {
  if (!d->pieces[piece])
    d->pieces[piece] = new_columns(d->host, piece_width(&d->basis, piece));
}

ca_design ca_design_new(const ca_host *host, const ca_basis *basis) {
  ca_design d = {.host = host,
                 .basis = *basis,
                 .starts = CA_ZEROS(host, int, basis->group_count + 1),
                 .pieces = CA_ZEROS(host, double *, basis->curve_count + 2),
                 .places = new_columns(host, basis->bumps.centres.columns),
                 .kernels = new_columns(host, basis->bumps.centres.rows)};
  for (int group = 0; group < basis->group_count; group++)
    d.starts[group + 1] = d.starts[group] + (int)group_width(basis, group);
  d.terms = d.starts[basis->group_count];
  d.block = new_columns(host, d.terms);
  for (int k = 0; k < 3 * basis->group_count; k++)
    need_piece(&d, basis->groups[k]);
  for (int k = 0; k < basis->bumps.centres.columns; k++)
    need_piece(&d, basis->bumps.inputs[k]);
  need_piece(&d, 0);
  for (int i = 0; i < CA_BASIS_BLOCK; i++)
    d.pieces[0][i] = 1;
  return d;
}

static void fill_curves(const ca_curves *curves, int count, const double *x, double *out) {
  const int knots = curves->values.rows;
  int below[CA_BASIS_BLOCK];
  double past[CA_BASIS_BLOCK];
  for (int i = 0; i < count; i++) {
    const int k = below[i] = ca_count_below(curves->knots + 1, knots - 2, x[i]);
    const double part = (x[i] - curves->knots[k]) / (curves->knots[k + 1] - curves->knots[k]);
    past[i] = knots == 2 ? part : part < 0 ? 0 : part > 1 ? 1 : part;
  }
  const double *values = curves->values.values;
  for (int j = 0; j < curves->values.columns; j++, values += knots, out += count)
    for (int i = 0; i < count; i++)
      out[i] = values[below[i]] + past[i] * (values[below[i] + 1] - values[below[i]]);
}

static void fill_bumps(const ca_design *d, int count, double *out) {
  const ca_bumps *bumps = &d->basis.bumps;
  const size_t rows = (size_t)count;
  for (int k = 0; k < bumps->centres.columns; k++)
    ca_rescale(rows, bumps->scales[k], 0, d->pieces[bumps->inputs[k]], d->places + k * rows);
  ca_gaussian_kernel((ca_points){d->places, count, bumps->centres.columns}, bumps->centres,
                     d->kernels);
  ca_multiply(count, bumps->mixing.columns, bumps->mixing.rows, d->kernels, rows,
              bumps->mixing.values, (size_t)bumps->mixing.rows, out, rows, CA_OVERWRITE);
}

static void fill_group(const ca_design *d, int group, size_t rows) {
  const int *pieces = d->basis.groups + 3 * (size_t)group;
  double *out = d->block + (size_t)d->starts[group] * rows, pair[CA_BASIS_BLOCK];
  for (int c = 0; c < piece_width(&d->basis, pieces[2]); c++)
    for (int b = 0; b < piece_width(&d->basis, pieces[1]); b++) {
      ca_product(rows, d->pieces[pieces[1]] + b * rows, d->pieces[pieces[2]] + c * rows, pair);
      for (int a = 0; a < piece_width(&d->basis, pieces[0]); a++, out += rows)
        ca_product(rows, d->pieces[pieces[0]] + a * rows, pair, out);
    }
}

int ca_design_block(const ca_design *d, ca_points x, int first) {
  const int count = x.rows - first < CA_BASIS_BLOCK ? x.rows - first : CA_BASIS_BLOCK;
  const int last = d->basis.curve_count + 1;
  d->host->poll();
  for (int piece = 1; piece < last; piece++) {
    const ca_curves *curves = d->basis.curves + piece - 1;
    if (d->pieces[piece])
      fill_curves(curves, count, x.values + (size_t)curves->column * (size_t)x.rows + first,
                  d->pieces[piece]);
  }
  if (d->pieces[last] && d->basis.bumps.mixing.columns)
    fill_bumps(d, count, d->pieces[last]);
  for (int group = 0; group < d->basis.group_count; group++)
    fill_group(d, group, (size_t)count);
  return count;
}

void ca_design_times(const ca_design *d, ca_points x, ca_points coefficients, double *out) {
  for (int first = 0, count; first < x.rows; first += count) {
    count = ca_design_block(d, x, first);
    ca_multiply(count, coefficients.columns, d->terms, d->block, (size_t)count, coefficients.values,
                (size_t)d->terms, out + first, (size_t)x.rows, CA_OVERWRITE);
  }
}

void ca_design_sums(const ca_design *d, ca_points x, ca_points weights, const int *sets,
                    double *sums) {
  const size_t terms = (size_t)d->terms;
  for (int first = 0, count; first < x.rows; first += count) {
    count = ca_design_block(d, x, first);
    /* Neighbours in one set are summed together. */
    for (int i = first, end = first; i < first + count; i = end) {
      while (end < first + count && sets[end] == sets[i])
        end++;
      ca_crossprod(d->terms, weights.columns, end - i, d->block + (i - first), (size_t)count,
                   weights.values + i, (size_t)x.rows,
                   sums + (size_t)sets[i] * (size_t)weights.columns * terms, terms, CA_ADD);
    }
  }
}
