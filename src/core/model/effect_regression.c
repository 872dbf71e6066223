#include "effect_regression.h"

#include "../base/weights.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

/* A needless shape costs a little precision, and a missed one costs bias. */
#define SHAPE_EVIDENCE 3.0
/* For one search; a regression has room for as many again from those of its guards. */
#define MAX_SHAPES 24
/* A regression takes no further shape once it has a term for this many rows. */
#define ROWS_PER_TERM 5
/* So many of the products that a search finds may be multiplied further, up to this degree. */
#define MAX_PRODUCTS 12
#define MAX_FOUND_DEGREE 4
/* A search under a link is only a first approximation, so it is repeated. */
#define LINK_SEARCHES 3
/* The log link must fit better than the identity by this chi-squared. */
#define LINK_EVIDENCE 4.0
/* Under the log link, no mean is this many logs above the greatest fitted one. */
#define LOG_REACH 2.0
/* A column with less than this share of its variance left is a function of the others. */
#define ALIASED 1e-9

static const ca_table *table_of(const ca_regressor *r) {
  return &r->effect->evidence.problem.table;
}

/* The most terms that a regression on this pillow may have. */
static int capacity_for(const ca_variable *variables, ca_pillow pillow) {
  int width = 1 + 2 * MAX_SHAPES;
  for (int k = 0; k < pillow.size; k++)
    width += ca_piece_count(variables + pillow.members[k]);
  return width;
}

ca_regressor ca_regressor_new(const ca_host *host, const ca_effect *effect) {
  const ca_factorisation *problem = &effect->evidence.problem;
  const int rows = problem->table.rows, d = problem->table.columns;
  ca_variable *variables = CA_NEW(host, ca_variable, d + MAX_PRODUCTS);
  memcpy(variables, ca_table_variables(host, &effect->evidence, NULL),
         (size_t)d * sizeof *variables);
  int capacity = 1;
  for (int column = effect->treatment + 1; column < d; column++)
    capacity = (int)fmax(capacity, capacity_for(variables, problem->pillows[column]));
  return (ca_regressor){.host = host,
                        .effect = effect,
                        .variables = variables,
                        .products = CA_NEW(host, ca_monomial, MAX_PRODUCTS),
                        .product_values = CA_NEW(host, double, (size_t)rows *MAX_PRODUCTS),
                        .target = CA_NEW(host, double, rows),
                        .scratch = CA_NEW(host, double, rows),
                        .search = ca_search_new(host, rows, capacity),
                        .glm = ca_glm_new(host, rows, problem->table.weights, capacity),
                        .guards = CA_ZEROS(host, ca_expansion, d)};
}

static ca_monomial as_monomial(const ca_regressor *r, ca_feature feature) {
  const int d = table_of(r)->columns;
  const ca_piece pieces[] = {feature.left, feature.right};
  ca_monomial product = {0};
  for (int k = 0; k < 2; k++)
    if (pieces[k].variable < d)
      ca_times_piece(&product, pieces[k]);
    else
      ca_times_monomial(&product, r->products + (pieces[k].variable - d));
  return product;
}

/* Adds a term that is new and allowed, if the expansion has fewer than `limit`. */
static void add_term(const ca_regressor *r, ca_expansion *e, int limit, const ca_monomial *term) {
  const ca_monomial affected = ca_monomial_part(term, r->effect->treatment + 1, CA_MAX_COLUMNS);
  int is_wanted = e->count < limit;
  for (int k = 1; k < affected.degree && r->is_additive; k++)
    is_wanted &= affected.pieces[k].variable == affected.pieces[0].variable;
  for (int k = 0; k < e->count && is_wanted; k++)
    is_wanted = !ca_same_monomial(e->terms + k, term);
  if (is_wanted)
    e->terms[e->count++] = *term;
}

static void start_search(ca_regressor *r, const double *target, const double *weights,
                         ca_pillow pillow, int before) {
  ca_search_start(&r->search, table_of(r)->rows, r->variables, target, weights,
                  r->effect->evidence.effective_rows);
  for (int k = 0; k < pillow.size; k++)
    if (pillow.members[k] < before)
      ca_search_offer(&r->search, pillow.members[k]);
}

/* Adds to the expansion what the search finds. A product is offered as a variable in its turn,
 * which is how three or four columns come to act together. */
static void find_shapes(ca_regressor *r, ca_expansion *e, int limit) {
  const int rows = table_of(r)->rows, d = table_of(r)->columns;
  ca_feature shape;
  for (int found = 0, products = 0;
       found < MAX_SHAPES && r->search.size * ROWS_PER_TERM < r->search.effective_rows &&
       ca_search_next(&r->search, SHAPE_EVIDENCE, &shape);
       found++) {
    const ca_monomial term = as_monomial(r, shape);
    add_term(r, e, limit, &term);
    if (shape.right.shape == CA_PIECE_ONE || shape.left.variable == shape.right.variable ||
        term.degree >= MAX_FOUND_DEGREE || products == MAX_PRODUCTS)
      continue;
    double *values = r->product_values + (size_t)products * (size_t)rows;
    ca_feature_values(r->variables, shape, rows, values);
    r->products[products] = term;
    r->variables[d + products] = (ca_variable){.values = values, .precision = 1};
    ca_search_offer(&r->search, d + products++);
  }
  r->host->poll();
}

/* A shape that a regression misses biases a member's effect only as far as the member has that
 * shape too. So the shapes that the treatment and its effects have in the members before them
 * always enter (the double selection of Belloni, Chernozhukov and Hansen 2014). */
static void guard_member(ca_regressor *r, ca_pillow pillow, int member, ca_expansion *guards) {
  const ca_table *table = table_of(r);
  const ca_variable *v = r->variables + member;
  for (int k = 0; k < ca_piece_count(v); k++) {
    ca_feature_values(r->variables, ca_linear_feature(r->variables, member, k), table->rows,
                      r->target);
    if (v->levels && ca_sum(table->rows, r->target) == 0)
      continue;
    start_search(r, r->target, table->weights, pillow, member);
    find_shapes(r, guards, MAX_SHAPES);
    if (member == r->effect->treatment || r->effect->parts_paths)
      r->is_aliased |=
          ca_dot((size_t)table->rows, r->search.residual, r->search.residual) < ALIASED;
  }
}

/* A curve's interval must allow for nonlinearity too slight to be found. */
static void allow_bends(const ca_regressor *r, int member, ca_expansion *guards) {
  const ca_piece plain = {CA_PIECE_PLAIN, member, 0};
  ca_monomial power = {1, {plain}};
  while (r->variables[member].order && power.degree < (member == r->effect->treatment ? 3 : 2)) {
    ca_times_piece(&power, plain);
    add_term(r, guards, MAX_SHAPES, &power);
  }
}

/* How an effect splits between paths turns on whether the treatment changes a mediator's effect, so
 * that is allowed for even where it is too slight to be found. */
static void allow_interaction(const ca_regressor *r, int member, ca_expansion *guards) {
  const ca_variable *v = r->variables;
  const int treatment = r->effect->treatment;
  for (int a = 0; a < ca_piece_count(v + treatment); a++)
    for (int b = 0; b < ca_piece_count(v + member); b++) {
      const ca_feature pair = {ca_linear_feature(v, treatment, a).left,
                               ca_linear_feature(v, member, b).left};
      const ca_monomial term = as_monomial(r, pair);
      add_term(r, guards, MAX_SHAPES, &term);
    }
}

static const ca_expansion *guards_of(ca_regressor *r, int column) {
  const ca_pillow pillow = r->effect->evidence.problem.pillows[column];
  ca_expansion *guards = r->guards + column;
  if (guards->terms)
    return guards;
  guards->terms = CA_NEW(r->host, ca_monomial, MAX_SHAPES);
  int is_direct = 0;
  for (int k = 0; k < pillow.size && r->effect->views[column] == CA_VIEW_DIRECT; k++)
    is_direct |= pillow.members[k] == r->effect->treatment;
  for (int k = 0; k < pillow.size; k++) {
    if (pillow.members[k] < r->effect->treatment)
      continue;
    if (is_direct && r->effect->views[pillow.members[k]] == CA_VIEW_MEDIATED)
      allow_interaction(r, pillow.members[k], guards);
    if (r->effect->is_curve)
      allow_bends(r, pillow.members[k], guards);
    guard_member(r, pillow, pillow.members[k], guards);
  }
  return guards;
}

static double *design_column(const ca_regressor *r, int k) {
  return r->glm.design + (size_t)k * (size_t)r->glm.rows;
}

/* The design already has the terms before `first`. */
static double fit_terms(const ca_regressor *r, ca_expansion *e, int first, const double *target) {
  for (int k = first; k < e->count; k++)
    ca_monomial_values(r->variables, e->terms + k, r->glm.rows, r->scratch, design_column(r, k));
  return ca_glm_fit(&r->glm, e->count, target, e->link, e->coefficients);
}

/* Leaves the expansion fitted under the link that it chose. */
static void choose_link(const ca_regressor *r, ca_expansion *e, const double *target) {
  const size_t rows = (size_t)r->glm.rows;
  if (r->effect->is_binary) {
    e->link = CA_LINK_LOGIT;
    fit_terms(r, e, 0, target);
    return;
  }
  const double plain = fit_terms(r, e, 0, target);
  if (!ca_all_within(rows, target, 0, INFINITY) || ca_sum(r->glm.rows, target) == 0)
    return;
  e->link = CA_LINK_LOG;
  const double logged = fit_terms(r, e, e->count, target);
  if (logged * exp(LINK_EVIDENCE / r->effect->evidence.effective_rows) < plain)
    return;
  e->link = CA_LINK_IDENTITY;
  fit_terms(r, e, e->count, target);
}

ca_expansion ca_regress(ca_regressor *r, int column, const double *target, int may_link) {
  const ca_pillow pillow = r->effect->evidence.problem.pillows[column];
  const ca_expansion *guards = guards_of(r, column);
  const int capacity = capacity_for(r->variables, pillow);
  ca_expansion e = {1, CA_ZEROS(r->host, ca_monomial, capacity), CA_NEW(r->host, double, capacity),
                    CA_LINK_IDENTITY, INFINITY};
  for (int k = 0; k < pillow.size; k++)
    for (int piece = 0; piece < ca_piece_count(r->variables + pillow.members[k]); piece++)
      e.terms[e.count++] =
          as_monomial(r, ca_linear_feature(r->variables, pillow.members[k], piece));
  const int linear = e.count;
  if (may_link)
    choose_link(r, &e, target);
  int fitted = may_link ? linear : 0;
  const int has_link = e.link != CA_LINK_IDENTITY;
  for (int round = 0; round < (has_link ? LINK_SEARCHES : 1); round++) {
    start_search(r, has_link ? r->glm.working : target,
                 has_link ? r->glm.working_weights : r->glm.weights, pillow, column);
    for (int k = linear; k < fitted; k++)
      ca_search_add(&r->search, design_column(r, k));
    find_shapes(r, &e, capacity - MAX_SHAPES);
    for (int k = 0; k < guards->count && e.count * ROWS_PER_TERM < r->search.effective_rows; k++)
      add_term(r, &e, capacity, guards->terms + k);
    if (e.count == fitted)
      break;
    fit_terms(r, &e, fitted, target);
    fitted = e.count;
  }
  if (e.link == CA_LINK_LOG) {
    e.highest = -INFINITY;
    for (int i = 0; i < r->glm.rows; i++)
      e.highest = fmax(e.highest, r->glm.eta[i] + LOG_REACH);
  }
  return e;
}
