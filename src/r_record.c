#include "r_record.h"

#include <string.h>

void r_require(int holds, const char *name) {
  if (!holds)
    Rf_error("`%s` does not fit the rest of the model.", name);
}

static SEXP get(r_record *record, const char *name) {
  return name ? r_field(record->list, name) : VECTOR_ELT(record->list, record->next++);
}

/* The value is stored before anything else is allocated, which protects it. */
static SEXP put(r_record *record, const char *name, SEXP value) {
  SET_VECTOR_ELT(record->list, record->next, value);
  if (name) {
    SEXP text = PROTECT(Rf_mkChar(name));
    SET_STRING_ELT(Rf_getAttrib(record->list, R_NamesSymbol), record->next, text);
    UNPROTECT(1);
  }
  record->next++;
  return value;
}

r_record r_open_fields(r_record *parent, const char *name, int fields) {
  r_record child = {parent->host, parent->is_reading, R_NilValue, 0};
  child.list =
      parent->is_reading ? get(parent, name) : put(parent, name, Rf_allocVector(VECSXP, fields));
  if (!parent->is_reading) {
    Rf_setAttrib(child.list, R_NamesSymbol, PROTECT(Rf_allocVector(STRSXP, fields)));
    UNPROTECT(1);
  }
  return child;
}

r_record r_open_items(r_record *parent, const char *name, int *count, int most) {
  SEXP list =
      parent->is_reading ? get(parent, name) : put(parent, name, Rf_allocVector(VECSXP, *count));
  r_require(TYPEOF(list) == VECSXP && Rf_xlength(list) <= most, name);
  *count = Rf_length(list);
  return (r_record){parent->host, parent->is_reading, list, 0};
}

void r_code_int(r_record *record, const char *name, int *value, int min, int max) {
  if (record->is_reading)
    *value = r_int(get(record, name), name, min, max);
  else
    put(record, name, Rf_ScalarInteger(*value));
}

void r_code_double(r_record *record, const char *name, double *value) {
  r_code_doubles(record, name, value, 1);
}

void r_code_doubles(r_record *record, const char *name, double *values, int count) {
  SEXP x =
      record->is_reading ? get(record, name) : put(record, name, Rf_allocVector(REALSXP, count));
  const double *from = record->is_reading ? r_doubles(x, name, count) : values;
  if (count > 0)
    memcpy(record->is_reading ? values : REAL(x), from, (size_t)count * sizeof *values);
}

void r_code_vector(r_record *record, const char *name, double **values, int *count, int most) {
  if (record->is_reading) {
    const R_xlen_t length = Rf_xlength(get(record, name));
    r_require(length <= most, name);
    *count = (int)length;
    *values = CA_NEW(record->host, double, length);
  }
  r_code_doubles(record, name, *values, *count);
}

void r_code_ints(r_record *record, const char *name, const int **values, int *count, int min,
                 int max) {
  if (record->is_reading) {
    *values = r_ints(get(record, name), name, ANY_LENGTH, min, max);
    *count = Rf_length(get(record, name));
    return;
  }
  int *out = INTEGER(put(record, name, Rf_allocVector(INTSXP, *count)));
  for (int k = 0; k < *count; k++)
    out[k] = (*values)[k];
}
