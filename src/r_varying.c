/* The routines of regressions that vary between domains. */
#include "routines.h"

#include "core/domains/curve.h"
#include "core/domains/estimate.h"
#include "core/domains/mixture.h"
#include "r_mechanism.h"
#include "r_nodes.h"
#include "r_record.h"
#include "r_table.h"

#include <float.h>
#include <string.h>

enum { MOST_TERMS = 2000 };

static ca_errors read_errors(SEXP errors) {
  return (ca_errors){r_double(r_field(errors, "persistence"), "persistence", 0, 1),
                     r_double(r_field(errors, "lasting"), "lasting", 0, DBL_MAX),
                     r_double(r_field(errors, "momentum"), "momentum", 0, 0.999),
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

static void set_matrix(SEXP list, int element, int rows, int columns, const double *values) {
  memcpy(new_matrix(list, element, rows, columns), values, (size_t)rows * columns * sizeof *values);
}

static const double *read_times(SEXP list, const ca_panel *panel) {
  const double *times = r_doubles(r_field(list, "times"), "times", panel->rows);
  for (int k = 0; k < panel->domains; k++)
    check_rising(times, panel->starts[k], panel->starts[k + 1]);
  return times;
}

static const double *read_scales(SEXP scales, int domains) {
  const double *values = r_doubles(scales, "scales", domains);
  for (int k = 0; k < domains; k++)
    if (values[k] <= 0)
      Rf_error("`scales` must be positive.");
  return values;
}

static ca_link read_link(SEXP link) {
  return (ca_link)r_int(link, "link", CA_LINK_IDENTITY, CA_LINK_LOG);
}

/* From a panel that also has `times`, `varying`, `knots`, `link`, `has_curve` and `has_lag`. */
static ca_panel_regression read_regression(SEXP list) {
  ca_panel_regression r = {.panel = r_panel_within(list, 2, MOST_TERMS)};
  SEXP knots = r_field(list, "knots");
  r.times = read_times(list, &r.panel);
  r.varying = r_int(r_field(list, "varying"), "varying", 1, r.panel.columns - 1);
  r.knots = r_doubles(knots, "knots", ANY_LENGTH);
  r_require(Rf_xlength(knots) <= MOST_TERMS, "knots");
  r.knot_count = Rf_length(knots);
  for (int k = 1; k < r.knot_count; k++)
    r_require(r.knots[k] > r.knots[k - 1], "knots");
  r.link = read_link(r_field(list, "link"));
  r.has_curve = r_flag(r_field(list, "has_curve"), "has_curve") && r.panel.columns > 2;
  r.has_lag = r_flag(r_field(list, "has_lag"), "has_lag");
  return r;
}

/* `panel` is of one domain and column, and also has `times` and `terms`. `log_chances` is a matrix.
 * Returns the `mean`, `covariance` and `scale` of ca_mix_priors(). */
SEXP call_mix_priors(SEXP panel, SEXP errors, SEXP spreads, SEXP scales, SEXP log_chances) {
  ca_varying model = {.panel = r_panel_within(panel, 1, 1), .errors = read_errors(errors)};
  int rows = 0;
  model.terms = r_matrix(r_field(panel, "terms"), "terms", &rows, &model.varying);
  const int q = model.varying;
  r_require(rows == model.panel.rows && model.panel.domains == 1 && q > 0 && q <= MOST_TERMS,
            "terms");
  model.times = read_times(panel, &model.panel);
  ca_mixture mixture;
  mixture.log_chances = r_matrix(log_chances, "log_chances", &mixture.scale_count, &mixture.kinds);
  r_require(mixture.kinds > 0 && mixture.scale_count > 0, "log_chances");
  mixture.spreads = r_doubles(spreads, "spreads", (R_xlen_t)q * q * mixture.kinds);
  mixture.scales = read_scales(scales, mixture.scale_count);
  const char *names[] = {"mean", "covariance", "scale", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *mean = REAL(SET_VECTOR_ELT(result, 0, Rf_allocVector(REALSXP, q)));
  const ca_host host = r_host(1);
  const double scale = ca_mix_priors(&host, model, &mixture, mean, new_matrix(result, 1, q, q));
  SET_VECTOR_ELT(result, 2, Rf_ScalarReal(scale));
  UNPROTECT(1);
  return result;
}

/* The fields of ca_estimate in two lists, its matrices and the rest. Its `errors` are the `law`,
 * with their `correlation` over one period, and its `departure_errors` the `errors`. */
SEXP call_estimate_regression(SEXP regression) {
  const ca_host host = r_host(1);
  const ca_panel_regression r = read_regression(regression);
  ca_estimate fit = ca_estimate_regression(&host, &r);
  const int p = ca_shared_count(&r), q = r.varying, domains = r.panel.domains;
  const char *names[] = {"uncertainty", "spread", "precision", "departures", "errors", ""};
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 2));
  SEXP matrices = SET_VECTOR_ELT(result, 0, Rf_mkNamed(VECSXP, names));
  set_matrix(matrices, 0, p, p, fit.uncertainty);
  set_matrix(matrices, 1, q, q, fit.spread);
  set_matrix(matrices, 2, q, q, fit.precision);
  set_matrix(matrices, 3, q, domains, fit.departures);
  set_matrix(matrices, 4, q, domains, fit.departure_errors);
  r_record rest = r_open_fields(&(r_record){&host, 0, result, 1}, NULL, 10);
  r_code_doubles(&rest, "shared", fit.shared, p);
  r_code_doubles(&rest, "sizes", fit.sizes, q);
  r_code_doubles(&rest, "scales", fit.scales, domains);
  r_code_doubles(&rest, "eta", fit.eta, r.link == CA_LINK_IDENTITY ? 0 : r.panel.rows);
  r_code_double(&rest, "variance", &fit.variance);
  r_code_double(&rest, "freedom", &fit.freedom);
  r_code_double(&rest, "row_variance", &fit.row_variance);
  r_code_double(&rest, "step_variance", &fit.step_variance);
  r_code_int(&rest, "rounds", &fit.rounds, 0, 0);
  r_record law = r_open_fields(&rest, "law", 5);
  double correlation = ca_lasting_correlation(fit.errors, 1);
  r_code_double(&law, "correlation", &correlation);
  r_code_double(&law, "momentum", &fit.errors.momentum);
  r_code_double(&law, "persistence", &fit.errors.persistence);
  r_code_double(&law, "lasting", &fit.errors.lasting);
  r_code_double(&law, "noise", &fit.errors.noise);
  UNPROTECT(1);
  return result;
}

/* A list of the working `response` and `weights`. */
SEXP call_working_rows(SEXP link, SEXP y, SEXP eta, SEXP weights) {
  const double *values = r_doubles(y, "y", ANY_LENGTH);
  const int rows = Rf_length(y);
  const char *names[] = {"response", "weights", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *response = REAL(SET_VECTOR_ELT(result, 0, Rf_allocVector(REALSXP, rows)));
  SEXP working = r_copy_doubles(r_doubles(weights, "weights", rows), (size_t)rows);
  SET_VECTOR_ELT(result, 1, working);
  ca_working_rows(read_link(link), rows, values, r_doubles(eta, "eta", rows), response,
                  REAL(working));
  UNPROTECT(1);
  return result;
}

/* `fit` is the regression's estimate, `values` has its pillow's columns and then its response, and
 * `given` their kinds. Returns the fields of ca_curve, with the model as `nodes`. */
SEXP call_fit_curve(SEXP regression, SEXP fit, SEXP values, SEXP given) {
  const ca_host host = r_host(1);
  const ca_panel_regression r = read_regression(regression);
  const int rows = r.panel.rows;
  ca_table table = {.weights = r.panel.weights};
  table.values = r_matrix(values, "values", &table.rows, &table.columns);
  r_require(table.rows == rows && table.columns > 1 && table.columns <= CA_MAX_COLUMNS, "values");
  const ca_given *kinds = r_read_given(&host, given, table.columns);
  for (int column = 0; column < table.columns; column++)
    if (kinds[column] >= CA_GIVEN_ORDERED)
      r_check_codes(&table, column, CA_MAX_LEVELS);
  const ca_linear_fit linear = {
      read_errors(r_field(fit, "law")),
      r_doubles(r_field(fit, "precision"), "precision", (R_xlen_t)r.varying * r.varying),
      read_scales(r_field(fit, "scales"), r.panel.domains),
      r_doubles(r_field(fit, "eta"), "eta", r.link == CA_LINK_IDENTITY ? 0 : rows),
      r_double(r_field(fit, "variance"), "variance", DBL_MIN, DBL_MAX),
      r_double(r_field(fit, "step_variance"), "step_variance", DBL_MIN, DBL_MAX)};
  ca_curve curve = ca_fit_curve(&host, &r, &linear, &table, kinds);
  const char *names[] = {"nodes", "weight", "share", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  ca_model model = {.columns = curve.columns, .marginals = curve.marginals, .nodes = curve.nodes};
  SET_VECTOR_ELT(result, 0, r_write_nodes(&host, &model));
  SET_VECTOR_ELT(result, 1, Rf_ScalarReal(curve.weight));
  SET_VECTOR_ELT(result, 2, Rf_ScalarReal(curve.share));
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

/* One of a list of columns, mended as a causal model's draws are, to keep the constraints among
 * those that are drawn. */
SEXP call_mend_column(SEXP constraints, SEXP columns, SEXP column, SEXP is_drawn, SEXP may_clamp) {
  const ca_host host = r_host(1);
  const int d = Rf_length(columns);
  int rows;
  const double *const *given = r_columns(&host, columns, d, &rows);
  const int own = r_int(column, "column", 0, d - 1), clamps = r_flag(may_clamp, "may_clamp");
  const int *flags = r_ints(is_drawn, "is_drawn", d, 0, 1);
  r_require(TYPEOF(constraints) == VECSXP, "constraints");
  SEXP result = PROTECT(r_copy_doubles(given[own], (size_t)rows));
  char *drawn = CA_NEW(&host, char, d);
  double **arrays = CA_NEW(&host, double *, d);
  for (int j = 0; j < d; j++) {
    drawn[j] = (char)flags[j];
    /* Only the mended column is written to. */
    arrays[j] = j == own ? REAL(result) : (double *)given[j];
  }
  for (int k = 0; k < Rf_length(constraints); k++) {
    const ca_constraint constraint = r_constraint(VECTOR_ELT(constraints, k), d);
    ca_mend(&constraint, own, clamps, drawn, rows, arrays);
  }
  UNPROTECT(1);
  return result;
}
