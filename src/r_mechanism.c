#include "r_mechanism.h"

#include <float.h>

ca_flow_shape r_flow_shape(SEXP shape) {
  const int glow = r_flag(r_field(shape, "glow"), "glow");
  return (ca_flow_shape){r_int(r_field(shape, "columns"), "columns", 2, CA_MAX_FLOW_COLUMNS),
                         r_int(r_field(shape, "layers"), "layers", glow, CA_MAX_LAYERS),
                         r_int(r_field(shape, "hidden"), "hidden", 1, CA_MAX_HIDDEN),
                         (ca_map)r_int(r_field(shape, "map"), "map", 0, CA_MAP_COUNT - 1), glow};
}

ca_panel r_panel(SEXP panel) {
  return r_panel_within(panel, 2, CA_MAX_FLOW_COLUMNS);
}

ca_panel r_panel_within(SEXP panel, int fewest, int most) {
  ca_panel result;
  result.values = r_matrix(r_field(panel, "values"), "values", &result.rows, &result.columns);
  if (result.columns < fewest || result.columns > most || result.rows > MOST_ROWS)
    Rf_error("`values` must have %d to %d columns, and at most %d rows.", fewest, most, MOST_ROWS);
  result.weights = r_numbers_in(panel, "weights", result.rows);
  for (int i = 0; i < result.rows; i++)
    if (result.weights[i] <= 0)
      Rf_error("`weights` must be positive.");
  SEXP starts = r_field(panel, "starts");
  result.starts = r_ints(starts, "starts", ANY_LENGTH, 0, result.rows);
  result.domains = Rf_length(starts) - 1;
  int rising =
      result.domains > 0 && result.starts[0] == 0 && result.starts[result.domains] == result.rows;
  for (int k = 0; k < result.domains; k++)
    rising = rising && result.starts[k] < result.starts[k + 1];
  if (!rising)
    Rf_error("`starts` must rise from zero to the number of rows.");
  return result;
}

double *r_new_matrix(SEXP list, int element, int rows, int columns) {
  return REAL(SET_VECTOR_ELT(list, element, Rf_allocMatrix(REALSXP, rows, columns)));
}

double r_number_in(SEXP list, const char *name, double min) {
  return r_double(r_field(list, name), name, min, DBL_MAX);
}

const double *r_numbers_in(SEXP list, const char *name, R_xlen_t length) {
  return r_doubles(r_field(list, name), name, length);
}
