#include "r_table.h"

#include "core/node/marginal.h"

#include <math.h>
#include <string.h>

ca_table r_table(SEXP table) {
  ca_table read;
  read.values = r_matrix_with_na(r_field(table, "values"), "values", &read.rows, &read.columns);
  if (read.rows < 1 || read.columns < 1 || read.columns > CA_MAX_COLUMNS)
    Rf_error("`values` must have rows, and from 1 to %d columns.", CA_MAX_COLUMNS);
  read.weights = r_doubles(r_field(table, "weights"), "weights", read.rows);
  for (int i = 0; i < read.rows; i++)
    if (read.weights[i] <= 0)
      Rf_error("`weights` must be positive.");
  return read;
}

ca_factorisation r_factorisation(const ca_host *host, SEXP table, SEXP plan) {
  const ca_table read = r_table(table);
  const int d = read.columns;
  const int *order = r_ints(r_field(plan, "order"), "order", d, 0, d - 1);
  SEXP members = r_field(plan, "pillows");
  if (TYPEOF(members) != VECSXP || Rf_xlength(members) != d)
    Rf_error("`pillows` must be a list with one element for each column.");

  ca_pillow *pillows = CA_NEW(host, ca_pillow, d);
  char *placed = CA_ZEROS(host, char, d);
  for (int position = 0; position < d; position++) {
    SEXP element = VECTOR_ELT(members, position);
    const int *earlier = r_ints(element, "pillows", ANY_LENGTH, 0, d - 1);
    if (placed[order[position]] || Rf_xlength(element) > position)
      Rf_error("`order` must hold each column once, after its pillow.");
    const ca_pillow pillow = {Rf_length(element), earlier};
    for (int k = 0; k < pillow.size; k++)
      if (!placed[earlier[k]])
        Rf_error("`order` must put each column after its pillow.");
    pillows[order[position]] = pillow;
    placed[order[position]] = 1;
  }
  return (ca_factorisation){read, order, pillows};
}

const int *r_groups(SEXP table, const char *name, int rows) {
  SEXP groups = r_field(table, name);
  return groups == R_NilValue ? NULL : r_ints(groups, name, rows, 1, rows);
}

ca_rule r_rule(SEXP rule, int columns) {
  SEXP sources = r_field(rule, "sources"), numbers = r_field(rule, "numbers");
  ca_rule read;
  read.column = r_int(r_field(rule, "column"), "column", 0, columns - 1);
  read.form = (ca_form)r_int(r_field(rule, "form"), "form", 0, CA_FORM_COUNT - 1);
  read.sources = r_ints(sources, "sources", ANY_LENGTH, 0, columns - 1);
  read.numbers = r_doubles(numbers, "numbers", ANY_LENGTH);
  read.source_count = Rf_length(sources);
  read.number_count = Rf_length(numbers);
  if (!ca_rule_is_whole(&read))
    Rf_error("A rule has the wrong number of sources or numbers for its form.");
  return read;
}

ca_constraint r_constraint(SEXP constraint, int columns) {
  SEXP members = r_field(constraint, "columns"), numbers = r_field(constraint, "numbers");
  const ca_constraint read = {
      (ca_demand)r_int(r_field(constraint, "demand"), "demand", 0, CA_DEMAND_COUNT - 1),
      Rf_length(members), Rf_length(numbers),
      r_ints(members, "columns", ANY_LENGTH, 0, columns - 1),
      r_doubles(numbers, "numbers", ANY_LENGTH)};
  if (!ca_constraint_is_whole(&read))
    Rf_error("A constraint has the wrong number of columns or numbers for its demand.");
  return read;
}

void r_check_codes(const ca_table *table, int column, int levels) {
  const double *x = ca_column(table, column);
  for (int i = 0; i < table->rows; i++)
    if (!isnan(x[i]) && !(x[i] >= 0 && x[i] < levels && x[i] == (int)x[i]))
      Rf_error("A discrete column must hold codes from 0 to %d.", levels - 1);
}

const double **r_columns(const ca_host *host, SEXP list, int columns, int *rows) {
  if (TYPEOF(list) != VECSXP || columns < 1 || Rf_xlength(list) != columns)
    Rf_error("Expected a list with one element for each column.");
  const double **arrays = CA_NEW(host, const double *, columns);
  *rows = Rf_length(VECTOR_ELT(list, 0));
  for (int column = 0; column < columns; column++) {
    SEXP values = VECTOR_ELT(list, column);
    if (TYPEOF(values) != REALSXP || Rf_xlength(values) != *rows)
      Rf_error("Expected double vectors of one length.");
    arrays[column] = REAL_RO(values);
  }
  return arrays;
}

SEXP r_new_columns(SEXP real, int columns, R_xlen_t rows, double **arrays) {
  int first = 0, width = columns;
  const double *values = real == R_NilValue ? NULL : r_matrix(real, "real", &first, &width);
  if (width != columns)
    Rf_error("`real` must have %d columns.", columns);
  SEXP list = PROTECT(Rf_allocVector(VECSXP, columns));
  for (int column = 0; column < columns; column++) {
    double *out = REAL(SET_VECTOR_ELT(list, column, Rf_allocVector(REALSXP, first + rows)));
    if (first > 0)
      memcpy(out, values + (size_t)column * (size_t)first, (size_t)first * sizeof *out);
    arrays[column] = out + first;
  }
  UNPROTECT(1);
  return list;
}
