/* Columns that are exact functions of others. */
#include "routines.h"

#include "r_table.h"

#include <string.h>

static SEXP rule_to_list(const ca_rule *rule) {
  const char *names[] = {"column", "form", "sources", "numbers", ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(list, 0, Rf_ScalarInteger(rule->column));
  SET_VECTOR_ELT(list, 1, Rf_ScalarInteger((int)rule->form));
  SEXP sources = SET_VECTOR_ELT(list, 2, Rf_allocVector(INTSXP, rule->source_count));
  SEXP numbers = SET_VECTOR_ELT(list, 3, Rf_allocVector(REALSXP, rule->number_count));
  memcpy(INTEGER(sources), rule->sources, (size_t)rule->source_count * sizeof(int));
  memcpy(REAL(numbers), rule->numbers, (size_t)rule->number_count * sizeof(double));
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
