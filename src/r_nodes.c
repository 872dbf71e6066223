#include "r_nodes.h"

#include "r_adapted.h"
#include "r_record.h"

#include <limits.h>

enum { BASIS_FIELDS = 4, SPLIT_FIELDS = 4, MOST_TERMS = 4096 };

/* The node being written or read, and the columns that it may refer to. */
typedef struct {
  const ca_marginal *marginals;
  ca_pillow pillow;
} setting;

static int as_index(double x, int bound, const char *name) {
  r_require(x >= 0 && x < bound, name);
  return (int)x;
}

static void code_marginal(r_record *parent, ca_marginal *m) {
  r_record r = r_open_fields(parent, "marginal", 18);
  int given = (int)m->given;
  r_code_int(&r, "given", &given, 0, CA_GIVEN_COUNT - 1);
  m->given = (ca_given)given;
  r_code_double(&r, "min", &m->min);
  r_code_double(&r, "max", &m->max);
  r_code_int(&r, "level_count", &m->level_count, given >= CA_GIVEN_ORDERED, CA_MAX_LEVELS);
  r_code_doubles(&r, "levels", m->levels, m->level_count);
  r_code_doubles(&r, "shares", m->shares, m->level_count);
  r_code_int(&r, "is_tied", &m->is_tied, 0, 1);
  r_code_int(&r, "has_spike", &m->has_spike, 0, 1);
  r_code_double(&r, "spike", &m->spike);
  r_code_double(&r, "centre", &m->centre);
  r_code_double(&r, "precision", &m->precision);
  r_code_double(&r, "skew", &m->skew);
  r_code_double(&r, "anchor", &m->anchor);
  r_code_double(&r, "warped_centre", &m->warped_centre);
  r_code_double(&r, "warped_precision", &m->warped_precision);
  r_code_doubles(&r, "curve_centre", m->curve_centre, CA_MAX_CURVES);
  r_code_doubles(&r, "curve_slope", m->curve_slope, CA_MAX_CURVES);
  r_code_int(&r, "rows", &m->rows, 0, INT_MAX);
}

static void write_basis(ca_basis basis, double *out) {
  out[0] = basis.shape;
  out[1] = basis.member;
  out[2] = basis.index;
  out[3] = basis.knot;
}

static ca_basis read_basis(setting s, const double *x) {
  const ca_basis_shape shape = (ca_basis_shape)as_index(x[0], CA_BASIS_COUNT, "terms");
  const int member = as_index(x[1], s.pillow.size, "terms");
  const int levels = s.marginals[s.pillow.members[member]].level_count;
  return (ca_basis){shape, member,
                    as_index(x[2], shape == CA_BASIS_LEVEL ? levels : CA_MAX_CURVES, "terms"),
                    x[3]};
}

static void code_predictor(r_record *r, const char *name, setting s, ca_predictor *p) {
  int length = p->count * CA_TERM_FIELDS;
  double *x = CA_NEW(r->host, double, length);
  for (int k = 0; k < p->count; k++) {
    double *term = x + (ptrdiff_t)k * CA_TERM_FIELDS;
    write_basis(p->terms[k].left, term);
    write_basis(p->terms[k].right, term + BASIS_FIELDS);
    term[CA_TERM_FIELDS - 2] = p->terms[k].kind;
    term[CA_TERM_FIELDS - 1] = p->coefficients[k];
  }
  r_code_vector(r, name, &x, &length, MOST_TERMS * CA_TERM_FIELDS);
  if (!r->is_reading)
    return;
  const int count = length / CA_TERM_FIELDS;
  r_require(length % CA_TERM_FIELDS == 0, name);
  *p = (ca_predictor){count, CA_ZEROS(r->host, ca_term, count), CA_NEW(r->host, double, count)};
  for (int k = 0; k < count; k++, x += CA_TERM_FIELDS) {
    p->terms[k].left = read_basis(s, x);
    p->terms[k].right = read_basis(s, x + BASIS_FIELDS);
    p->coefficients[k] = x[CA_TERM_FIELDS - 1];
    r_require(p->terms[k].left.shape != CA_BASIS_ONE, name);
  }
}

static void code_partition(r_record *r, setting s, ca_partition *p) {
  double saved[CA_MAX_LEAVES][SPLIT_FIELDS];
  for (int k = 0; k < p->count; k++) {
    saved[k][0] = p->splits[k].leaf;
    saved[k][1] = p->splits[k].member;
    saved[k][2] = p->splits[k].is_level;
    saved[k][3] = p->splits[k].knot;
  }
  r_code_int(r, "split_count", &p->count, 0, CA_MAX_LEAVES - 1);
  r_code_doubles(r, "splits", (double *)saved, p->count * SPLIT_FIELDS);
  for (int k = 0; k < p->count; k++)
    p->splits[k] =
        (ca_split){as_index(saved[k][0], k + 1, "splits"),
                   as_index(saved[k][1], s.pillow.size, "splits"), saved[k][2] != 0, saved[k][3]};
}

enum { REGRESSION_FIELDS = 7 };

static void code_regression(r_record *r, setting s, ca_regression *model) {
  ca_offsets *offsets = &model->offsets;
  code_predictor(r, "terms", s, &model->predictor);
  r_code_double(r, "intercept", &model->intercept);
  r_code_double(r, "freedom", &model->freedom);
  r_code_int(r, "has_joint_offsets", &offsets->is_joint, 0, 1);
  r_code_vector(r, "offsets", &offsets->values, &offsets->count, INT_MAX);
  r_require(ca_offsets_suit(offsets, s.marginals, s.pillow), "offsets");
  code_partition(r, s, &model->partition);
}

static void code_ordinal(r_record *parent, const char *name, setting s, ca_ordinal *model) {
  r_record r = r_open_fields(parent, name, REGRESSION_FIELDS + 2);
  code_regression(&r, s, &model->logit);
  r_code_vector(&r, "values", &model->values, &model->classes, CA_MAX_LEVELS);
  const int cuts = model->classes ? (model->classes - 1) * (model->logit.partition.count + 1) : 0;
  if (r.is_reading)
    model->cuts = CA_NEW(r.host, double, cuts);
  r_code_doubles(&r, "cuts", model->cuts, cuts);
}

static void code_pool(r_record *parent, const char *name, ca_pool *pool) {
  r_record r = r_open_fields(parent, name, 3);
  const int *starts = pool->starts;
  int count = ca_pool_size(pool), weighted = count, bounds = CA_MAX_LEAVES + 1;
  /* Equal weights are left out, which halves the size of most models. */
  int is_equal = 1;
  for (int i = 1; i < count; i++)
    is_equal &= pool->weights[i] == pool->weights[0];
  weighted *= !is_equal;
  r_code_vector(&r, "values", &pool->values, &count, INT_MAX / 4);
  r_code_vector(&r, "weights", &pool->weights, &weighted, count);
  r_code_ints(&r, "starts", &starts, &bounds, 0, count);
  if (!r.is_reading)
    return;
  r_require(bounds == CA_MAX_LEAVES + 1 && starts[0] == 0 && starts[CA_MAX_LEAVES] == count &&
                (weighted == 0 || weighted == count),
            name);
  for (int leaf = 0; leaf < CA_MAX_LEAVES; leaf++) {
    r_require(starts[leaf] <= starts[leaf + 1], "starts");
    pool->starts[leaf + 1] = starts[leaf + 1];
  }
  if (weighted == 0)
    pool->weights = CA_NEW(r.host, double, count);
  for (int i = 0; i < count; i++) {
    pool->weights[i] = weighted ? pool->weights[i] : 1;
    r_require(pool->weights[i] > 0, "weights");
  }
}

static void code_location(r_record *parent, setting s, ca_location *model) {
  r_record r = r_open_fields(parent, "model", REGRESSION_FIELDS + 6);
  code_regression(&r, s, &model->mean);
  code_predictor(&r, "spread", s, &model->spread);
  r_code_int(&r, "is_warped", &model->is_warped, 0, 1);
  r_code_double(&r, "tail", &model->tail);
  r_code_double(&r, "lowest", &model->lowest);
  r_code_double(&r, "highest", &model->highest);
  code_pool(&r, "residuals", &model->residuals);
}

static void code_hurdles(r_record *r, setting s, ca_node *node) {
  r_record items = r_open_items(r, "hurdles", &node->hurdle_count, CA_MAX_LEVELS);
  if (r->is_reading)
    node->hurdles = CA_ZEROS(r->host, ca_ordinal, node->hurdle_count);
  for (int k = 0; k < node->hurdle_count; k++)
    code_ordinal(&items, NULL, s, node->hurdles + k);
  int count = node->family == CA_FAMILY_DERIVED ? 0 : node->hurdle_count + 1;
  const int expected = count;
  r_code_vector(r, "hurdle_values", &node->hurdle_values, &count, CA_MAX_LEVELS + 1);
  r_require(count == expected && (count > 0 || node->hurdle_count == 0), "hurdle_values");
}

static void code_skip(r_record *parent, const char *name, int columns, ca_skip *skip) {
  r_record r = r_open_fields(parent, name, 3);
  r_code_ints(&r, "gates", &skip->gates, &skip->count, 0, columns - 1);
  int count = skip->count;
  r_code_vector(&r, "levels", &skip->levels, &count, INT_MAX);
  r_require(count == skip->count, "levels");
  r_code_double(&r, "filler", &skip->filler);
}

const ca_skip *r_read_skips(const ca_host *host, SEXP list, int columns) {
  r_record holder = {host, 1, list, 0};
  int count;
  r_record items = r_open_items(&holder, "skips", &count, columns);
  r_require(count == 0 || count == columns, "skips");
  ca_skip *skips = CA_ZEROS(host, ca_skip, columns);
  for (int column = 0; column < count; column++)
    code_skip(&items, NULL, columns, skips + column);
  return skips;
}

static void code_node(r_record *r, const ca_model *model, ca_node *node) {
  int family = (int)node->family;
  r_code_int(r, "family", &family, 0, CA_FAMILY_DERIVED);
  node->family = (ca_family)family;
  r_code_ints(r, "members", &node->pillow.members, &node->pillow.size, 0, model->columns - 1);
  const setting s = {model->marginals, node->pillow};
  code_skip(r, "skip", model->columns, &node->skip);
  code_hurdles(r, s, node);
  code_pool(r, "observed", &node->observed);
  r_code_vector(r, "grid", &node->grid, &node->grid_count, INT_MAX);
  if (family == CA_FAMILY_LOCATION) {
    code_location(r, s, &node->location);
  } else if (family == CA_FAMILY_ORDINAL) {
    code_ordinal(r, "model", s, &node->ordinal);
    r_require(node->ordinal.classes > 0, "values");
  } else {
    r_open_fields(r, "model", 0);
  }
}

static void code_nodes(r_record *parent, const char *name, ca_model *model) {
  const ca_host *host = parent->host;
  r_record items = r_open_items(parent, name, &model->columns, CA_MAX_COLUMNS);
  if (parent->is_reading) {
    model->marginals = CA_ZEROS(host, ca_marginal, model->columns);
    model->nodes = CA_ZEROS(host, ca_node, model->columns);
  }
  /* A node's terms are checked against the marginals of other columns, so those come first. */
  r_record *records = CA_NEW(host, r_record, model->columns);
  for (int column = 0; column < model->columns; column++) {
    records[column] = r_open_fields(&items, NULL, 9);
    code_marginal(records + column, model->marginals + column);
  }
  for (int column = 0; column < model->columns; column++)
    code_node(records + column, model, model->nodes + column);
}

SEXP r_write_nodes(const ca_host *host, ca_model *model) {
  r_record holder = {host, 0, PROTECT(Rf_allocVector(VECSXP, 1)), 0};
  code_nodes(&holder, NULL, model);
  UNPROTECT(1);
  return VECTOR_ELT(holder.list, 0);
}

void r_read_nodes(const ca_host *host, SEXP list, ca_model *model) {
  if (Rf_inherits(list, "adapted_chain"))
    r_read_adapted(host, list, model);
  else
    code_nodes(&(r_record){host, 1, list, 0}, "nodes", model);
}

const ca_given *r_read_given(const ca_host *host, SEXP given, int columns) {
  const int *codes = r_ints(given, "given", columns, 0, CA_GIVEN_COUNT - 1);
  ca_given *read = CA_NEW(host, ca_given, columns);
  for (int column = 0; column < columns; column++)
    read[column] = (ca_given)codes[column];
  return read;
}
