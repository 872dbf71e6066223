#include "routines.h"

#include "core/model/blend.h"
#include "r_table.h"

/* The weight for the synthetic columns, and the column, counted from one, that lowered it.
 * Their first `real_rows` rows are real, and are skipped. */
SEXP call_choose_lambda(SEXP table, SEXP columns, SEXP synthetic, SEXP real_rows, SEXP highest) {
  const ca_host host = r_host(1);
  const ca_table real = r_table(table);
  const int *used = r_ints(columns, "columns", ANY_LENGTH, 0, real.columns - 1);
  if (Rf_xlength(columns) > CA_MAX_BLEND_COLUMNS)
    Rf_error("`columns` must have at most %d elements.", CA_MAX_BLEND_COLUMNS);
  int size;
  const double **made = r_columns(&host, synthetic, real.columns, &size);
  const int skipped = r_int(real_rows, "real_rows", 0, size);
  for (int k = 0; k < real.columns; k++)
    made[k] += skipped;
  const ca_blend blend = ca_choose_blend(&host, &real, used, Rf_length(columns), made,
                                         size - skipped, r_double(highest, "highest", 0, 1));
  SEXP result = Rf_allocVector(REALSXP, 2);
  REAL(result)[0] = blend.lambda;
  REAL(result)[1] = blend.worst + 1;
  return result;
}
