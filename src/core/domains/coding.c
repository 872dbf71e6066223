#include "coding.h"

static double to_scale(const ca_coding *c, double x) {
  if (isnan(c->shift))
    return x;
  x += c->shift;
  return x < c->floor ? log(c->floor) + x / c->floor - 1 : log(x);
}

double ca_to_term(const ca_coding *c, double x) {
  return (to_scale(c, x) - c->centres[0]) / c->scale;
}

double ca_from_term(const ca_coding *c, double term) {
  const double x = c->centres[0] + c->scale * term;
  if (isnan(c->shift))
    return x;
  const double below = x - log(c->floor);
  return (below < 0 ? c->floor * (1 + below) : exp(fmin(x, 230))) - c->shift;
}

static int width(const ca_coding *c) {
  return c->levels ? c->levels - 1 : 1;
}

int ca_term_count(const ca_term_plan *plan) {
  int count = 1 + (plan->curve != NULL) + plan->product_count;
  for (int k = 0; k < plan->pillow.size; k++)
    count += width(plan->codings + plan->pillow.members[k]);
  return count;
}

void ca_write_terms(const ca_term_plan *plan, const double *const *columns, int first, int rows,
                    ca_inputs *inputs, double *out, size_t ld) {
  double *term = out + (plan->curve ? 2 : 1) * ld;
  for (int i = 0; i < rows; i++)
    out[i] = 1;
  for (int k = 0; k < plan->pillow.size; k++) {
    const ca_coding *c = plan->codings + plan->pillow.members[k];
    const double *x = columns[plan->pillow.members[k]] + first;
    double *scaled = inputs->raw + CA_STRIDE * k;
    for (int i = 0; i < rows; i++)
      scaled[i] = to_scale(c, x[i]);
    for (int level = 0; level < width(c); level++, term += ld)
      for (int i = 0; i < rows; i++)
        term[i] =
            ((c->levels && !isnan(x[i]) ? x[i] == level + 1 : scaled[i]) - c->centres[level]) /
            c->scale;
  }
  if (plan->curve)
    ca_curve_values(plan->curve, inputs, rows, out + ld);
  for (int k = 0; k < 2 * plan->product_count; k += 2, term += ld) {
    const double *a = out + plan->factors[k] * ld, *b = out + plan->factors[k + 1] * ld;
    for (int i = 0; i < rows; i++)
      term[i] = (a[i] - plan->origins[k]) * (b[i] - plan->origins[k + 1]);
  }
}
