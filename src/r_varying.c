/* The routines of regressions that vary between domains. */
#include "routines.h"

#include "core/domains/varying.h"
#include "r_mechanism.h"

#include <float.h>

enum { MOST_TERMS = 2000 };

static ca_errors read_errors(SEXP errors) {
  return (ca_errors){r_double(r_field(errors, "persistence"), "persistence", 0, 1),
                     r_double(r_field(errors, "lasting"), "lasting", 0, DBL_MAX),
                     r_double(r_field(errors, "noise"), "noise", DBL_MIN, DBL_MAX)};
}

static void check_rising(const double *times, int first, int end) {
  for (int i = first + 1; i < end; i++)
    if (times[i] < times[i - 1])
      Rf_error("`times` must not fall within a domain.");
}

static double *new_matrix(SEXP list, int element, int rows, int columns) {
  return REAL(SET_VECTOR_ELT(list, element, Rf_allocMatrix(REALSXP, rows, columns)));
}

/* `panel` also has `times` and `terms`. Returns the fields of ca_varying_sums, each but the first
 * with a column for each domain. */
SEXP call_sum_domains(SEXP panel, SEXP errors, SEXP precision, SEXP scales) {
  ca_varying model = {.panel = r_panel_within(panel, 1, MOST_TERMS), .errors = read_errors(errors)};
  const int domains = model.panel.domains, columns = model.panel.columns;
  int rows = 0;
  model.terms = r_matrix(r_field(panel, "terms"), "terms", &rows, &model.varying);
  const int q = model.varying;
  if (rows != model.panel.rows || q < 1 || q > MOST_TERMS)
    Rf_error("`terms` must have the panel's rows, and 1 to %d columns.", MOST_TERMS);
  model.times = r_doubles(r_field(panel, "times"), "times", rows);
  model.precision = r_doubles(precision, "precision", (R_xlen_t)q * q);
  model.scales = r_doubles(scales, "scales", domains);
  for (int k = 0; k < domains; k++) {
    check_rising(model.times, model.panel.starts[k], model.panel.starts[k + 1]);
    if (model.scales[k] <= 0)
      Rf_error("`scales` must be positive.");
  }
  const char *names[] = {"products", "squares", "log_dets", "means", "covariances", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  const ca_varying_sums sums = {
      new_matrix(result, 0, columns, columns), new_matrix(result, 1, 1, domains),
      new_matrix(result, 2, 1, domains), new_matrix(result, 3, q, domains),
      new_matrix(result, 4, q * q, domains)};
  const ca_host host = r_host(1);
  ca_sum_domains(&host, &model, &sums);
  UNPROTECT(1);
  return result;
}

/* A list of the lasting part's `means`, a matrix like `values`, and its `variances`. */
SEXP call_smooth_errors(SEXP values, SEXP times, SEXP weights, SEXP errors) {
  int rows = 0, columns = 0;
  const double *given = r_matrix(values, "values", &rows, &columns);
  const double *moments = r_doubles(times, "times", rows);
  const double *shares = r_doubles(weights, "weights", rows);
  const ca_errors law = read_errors(errors);
  if (rows < 1)
    Rf_error("`values` must have a row.");
  check_rising(moments, 0, rows);
  for (int i = 0; i < rows; i++)
    if (shares[i] < 0)
      Rf_error("`weights` must not be negative.");
  const char *names[] = {"means", "variances", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *means = new_matrix(result, 0, rows, columns);
  for (size_t e = 0; e < (size_t)rows * columns; e++)
    means[e] = given[e];
  const ca_host host = r_host(1);
  ca_smooth_errors(&host, law, rows, columns, moments, shares, means,
                   new_matrix(result, 1, rows, 1));
  UNPROTECT(1);
  return result;
}
