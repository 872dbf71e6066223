/* The contrastive classifier at one vector width. A row's score for a domain is a sum over
 * components, each through its own hidden layer, so vectors run across the components. */
#include "../numeric/simd.h"

/* The scores of one row for its own domain and for the other one. */
CA_INLINE void CA_AT_WIDTH(score_row)(const classifier *c, const double *components,
                                      const int *domains, double *own, double *other) {
  const size_t units = c->units, width = c->width;
  const double *first = c->parameters + head_offset(c, domains[0]);
  const double *second = c->parameters + head_offset(c, domains[1]);
  ca_vec sums[2] = {{0}};
  for (size_t j = 0; j < c->columns; j += CA_LANES) {
    const ca_vec s = ca_load(components + j);
    for (size_t u = j; u < units; u += width) {
      const ca_vec hidden = ca_vec_max(
          s * ca_load(c->parameters + u) + ca_load(c->parameters + units + u), ca_splat(0));
      sums[0] += hidden * ca_load(first + u);
      sums[1] += hidden * ca_load(second + u);
    }
  }
  *own = ca_vec_sum(sums[0]) + first[units];
  *other = ca_vec_sum(sums[1]) + second[units];
}

/* Adds one row's share to the gradient, and replaces its components by the derivatives by them. */
CA_INLINE void CA_AT_WIDTH(backward_row)(const classifier *c, double *components,
                                         const int *domains, double by_own, double by_other) {
  const size_t units = c->units, width = c->width, columns = c->columns;
  const size_t first = head_offset(c, domains[0]), second = head_offset(c, domains[1]);
  const double *p = c->parameters;
  double *g = c->gradient;
  for (size_t j = 0; j < columns; j += CA_LANES) {
    const ca_vec s = ca_load(components + j), zero = ca_splat(0);
    ca_vec by_s = zero;
    for (size_t u = j; u < units; u += width) {
      const ca_vec slope = ca_load(p + u),
                   hidden = ca_vec_max(s * slope + ca_load(p + units + u), zero);
      const ca_vec by_hidden =
          ca_select((ca_mask)(hidden > 0.0),
                    by_own * ca_load(p + first + u) + by_other * ca_load(p + second + u), zero);
      ca_store(g + first + u, ca_load(g + first + u) + by_own * hidden);
      ca_store(g + second + u, ca_load(g + second + u) + by_other * hidden);
      ca_store(g + u, ca_load(g + u) + by_hidden * s);
      ca_store(g + units + u, ca_load(g + units + u) + by_hidden);
      by_s += by_hidden * slope;
    }
    ca_store(components + j, by_s);
  }
  g[first + units] += by_own;
  g[second + units] += by_other;
}

/* The logistic loss of each margin. `by_margin` gets its derivative. */
CA_INLINE ca_vec CA_AT_WIDTH(logistic_loss)(ca_vec margin, ca_vec *by_margin) {
  const ca_vec tail = ca_vec_exp(-ca_vec_abs(margin));
  *by_margin = -ca_select((ca_mask)(margin > 0.0), tail, ca_splat(1)) / (1.0 + tail);
  return ca_vec_log(1.0 + tail) + ca_vec_max(-margin, ca_splat(0));
}

/* `components` holds `width` values for each row and `domains` two. `weights` is zero past `rows`,
 * up to a multiple of 8. */
CA_KERNEL double CA_AT_WIDTH(contrast)(const classifier *c, int rows, const int *domains,
                                       const double *weights, double *components) {
  ca_vec loss = ca_splat(0);
  for (size_t start = 0; start < (size_t)rows; start += CA_LANES) {
    const size_t count = rows - start < CA_LANES ? rows - start : CA_LANES;
    double own[CA_LANES] = {0}, other[CA_LANES] = {0};
    for (size_t i = 0, row = start; i < count; i++, row++)
      CA_AT_WIDTH(score_row)(c, components + row * c->width, domains + 2 * row, own + i, other + i);
    const ca_vec weight = ca_load(weights + start);
    ca_vec by_own, by_other;
    loss += weight * (CA_AT_WIDTH(logistic_loss)(ca_load(own), &by_own) +
                      CA_AT_WIDTH(logistic_loss)(-ca_load(other), &by_other));
    ca_store(own, weight * by_own);
    ca_store(other, -weight * by_other);
    for (size_t i = 0, row = start; i < count; i++, row++)
      CA_AT_WIDTH(backward_row)
    (c, components + row * c->width, domains + 2 * row, own[i], other[i]);
  }
  return ca_vec_sum(loss);
}
