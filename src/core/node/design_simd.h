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

CA_INLINE ca_vec CA_AT_WIDTH(atom_at)(const bound_atom *atom, int i) {
  const ca_vec x = ca_load(atom->values + i);
  if (atom->shape == CA_ATOM_LEVEL)
    return ca_select(x == ca_splat(atom->level), ca_splat(2), ca_splat(0)) - atom->centre;
  if (atom->shape != CA_ATOM_WAVE)
    return (x - atom->centre) * atom->slope;
  ca_vec previous = ca_splat(1), wave = x;
  for (int k = 0; k < atom->index; k++) {
    const ca_vec next = (x + x) * wave - previous;
    previous = wave;
    wave = next;
  }
  return wave - atom->centre - atom->slope * ca_load(atom->warped + i);
}

/* Writes the term, or with `adds` adds `scale` times it. `right` may have the shape of one. */
CA_KERNEL void CA_AT_WIDTH(term)(bound_atom left, bound_atom right, int count, int adds,
                                 double scale, double *out) {
  for (int i = 0; i < count; i += CA_LANES) {
    ca_vec value = CA_AT_WIDTH(atom_at)(&left, i);
    if (right.shape != CA_ATOM_ONE)
      value *= CA_AT_WIDTH(atom_at)(&right, i);
    ca_store(out + i, adds ? ca_load(out + i) + scale * value : value);
  }
}
