/* What ties columns together: exact functions of others, and constraints. */
#include "routines.h"

#include "core/node/marginal.h"
#include "r_table.h"

#include <string.h>

static SEXP copy_ints(const int *values, int count) {
  SEXP copy = Rf_allocVector(INTSXP, count);
  memcpy(INTEGER(copy), values, (size_t)count * sizeof *values);
  return copy;
}

static SEXP rule_to_list(const ca_rule *rule) {
  const char *names[] = {"column", "form", "sources", "numbers", ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(list, 0, Rf_ScalarInteger(rule->column));
  SET_VECTOR_ELT(list, 1, Rf_ScalarInteger((int)rule->form));
  SET_VECTOR_ELT(list, 2, copy_ints(rule->sources, rule->source_count));
  SET_VECTOR_ELT(list, 3, r_copy_doubles(rule->numbers, (size_t)rule->number_count));
  UNPROTECT(1);
  return list;
}

SEXP call_find_rules(SEXP values, SEXP order, SEXP coded) {
  const ca_host host = r_host(1);
  ca_table table = {0};
  table.values = r_matrix(values, "values", &table.rows, &table.columns);
  const int d = table.columns;
  ca_rule *rules = CA_NEW(&host, ca_rule, d);
  const int count = ca_find_rules(&host, &table, r_ints(order, "order", d, 0, d - 1),
                                  r_ints(coded, "coded", d, 0, 1), rules);
  SEXP list = PROTECT(Rf_allocVector(VECSXP, count));
  for (int k = 0; k < count; k++)
    SET_VECTOR_ELT(list, k, rule_to_list(rules + k));
  UNPROTECT(1);
  return list;
}

/* The values that a rule gives for a list of columns. */
SEXP call_apply_rule(SEXP rule, SEXP columns) {
  const ca_host host = r_host(1);
  int rows;
  const double *const *arrays = r_columns(&host, columns, Rf_length(columns), &rows);
  const ca_rule read = r_rule(rule, Rf_length(columns));
  SEXP values = Rf_allocVector(REALSXP, rows);
  double *out = REAL(values);
  for (int i = 0; i < rows; i++)
    out[i] = ca_rule_value(&read, arrays, (size_t)i);
  return values;
}

SEXP call_find_constraints(SEXP values, SEXP levels) {
  const ca_host host = r_host(1);
  ca_table table = {0};
  table.values = r_matrix(values, "values", &table.rows, &table.columns);
  const int *codes = r_ints(levels, "levels", table.columns, -1, CA_MAX_LEVELS);
  for (int column = 0; column < table.columns; column++)
    if (codes[column] > 0)
      r_check_codes(&table, column, codes[column]);
  ca_constraint *found = CA_NEW(&host, ca_constraint, CA_MAX_CONSTRAINTS);
  const int count = ca_find_constraints(&host, &table, codes, found);
  const char *names[] = {"demand", "columns", "numbers", ""};
  SEXP list = PROTECT(Rf_allocVector(VECSXP, count));
  for (int k = 0; k < count; k++) {
    SEXP item = SET_VECTOR_ELT(list, k, Rf_mkNamed(VECSXP, names));
    SET_VECTOR_ELT(item, 0, Rf_ScalarInteger((int)found[k].demand));
    SET_VECTOR_ELT(item, 1, copy_ints(found[k].columns, found[k].size));
    SET_VECTOR_ELT(item, 2, r_copy_doubles(found[k].numbers, (size_t)found[k].number_count));
  }
  UNPROTECT(1);
  return list;
}

/* Whether each row of a list of columns breaks the constraint. */
SEXP call_breaks_constraint(SEXP constraint, SEXP columns) {
  const ca_host host = r_host(1);
  const int d = Rf_length(columns);
  int rows;
  const double *const *arrays = r_columns(&host, columns, d, &rows);
  const ca_constraint read = r_constraint(constraint, d);
  char *is_broken = CA_ZEROS(&host, char, rows);
  const char *is_drawn = memset(CA_NEW(&host, char, d), 1, (size_t)d);
  for (int k = 1; k < read.size; k++)
    ca_flag_broken(&read, read.columns[k], is_drawn, rows, arrays, is_broken);
  SEXP result = Rf_allocVector(LGLSXP, rows);
  for (int i = 0; i < rows; i++)
    LOGICAL(result)[i] = is_broken[i] != 0;
  return result;
}
