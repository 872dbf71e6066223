#include "effect.h"

#include "../base/weights.h"
#include "../numeric/kernels.h"
#include "effect_regression.h"

#include <math.h>
#include <string.h>

/* Products of affected columns can multiply without end. Past this many, they are all left out. */
#define MAX_JOINT_STEPS 256

/* The mean of a product of affected columns, given the unaffected ones. Its `own` part, in its last
 * column, is replaced by a regression, and `next` has the step for what each term then leaves. */
typedef struct {
  ca_monomial whole, own;
  int column;
  ca_expansion fit;
  int *next;
} step;

/* Each step stands after those that it needs. The first is the empty product. */
typedef struct {
  ca_regressor regressor;
  int count, capacity;
  step *steps;
  double *target;
} chain;

/* NOLINTBEGIN(misc-no-recursion): each call moves to an earlier column. */
static int find_step(chain *c, const ca_monomial *whole);

/* Adds the step after those that it needs. Returns its place, or -1 if they are too many. */
static int add_step(chain *c, step s) {
  const ca_host *host = c->regressor.host;
  const ca_monomial rest = ca_monomial_part(&s.whole, 0, s.column - 1);
  s.next = CA_NEW(host, int, s.fit.count);
  for (int k = 0; k < s.fit.count; k++) {
    ca_monomial left =
        ca_monomial_part(s.fit.terms + k, c->regressor.effect->treatment + 1, s.column);
    s.next[k] = ca_times_monomial(&left, &rest) ? find_step(c, &left) : -1;
    if (s.next[k] < 0)
      return -1;
  }
  if (c->count >= MAX_JOINT_STEPS && !c->regressor.is_additive)
    return -1;
  if (c->count == c->capacity) {
    c->capacity *= 2;
    c->steps = memcpy(CA_NEW(host, step, c->capacity), c->steps, (size_t)c->count * sizeof(step));
  }
  c->steps[c->count] = s;
  return c->count++;
}

static int find_step(chain *c, const ca_monomial *whole) {
  for (int k = 0; k < c->count; k++)
    if (ca_same_monomial(&c->steps[k].whole, whole))
      return k;
  step s = {.whole = *whole, .column = whole->pieces[whole->degree - 1].variable};
  s.own = ca_monomial_part(whole, s.column, s.column);
  for (int k = 0; k < c->count && !s.fit.terms; k++)
    if (ca_same_monomial(&c->steps[k].own, &s.own))
      s.fit = c->steps[k].fit;
  if (!s.fit.terms) {
    ca_regressor *r = &c->regressor;
    ca_monomial_values(r->variables, &s.own, r->glm.rows, r->scratch, c->target);
    s.fit = ca_regress(r, s.column, c->target, 0);
  }
  return add_step(c, s);
}
/* NOLINTEND(misc-no-recursion) */

/* Returns whether the chain is whole. Its last step is then the outcome's. */
static int build_chain(const ca_host *host, const ca_effect *effect, int is_additive, chain *c) {
  enum { FIRST_CAPACITY = 8 };
  const ca_factorisation *problem = &effect->evidence.problem;
  *c = (chain){ca_regressor_new(host, effect), 1, FIRST_CAPACITY,
               CA_ZEROS(host, step, FIRST_CAPACITY), CA_NEW(host, double, problem->table.rows)};
  c->regressor.is_additive = is_additive;
  /* A mean passes through a sum, but not through a link. */
  const ca_pillow pillow = problem->pillows[effect->outcome];
  int may_link = 1;
  for (int k = 0; k < pillow.size; k++)
    may_link &= pillow.members[k] <= effect->treatment;
  const double *outcome = ca_column(&problem->table, effect->outcome);
  return add_step(
             c, (step){.column = effect->outcome,
                       .fit = ca_regress(&c->regressor, effect->outcome, outcome, may_link)}) >= 0;
}

/* `seen` has the treatment's values under each view, and `values` a column for each step. */
static double scenario_mean(const chain *c, const double *const *seen, double *values) {
  const ca_regressor *r = &c->regressor;
  const int rows = r->glm.rows, treatment = r->effect->treatment;
  double *out = values;
  for (int i = 0; i < rows; i++)
    out[i] = 1;
  for (const step *s = c->steps + 1; s < c->steps + c->count; s++) {
    out = memset(out + rows, 0, (size_t)rows * sizeof(double));
    r->variables[treatment].values = seen[r->effect->views[s->column]];
    for (int k = 0; k < s->fit.count; k++) {
      const ca_monomial known = ca_monomial_part(s->fit.terms + k, 0, treatment);
      const double *rest = values + (size_t)s->next[k] * (size_t)rows;
      ca_monomial_values(r->variables, &known, rows, r->scratch, c->target);
      for (int i = 0; i < rows; i++)
        out[i] += s->fit.coefficients[k] * c->target[i] * rest[i];
    }
    for (int i = 0; i < rows && s->fit.link != CA_LINK_IDENTITY; i++)
      out[i] = ca_inverse_link(s->fit.link, fmin(out[i], s->fit.highest));
    r->host->poll();
  }
  return ca_dot((size_t)rows, out, r->glm.weights) / ca_sum(rows, r->glm.weights);
}

int ca_effect_means(const ca_host *host, const ca_effect *effect, const ca_scenarios *scenarios,
                    double *means) {
  const ca_table *table = &effect->evidence.problem.table;
  const size_t rows = (size_t)table->rows;
  chain c;
  if (!build_chain(host, effect, 0, &c) && !build_chain(host, effect, 1, &c))
    return 0;
  if (c.regressor.is_aliased)
    return 0;
  double *values = CA_NEW(host, double, rows *(size_t)c.count);
  for (size_t k = 0; k < (size_t)scenarios->count; k++) {
    const double *seen[CA_VIEW_COUNT] = {
        ca_column(table, effect->treatment),
        scenarios->settings + rows * (size_t)scenarios->pairs[2 * k],
        scenarios->settings + rows * (size_t)scenarios->pairs[2 * k + 1]};
    means[k] = scenario_mean(&c, seen, values);
  }
  return 1;
}
