/* The design's kernels at one vector width. */
#include "../numeric/simd.h"

CA_KERNEL void CA_AT_WIDTH(warp)(const ca_marginal *m, int count, const double *x, double *warped,
                                 double *squashed) {
  const ca_vec min = ca_splat(m->min), max = ca_splat(m->max);
  const double skew = m->skew, anchor = m->anchor;
  const double centre = skew != 0 ? m->warped_centre : m->centre;
  const double precision = skew != 0 ? m->warped_precision : m->precision;
  for (int i = 0; i < count; i += CA_LANES) {
    ca_vec t = ca_vec_min(ca_vec_max(ca_load_some(x + i, (size_t)(count - i), m->min), min), max);
    if (skew != 0)
      t = skew * ca_vec_log(ca_vec_max(skew * (t - anchor), ca_splat(DBL_MIN)));
    t = (t - centre) * precision;
    ca_store(warped + i, t);
    ca_store(squashed + i, t * ca_vec_rsqrt(t * t + SQUASH, 3));
  }
}

CA_INLINE ca_vec CA_AT_WIDTH(basis_at)(const bound_basis *basis, int i) {
  const ca_vec x = ca_load(basis->values + i);
  if (basis->shape == CA_BASIS_LEVEL)
    return ca_select(x == ca_splat(basis->level), ca_splat(2), ca_splat(0)) - basis->centre;
  if (basis->shape == CA_BASIS_STEP)
    return ca_select(x > ca_splat(basis->level), ca_splat(2), ca_splat(0)) - basis->centre;
  if (basis->shape != CA_BASIS_CURVE)
    return (x - basis->centre) * basis->slope;
  ca_vec previous = ca_splat(1), curve = x;
  for (int k = 0; k < basis->index; k++) {
    const ca_vec next = (x + x) * curve - previous;
    previous = curve;
    curve = next;
  }
  return curve - basis->centre - basis->slope * ca_load(basis->warped + i);
}

/* Writes the term, or with `adds` adds `scale` times it. `right` may have the shape of one. */
CA_KERNEL void CA_AT_WIDTH(term)(bound_basis left, bound_basis right, int count, int adds,
                                 double scale, double *out) {
  for (int i = 0; i < count; i += CA_LANES) {
    ca_vec value = CA_AT_WIDTH(basis_at)(&left, i);
    if (right.shape != CA_BASIS_ONE)
      value *= CA_AT_WIDTH(basis_at)(&right, i);
    ca_store(out + i, adds ? ca_load(out + i) + scale * value : value);
  }
}
