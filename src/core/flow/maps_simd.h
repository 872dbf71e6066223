/* The monotone maps at one vector width. A curved map supplies `_value`, which also gives the
 * slope, and `_backward`. Shifts, bounds, tails and the inverse are shared. */
#include "../numeric/simd.h"

#define curve CA_AT_WIDTH(curve)
#define search CA_AT_WIDTH(search)

/* One map in each lane. */
typedef struct {
  ca_vec shift;
  /* The bounded parameters, and the derivative of each by its raw value. */
  ca_vec p[MOST_PARAMETERS - 1], squeeze[MOST_PARAMETERS - 1];
} curve;

/* Deep sigmoidal flow (definition D.8): the logit of a weighted mean of sigmoids. The parameters
 * are the weights, rates and centres. The weights' total cancels in the logit. */

CA_INLINE void CA_AT_WIDTH(sigmoidal_prepare)(ca_vec *p) {
  CA_UNROLL
  for (int j = 0; j < SIGMOIDS; j++) {
    p[j] = ca_vec_exp_in_range(p[j]);
    p[SIGMOIDS + j] = ca_vec_exp_in_range(p[SIGMOIDS + j]);
    /* Sigmoids that started equal would stay equal. */
    p[2 * SIGMOIDS + j] += 0.5 * j - 0.25 * (SIGMOIDS - 1);
  }
}

/* `sums` gets the weighted sums of the sigmoids, of their complements and of their slopes. */
CA_INLINE void CA_AT_WIDTH(sigmoidal_terms)(const ca_vec *p, ca_vec x, ca_vec *up, ca_vec *down,
                                            ca_vec *sums) {
  sums[0] = sums[1] = sums[2] = ca_splat(0);
  CA_UNROLL
  for (int j = 0; j < SIGMOIDS; j++) {
    const ca_vec odds_against = ca_vec_exp_in_range((p[2 * SIGMOIDS + j] - x) * p[SIGMOIDS + j]);
    up[j] = 1.0 / (1.0 + odds_against);
    down[j] = odds_against * up[j];
    sums[0] += p[j] * up[j];
    sums[1] += p[j] * down[j];
    sums[2] += p[j] * p[SIGMOIDS + j] * up[j] * down[j];
  }
}

CA_INLINE ca_vec CA_AT_WIDTH(sigmoidal_value)(const ca_vec *p, ca_vec x, ca_vec *slope) {
  ca_vec up[SIGMOIDS], down[SIGMOIDS], sums[3];
  CA_AT_WIDTH(sigmoidal_terms)(p, x, up, down, sums);
  const ca_vec reciprocal = 1.0 / (sums[0] * sums[1]);
  *slope = sums[2] * (sums[0] + sums[1]) * reciprocal;
  return ca_vec_log(sums[0] * sums[0] * reciprocal);
}

/* From the derivatives by the value and by the slope, to those by the parameters and by x. */
CA_INLINE ca_vec CA_AT_WIDTH(sigmoidal_backward)(const ca_vec *p, ca_vec x, ca_vec by_value,
                                                 ca_vec by_slope, ca_vec *by_p) {
  ca_vec up[SIGMOIDS], down[SIGMOIDS], sums[3], by_x = ca_splat(0);
  CA_AT_WIDTH(sigmoidal_terms)(p, x, up, down, sums);
  const ca_vec over_up = 1.0 / sums[0], over_down = 1.0 / sums[1];
  const ca_vec by_up = (by_value - by_slope * sums[2] * over_up) * over_up;
  const ca_vec by_down = -(by_value + by_slope * sums[2] * over_down) * over_down;
  const ca_vec by_slopes = by_slope * (over_up + over_down);
  CA_UNROLL
  for (int j = 0; j < SIGMOIDS; j++) {
    const ca_vec rate = p[SIGMOIDS + j], bell = p[j] * up[j] * down[j];
    const ca_vec direct = by_slopes * rate * bell;
    const ca_vec through_x = rate * (bell * (by_up - by_down) + direct * (down[j] - up[j]));
    by_p[j] = p[j] * (by_up * up[j] + by_down * down[j]) + direct;
    by_p[SIGMOIDS + j] = through_x * (x - p[2 * SIGMOIDS + j]) + direct;
    by_p[2 * SIGMOIDS + j] = -through_x;
    by_x += through_x;
  }
  return by_x;
}

/* Sum-of-squares flow (definition D.9): the integral of a constant plus the square of a
 * polynomial in u = x / edge. The polynomial is its starting value plus 1 - u^2 times a cubic,
 * whose coefficients are the parameters. So the slope is one at the edges, where data are scarce.
 */

CA_INLINE void CA_AT_WIDTH(polynomial_prepare)(ca_vec *p) {
  CA_UNROLL
  for (int l = POLYNOMIAL_TERMS - 1; l >= 2; l--)
    p[l] = l < CUBIC_TERMS ? p[l] - p[l - 2] : -p[l - 2];
  p[0] += starting_root;
}

CA_INLINE ca_vec CA_AT_WIDTH(polynomial_root)(const ca_vec *p, ca_vec u) {
  ca_vec root = p[POLYNOMIAL_TERMS - 1];
  CA_UNROLL
  for (int l = POLYNOMIAL_TERMS - 2; l >= 0; l--)
    root = root * u + p[l];
  return root;
}

/* The integral from 0 of u^l times the polynomial, over u^(l + 1). */
CA_INLINE ca_vec CA_AT_WIDTH(polynomial_moment)(const ca_vec *p, ca_vec u, int l) {
  ca_vec sum = p[POLYNOMIAL_TERMS - 1] * (1.0 / (l + POLYNOMIAL_TERMS));
  CA_UNROLL
  for (int m = POLYNOMIAL_TERMS - 2; m >= 0; m--)
    sum = sum * u + p[m] * (1.0 / (l + m + 1));
  return sum;
}

CA_INLINE ca_vec CA_AT_WIDTH(polynomial_value)(const ca_vec *p, ca_vec x, ca_vec *slope) {
  const ca_vec u = x * (1 / traits[CA_POLYNOMIAL].edge), root = CA_AT_WIDTH(polynomial_root)(p, u);
  ca_vec sum = ca_splat(0);
  CA_UNROLL
  for (int l = POLYNOMIAL_TERMS - 1; l >= 0; l--)
    sum = sum * u + p[l] * CA_AT_WIDTH(polynomial_moment)(p, u, l);
  *slope = least_slope + root * root;
  return x * (least_slope + sum);
}

CA_INLINE ca_vec CA_AT_WIDTH(polynomial_backward)(const ca_vec *p, ca_vec x, ca_vec by_value,
                                                  ca_vec by_slope, ca_vec *by_p) {
  const double unit = 1 / traits[CA_POLYNOMIAL].edge;
  const ca_vec u = x * unit, root = CA_AT_WIDTH(polynomial_root)(p, u);
  ca_vec twice_power = ca_splat(2), twice_derivative = ca_splat(0);
  CA_UNROLL
  for (int l = 0; l < POLYNOMIAL_TERMS; l++) {
    by_p[l] =
        twice_power * (by_value * x * CA_AT_WIDTH(polynomial_moment)(p, u, l) + by_slope * root);
    if (l + 1 < POLYNOMIAL_TERMS)
      twice_derivative += (l + 1) * unit * p[l + 1] * twice_power;
    twice_power *= u;
  }
  CA_UNROLL
  for (int l = 0; l < CUBIC_TERMS; l++)
    by_p[l] -= by_p[l + 2];
  return by_value * (least_slope + root * root) + by_slope * root * twice_derivative;
}

/* What the maps share. */

CA_INLINE void CA_AT_WIDTH(load_curve)(ca_map map, const double *raw, size_t ld, curve *c) {
  c->shift = ca_load(raw);
  CA_UNROLL
  for (int i = 0; i < traits[map].parameters - 1; i++) {
    const ca_vec given = ca_load(raw + (i + 1) * ld);
    const ca_vec factor = 1.0 / (1.0 + ca_vec_abs(given) * (1 / traits[map].bound));
    c->p[i] = given * factor;
    c->squeeze[i] = factor * factor;
  }
  if (map == CA_SIGMOIDAL)
    CA_AT_WIDTH(sigmoidal_prepare)(c->p);
  if (map == CA_POLYNOMIAL)
    CA_AT_WIDTH(polynomial_prepare)(c->p);
}

CA_INLINE ca_vec CA_AT_WIDTH(within_edges)(ca_map map, ca_vec x) {
  return ca_vec_min(ca_vec_max(x, ca_splat(-traits[map].edge)), ca_splat(traits[map].edge));
}

/* The value before the shift. */
CA_INLINE ca_vec CA_AT_WIDTH(value)(ca_map map, const curve *c, ca_vec x, ca_vec *slope) {
  if (map == CA_AFFINE) {
    *slope = ca_vec_exp_in_range(c->p[0]);
    return x * *slope;
  }
  const ca_vec inside = CA_AT_WIDTH(within_edges)(map, x);
  const ca_vec y = map == CA_SIGMOIDAL ? CA_AT_WIDTH(sigmoidal_value)(c->p, inside, slope)
                                       : CA_AT_WIDTH(polynomial_value)(c->p, inside, slope);
  return y + *slope * (x - inside);
}

/* The search for the x at which a curve takes the value `wanted`. */
typedef struct {
  curve c;
  ca_vec wanted, x, low, high, last_step;
  ca_mask open;
} search;

/* A step of Newton's method, or of bisection once the root is bracketed and Newton's step would
 * leave the bracket or fail to halve. Until then every step heads for the root, and in the tails it
 * is exact. A lane that has converged is left alone, so that its neighbours cannot affect it. */
CA_INLINE void CA_AT_WIDTH(search_step)(ca_map map, search *s) {
  ca_vec slope;
  const ca_vec x = s->x, excess = CA_AT_WIDTH(value)(map, &s->c, x, &slope) - s->wanted;
  const ca_mask above = (ca_mask)(excess > 0.0);
  s->high = ca_select(above, x, s->high);
  s->low = ca_select(above, s->low, x);
  const ca_vec newton = x - excess / slope, step = ca_vec_abs(newton - x), width = s->high - s->low;
  /* The error after a step this small is its square. */
  const ca_mask far = (ca_mask)(step > 1e-7 * (1.0 + ca_vec_abs(x)));
  const ca_mask stalled = (ca_mask)(step > ca_vec_min(width, 0.5 * s->last_step));
  const ca_vec next =
      ca_select(far & stalled & (ca_mask)(width < HUGE_VAL), 0.5 * (s->low + s->high), newton);
  s->last_step = ca_vec_abs(next - x);
  s->x = ca_select(s->open, next, x);
  s->open &= far;
}

/* Each step waits on the last, so several searches take turns to keep the processor busy. */
CA_INLINE void CA_AT_WIDTH(solve)(ca_map map, size_t vectors, const double *raw, size_t ld,
                                  const double *y, double *x) {
  search searches[SEARCHES];
  for (size_t v = 0; v < vectors; v++) {
    search *s = searches + v;
    CA_AT_WIDTH(load_curve)(map, raw + v * CA_LANES, ld, &s->c);
    s->x = s->wanted = ca_load(y + v * CA_LANES) - s->c.shift;
    s->high = s->last_step = ca_splat(HUGE_VAL);
    s->low = -s->high;
    s->open = ~(ca_mask){0};
  }
  for (int step = 0, open = 1; open && step < MOST_STEPS; step++) {
    ca_mask any = {0};
    for (size_t v = 0; v < vectors; v++) {
      CA_AT_WIDTH(search_step)(map, searches + v);
      any |= searches[v].open;
    }
    open = ca_any(any);
  }
  for (size_t v = 0; v < vectors; v++)
    ca_store(x + v * CA_LANES, searches[v].x);
}

CA_INLINE void CA_AT_WIDTH(forward_loop)(ca_map map, int rows, const double *raw, size_t ld,
                                         const double *x, double *y, double *log_det) {
  for (int i = 0; i < rows; i += CA_LANES) {
    curve c;
    ca_vec slope;
    CA_AT_WIDTH(load_curve)(map, raw + i, ld, &c);
    ca_store(y + i, CA_AT_WIDTH(value)(map, &c, ca_load(x + i), &slope) + c.shift);
    if (log_det)
      ca_store(log_det + i, ca_load(log_det + i) + (map == CA_AFFINE ? c.p[0] : ca_vec_log(slope)));
  }
}

CA_INLINE void CA_AT_WIDTH(inverse_loop)(ca_map map, int rows, const double *raw, size_t ld,
                                         const double *y, double *x) {
  for (int i = 0; i < rows && map == CA_AFFINE; i += CA_LANES) {
    curve c;
    CA_AT_WIDTH(load_curve)(map, raw + i, ld, &c);
    ca_store(x + i, (ca_load(y + i) - c.shift) * ca_vec_exp_in_range(-c.p[0]));
  }
  for (int i = 0; i < rows && map != CA_AFFINE; i += SEARCHES * CA_LANES) {
    const size_t left = (size_t)(rows - i) / CA_LANES;
    CA_AT_WIDTH(solve)(map, left < SEARCHES ? left : SEARCHES, raw + i, ld, y + i, x + i);
  }
}

CA_INLINE void CA_AT_WIDTH(backward_loop)(ca_map map, int rows, double *raw, size_t ld,
                                          const double *x, const double *by_log_det,
                                          double *gradient) {
  for (int i = 0; i < rows; i += CA_LANES) {
    curve c;
    ca_vec slope, by_p[MOST_PARAMETERS - 1];
    CA_AT_WIDTH(load_curve)(map, raw + i, ld, &c);
    const ca_vec at = ca_load(x + i), by_y = ca_load(gradient + i),
                 by_log = ca_load(by_log_det + i);
    CA_AT_WIDTH(value)(map, &c, at, &slope);
    ca_vec by_x = by_y * slope;
    if (map == CA_AFFINE) {
      by_p[0] = by_x * at + by_log;
    } else {
      const ca_vec inside = CA_AT_WIDTH(within_edges)(map, at);
      const ca_vec by_slope = by_log / slope + by_y * (at - inside);
      const ca_vec by_inside =
          map == CA_SIGMOIDAL ? CA_AT_WIDTH(sigmoidal_backward)(c.p, inside, by_y, by_slope, by_p)
                              : CA_AT_WIDTH(polynomial_backward)(c.p, inside, by_y, by_slope, by_p);
      by_x = ca_select((ca_mask)(at == inside), by_inside, by_x);
    }
    ca_store(gradient + i, by_x);
    ca_store(raw + i, by_y);
    CA_UNROLL
    for (int p = 0; p < traits[map].parameters - 1; p++)
      ca_store(raw + i + (p + 1) * ld, by_p[p] * c.squeeze[p]);
  }
}

CA_KERNEL void CA_AT_WIDTH(forward)(ca_map map, int rows, const double *raw, size_t ld,
                                    const double *x, double *y, double *log_det) {
  WITH_CONSTANT_MAP(CA_AT_WIDTH(forward_loop), map, rows, raw, ld, x, y, log_det);
}

CA_KERNEL void CA_AT_WIDTH(inverse)(ca_map map, int rows, const double *raw, size_t ld,
                                    const double *y, double *x) {
  WITH_CONSTANT_MAP(CA_AT_WIDTH(inverse_loop), map, rows, raw, ld, y, x);
}

CA_KERNEL void CA_AT_WIDTH(backward)(ca_map map, int rows, double *raw, size_t ld, const double *x,
                                     const double *by_log_det, double *gradient) {
  WITH_CONSTANT_MAP(CA_AT_WIDTH(backward_loop), map, rows, raw, ld, x, by_log_det, gradient);
}
