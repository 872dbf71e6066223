#include "r_adapted.h"

#include "core/domains/adapted.h"
#include "r_mechanism.h"
#include "r_nodes.h"
#include "r_record.h"
#include "r_table.h"
#include "routines.h"

#include <float.h>
#include <limits.h>

/* From the element `codings` of a list. */
static const ca_coding *read_codings(const ca_host *host, SEXP list, int *columns) {
  SEXP items = r_open_items(&(r_record){host, 1, list, 0}, "codings", columns, CA_MAX_COLUMNS).list;
  ca_coding *codings = CA_NEW(host, ca_coding, *columns);
  for (int j = 0; j < *columns; j++) {
    SEXP x = VECTOR_ELT(items, j);
    const int levels = r_int(r_field(x, "levels"), "levels", 0, CA_MAX_LEVELS);
    const double *ends = r_numbers_in(x, "support", 2);
    codings[j] =
        (ca_coding){levels,
                    r_flag(r_field(x, "is_logged"), "is_logged") ? r_number_in(x, "shift", 0) : NAN,
                    r_number_in(x, "floor", DBL_MIN),
                    r_numbers_in(x, "centre", levels ? levels - 1 : 1),
                    r_number_in(x, "scale", DBL_MIN),
                    {ends[0], ends[1], r_flag(r_field(x, "whole"), "whole")}};
  }
  return codings;
}

static const ca_curve *read_curve(const ca_host *host, SEXP list, int members) {
  if (list == R_NilValue)
    return NULL;
  ca_model model = {0};
  r_require(!Rf_isObject(list), "curve");
  r_read_nodes(host, list, &model);
  r_require(model.columns == members + 1, "curve");
  const ca_node *node = model.nodes + members;
  r_require(node->family == CA_FAMILY_LOCATION && node->pillow.size == members, "curve");
  for (int k = 0; k < members; k++)
    r_require(node->pillow.members[k] == k, "members");
  ca_curve *curve = CA_NEW(host, ca_curve, 1);
  *curve = (ca_curve){model.columns, model.marginals, model.nodes, 0, 0};
  return curve;
}

/* From a list of `members`, `curve`, `factors` and `origins`. */
static ca_term_plan read_plan(const ca_host *host, SEXP list, const ca_coding *codings,
                              int columns) {
  r_record r = {host, 1, list, 0};
  ca_term_plan plan = {.codings = codings};
  int factors = 0;
  r_code_ints(&r, "members", &plan.pillow.members, &plan.pillow.size, 0, columns - 1);
  r_require(plan.pillow.size <= columns, "members");
  plan.curve = read_curve(host, r_field(list, "curve"), plan.pillow.size);
  r_code_ints(&r, "factors", &plan.factors, &factors, 0, ca_term_count(&plan) - 1);
  plan.origins = r_numbers_in(list, "origins", factors);
  plan.product_count = factors / 2;
  return plan;
}

/* A matrix of the terms of a list of columns. `plan` also has the `codings`. */
SEXP call_node_terms(SEXP plan, SEXP values) {
  const ca_host host = r_host(1);
  int columns, rows;
  const ca_coding *codings = read_codings(&host, plan, &columns);
  const ca_term_plan read = read_plan(&host, plan, codings, columns);
  const double *const *by_column = r_columns(&host, values, columns, &rows);
  ca_inputs inputs = ca_inputs_new(&host, NULL, read.pillow.size + 1);
  SEXP terms = PROTECT(Rf_allocMatrix(REALSXP, rows, ca_term_count(&read)));
  for (int first = 0; first < rows; first += CA_CHUNK)
    ca_write_terms(&read, by_column, first, ca_chunk_rows(first, rows), &inputs,
                   REAL(terms) + first, (size_t)rows);
  UNPROTECT(1);
  return terms;
}

/* From the list of supplied_node() in R. Each row's period follows the `columns`. */
static ca_adapted *read_regression(const ca_host *host, SEXP list, const ca_coding *codings,
                                   int columns, int column) {
  ca_adapted *a = CA_NEW(host, ca_adapted, 1);
  *a = (ca_adapted){.plan = read_plan(host, list, codings, columns),
                    .column = column,
                    .clock = columns,
                    .periods = r_int(r_field(list, "periods"), "periods", 1, INT_MAX)};
  const int terms = ca_term_count(&a->plan), levels = a->plan.codings[a->column].levels;
  SEXP fits = r_open_items(&(r_record){host, 1, list, 0}, "fits", &a->part_count, INT_MAX).list;
  a->link = (ca_link)r_int(r_field(list, "link"), "link", CA_LINK_IDENTITY, CA_LINK_LOG);
  r_require(levels ? a->link == CA_LINK_LOGIT && levels > 1 && a->part_count == levels - 1
                   : a->link != CA_LINK_LOGIT && a->part_count == 1,
            "fits");
  ca_linear_part *parts = CA_NEW(host, ca_linear_part, a->part_count);
  for (int k = 0; k < a->part_count; k++) {
    SEXP fit = VECTOR_ELT(fits, k);
    int rows;
    parts[k].slopes = r_matrix(r_field(fit, "slopes"), "slopes", &rows, &parts[k].width);
    r_require(rows == terms && parts[k].width > 0, "slopes");
    parts[k].shifts = r_numbers_in(fit, "shifts", (R_xlen_t)a->periods * parts[k].width);
    parts[k].noises = r_numbers_in(fit, "noises", a->periods);
    a->dispersion = r_number_in(fit, "scale", 0);
  }
  a->parts = parts;
  a->largest = r_number_in(list, "largest", 0);
  SEXP shape = r_field(list, "shape");
  a->shape = Rf_xlength(shape) ? r_doubles(shape, "shape", CA_SHAPE_KNOTS) : NULL;
  ca_supply_adapted(a);
  return a;
}

/* Gives the regressions one scratch that is large enough for each. */
static void share_scratch(const ca_host *host, int count, ca_adapted *const *regressions) {
  ca_adapted_scratch *scratch = CA_NEW(host, ca_adapted_scratch, 1);
  double members = 0, terms = 0, parts = 0, width = 0;
  for (int j = 0; j < count; j++) {
    ca_adapted *a = regressions[j];
    a->scratch = scratch;
    members = fmax(members, a->plan.pillow.size);
    terms = fmax(terms, ca_term_count(&a->plan));
    parts = fmax(parts, a->part_count);
    for (int k = 0; k < a->part_count; k++)
      width = fmax(width, a->parts[k].width);
  }
  *scratch = (ca_adapted_scratch){
      ca_inputs_new(host, NULL, (int)members + 1), CA_NEW(host, double, CA_STRIDE *(terms + 1)),
      CA_NEW(host, double, CA_STRIDE *width), CA_NEW(host, double, 2 * CA_STRIDE * parts)};
}

/* The `fit` and `sums` of ca_expect_adapted(). `node` also has the `codings`, and `values` has each
 * row's period last. */
SEXP call_expect_adapted(SEXP node, SEXP column, SEXP values) {
  const ca_host host = r_host(1);
  int d, rows;
  const ca_coding *codings = read_codings(&host, node, &d);
  ca_adapted *a = read_regression(&host, node, codings, d, r_int(column, "column", 0, d - 1));
  share_scratch(&host, 1, &a);
  const double *const *columns = r_columns(&host, values, d + 1, &rows);
  const char *names[] = {"fit", "sums", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  double *fit = r_new_matrix(result, 0, rows, a->part_count + (a->link == CA_LINK_LOGIT));
  ca_expect_adapted(a, columns, rows, fit, r_new_matrix(result, 1, rows, a->parts->width + 1));
  UNPROTECT(1);
  return result;
}

/* The runtime asks a marginal only for a column's kind, range and levels. */
static void describe_column(const ca_coding *coding, SEXP node, ca_marginal *m) {
  const double *range = r_numbers_in(node, "range", 2);
  m->given = coding->levels             ? CA_GIVEN_CATEGORICAL
             : coding->support.is_whole ? CA_GIVEN_WHOLE
                                        : CA_GIVEN_CONTINUOUS;
  m->min = m->centre = range[0];
  m->max = range[1];
  for (m->level_count = 0; m->level_count < coding->levels; m->level_count++)
    m->levels[m->level_count] = m->level_count;
}

/* A column that is given, such as the period, deals out its `values` in turn. */
static ca_node given_node(const ca_host *host, SEXP list) {
  ca_node node = {.family = CA_FAMILY_CATEGORICAL, .hurdle_values = CA_ZEROS(host, double, 1)};
  int count = 0;
  r_code_vector(&(r_record){host, 1, list, 0}, "values", &node.observed.values, &count,
                INT_MAX / 4);
  r_require(count > 0, "values");
  node.observed.weights = CA_NEW(host, double, count);
  for (int i = 0; i < count; i++)
    node.observed.weights[i] = 1;
  for (int leaf = 1; leaf <= CA_MAX_LEAVES; leaf++)
    node.observed.starts[leaf] = count;
  return node;
}

void r_read_adapted(const ca_host *host, SEXP list, ca_model *model) {
  int count, supplied = 0;
  const ca_coding *codings = read_codings(host, list, &model->columns);
  const int d = model->columns;
  SEXP items = r_open_items(&(r_record){host, 1, list, 0}, "nodes", &count, d).list;
  r_require(count == d, "nodes");
  const ca_skip *skips = r_read_skips(host, list, d);
  ca_adapted **regressions = CA_NEW(host, ca_adapted *, d);
  model->marginals = CA_ZEROS(host, ca_marginal, d);
  model->nodes = CA_ZEROS(host, ca_node, d);
  for (int j = 0; j < d; j++) {
    SEXP item = VECTOR_ELT(items, j);
    ca_node *node = model->nodes + j;
    describe_column(codings + j, item, model->marginals + j);
    node->family = (ca_family)r_int(r_field(item, "family"), "family", 0, CA_FAMILY_SUPPLIED);
    if (node->family == CA_FAMILY_DERIVED)
      continue;
    if (node->family != CA_FAMILY_SUPPLIED) {
      *node = given_node(host, item);
      continue;
    }
    ca_adapted *a = regressions[supplied++] = read_regression(host, item, codings, d - 1, j);
    const int size = a->plan.pillow.size;
    int *members = CA_NEW(host, int, size + 1);
    for (int k = 0; k <= size; k++)
      members[k] = k < size ? a->plan.pillow.members[k] : a->clock;
    node->pillow = (ca_pillow){size + 1, members};
    node->skip = skips[j];
    node->supplied = &a->conditional;
  }
  share_scratch(host, supplied, regressions);
}
