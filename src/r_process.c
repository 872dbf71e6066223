/* The kernel regression behind effects and predictions; R/kernel-terms.R makes its basis. */
#include "routines.h"

#include "core/base/factorisation.h"
#include "core/krr/process.h"
#include "r_points.h"
#include "r_record.h"

#include <limits.h>
#include <string.h>

static ca_curves read_curves(SEXP piece, int columns) {
  ca_curves curves = {.column = r_int(r_field(piece, "column"), "column", 1, columns) - 1,
                      .values = r_points(r_field(piece, "values"), "values")};
  curves.knots = r_doubles(r_field(piece, "knots"), "knots", curves.values.rows);
  r_require(curves.values.rows >= 2 && curves.values.columns >= 1, "values");
  for (int k = 1; k < curves.values.rows; k++)
    r_require(curves.knots[k - 1] < curves.knots[k], "knots");
  return curves;
}

static ca_bumps read_bumps(SEXP given, int curve_count) {
  if (given == R_NilValue)
    return (ca_bumps){0};
  ca_bumps bumps = {.centres = r_points(r_field(given, "centres"), "centres"),
                    .mixing = r_points(r_field(given, "mixing"), "mixing")};
  r_require(bumps.mixing.rows == bumps.centres.rows && bumps.mixing.rows > 0, "mixing");
  bumps.inputs = r_ints(r_field(given, "inputs"), "inputs", bumps.centres.columns, 1, curve_count);
  bumps.scales = r_doubles(r_field(given, "scales"), "scales", bumps.centres.columns);
  return bumps;
}

static ca_design read_design(const ca_host *host, SEXP given, ca_points x) {
  SEXP pieces = r_field(given, "curves"), groups = r_field(given, "groups");
  r_require(TYPEOF(pieces) == VECSXP && Rf_xlength(pieces) <= 16 * (R_xlen_t)CA_MAX_COLUMNS,
            "curves");
  ca_basis basis = {.curve_count = Rf_length(pieces)};
  ca_curves *curves = CA_NEW(host, ca_curves, basis.curve_count);
  for (int k = 0; k < basis.curve_count; k++)
    curves[k] = read_curves(VECTOR_ELT(pieces, k), x.columns);
  basis.curves = curves;
  basis.bumps = read_bumps(r_field(given, "bumps"), basis.curve_count);
  basis.groups =
      r_ints(groups, "groups", ANY_LENGTH, 0, basis.curve_count + (basis.bumps.mixing.columns > 0));
  r_require(Rf_xlength(groups) % 3 == 0 && Rf_xlength(groups) / 3 <= CA_MAX_TERMS, "groups");
  basis.group_count = Rf_length(groups) / 3;
  r_require(basis.group_count > 0 && ca_count_terms(&basis) <= CA_MAX_TERMS, "groups");
  return ca_design_new(host, &basis);
}

static const double *read_amounts(SEXP x, const char *name, int count) {
  const double *values = r_doubles(x, name, count);
  for (int k = 0; k < count; k++)
    r_require(values[k] >= 0, name);
  return values;
}

static double *add_doubles(SEXP list, int place, int count) {
  return REAL(SET_VECTOR_ELT(list, place, Rf_allocVector(REALSXP, count)));
}

/* The fields of ca_process. Unless `ridges` gives them, they are learned from the `families` and
 * `floors` of the basis. */
SEXP call_fit_process(SEXP basis, SEXP x, SEXP y, SEXP weights, SEXP link, SEXP ridges) {
  const ca_host host = r_host(1);
  ca_sample sample = {.x = r_points(x, "x"),
                      .link = (ca_link)r_int(link, "link", CA_LINK_IDENTITY, CA_LINK_LOG)};
  sample.y = r_doubles(y, "y", sample.x.rows);
  sample.weights = read_amounts(weights, "weights", sample.x.rows);
  const ca_design design = read_design(&host, basis, sample.x);
  const int groups = design.basis.group_count, terms = design.terms;
  const ca_group_priors priors = {
      r_ints(r_field(basis, "families"), "families", groups, 0, CA_MAX_FAMILIES - 1),
      read_amounts(r_field(basis, "floors"), "floors", groups)};

  const char *names[] = {"coefficients", "ridges", "root", "eta", "noise", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  ca_process fit = {.coefficients = add_doubles(result, 0, terms)};
  fit.ridges = add_doubles(result, 1, terms);
  fit.root = REAL(SET_VECTOR_ELT(result, 2, Rf_allocMatrix(REALSXP, terms, terms)));
  fit.eta = add_doubles(result, 3, sample.x.rows);
  if (ridges != R_NilValue)
    memcpy(fit.ridges, read_amounts(ridges, "ridges", terms), (size_t)terms * sizeof(double));
  if (!ca_fit_process(&design, &sample, ridges == R_NilValue ? &priors : NULL, &fit))
    Rf_error("The regression cannot be solved: some values are too extreme.");
  *add_doubles(result, 4, 1) = fit.noise;
  UNPROTECT(1);
  return result;
}

SEXP call_basis_times(SEXP basis, SEXP x, SEXP coefficients) {
  const ca_host host = r_host(1);
  const ca_points rows = r_points(x, "x"), by = r_points(coefficients, "coefficients");
  const ca_design design = read_design(&host, basis, rows);
  r_require(by.rows == design.terms, "coefficients");
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, rows.rows, by.columns));
  ca_design_times(&design, rows, by, REAL(result));
  UNPROTECT(1);
  return result;
}

/* A column for each column of `weights`, in each of the `sets`, which are numbered from 1. */
SEXP call_basis_sums(SEXP basis, SEXP x, SEXP weights, SEXP sets) {
  const ca_host host = r_host(1);
  const ca_points rows = r_points(x, "x"), by = r_points(weights, "weights");
  const ca_design design = read_design(&host, basis, rows);
  r_require(by.rows == rows.rows && by.columns > 0, "weights");
  const int *given = r_ints(sets, "sets", rows.rows, 1, INT_MAX / 2 / design.terms / by.columns);
  int *set_of = CA_NEW(&host, int, rows.rows), count = 0;
  for (int i = 0; i < rows.rows; i++) {
    set_of[i] = given[i] - 1;
    count = given[i] > count ? given[i] : count;
  }
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, design.terms, count * by.columns));
  memset(REAL(result), 0, (size_t)Rf_xlength(result) * sizeof(double));
  ca_design_sums(&design, rows, by, set_of, REAL(result));
  UNPROTECT(1);
  return result;
}

SEXP call_basis_norms(SEXP basis, SEXP x, SEXP root) {
  const ca_host host = r_host(1);
  const ca_points rows = r_points(x, "x");
  const ca_design design = read_design(&host, basis, rows);
  const double *upper = r_doubles(root, "root", (R_xlen_t)design.terms * design.terms);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, rows.rows));
  ca_design_norms(&design, rows, upper, REAL(result));
  UNPROTECT(1);
  return result;
}
