/* Passes over one whole column, of values or of weights. */
#include "routines.h"

#include "core/base/weights.h"

#include <limits.h>
#include <math.h>

/* The range, whether all values are whole, and the number of distinct ones up to three. */
SEXP call_profile_column(SEXP column) {
  if (TYPEOF(column) != REALSXP)
    Rf_error("`column` must have type double.");
  const double *x = REAL_RO(column);
  const R_xlen_t n = Rf_xlength(column);
  double min = INFINITY, max = -INFINITY;
  for (R_xlen_t i = 0; i < n; i++) {
    min = x[i] < min ? x[i] : min;
    max = x[i] > max ? x[i] : max;
  }
  int whole = 1, distinct = min < max ? 2 : 1;
  for (R_xlen_t i = 0; i < n && whole; i++)
    whole = !(fabs(x[i]) < 0x1p53) || x[i] == (double)(int64_t)x[i];
  for (R_xlen_t i = 0; i < n && distinct == 2; i++)
    distinct += x[i] > min && x[i] < max;

  const char *names[] = {"min", "max", "whole", "distinct", ""};
  SEXP profile = Rf_mkNamed(REALSXP, names);
  double *out = REAL(profile);
  out[0] = min;
  out[1] = max;
  out[2] = whole;
  out[3] = distinct;
  return profile;
}

SEXP call_kish_size(SEXP weights) {
  return Rf_ScalarReal(ca_kish_size(Rf_length(weights), r_doubles(weights, "weights", ANY_LENGTH)));
}

/* Rows, counted from one and in rising order, each about as often as its weight is due. */
SEXP call_resample(SEXP weights, SEXP size) {
  const double *shares = r_doubles(weights, "weights", ANY_LENGTH);
  if (Rf_length(weights) < 1)
    Rf_error("`weights` must not be empty.");
  const int count = r_int(size, "size", 0, INT_MAX);
  ca_rng rng = ca_rng_stream(r_seed(), 0);
  SEXP rows = Rf_allocVector(INTSXP, count);
  ca_resample(&rng, Rf_length(weights), shares, count, INTEGER(rows));
  for (int i = 0; i < count; i++)
    INTEGER(rows)[i]++;
  return rows;
}
