/* Vector types and arithmetic at one width. Include simd.h rather than this file. */

typedef double ca_vec __attribute__((vector_size(CA_WIDTH)));
/* The bits of a ca_vec. Cast a comparison to it: all ones where true. */
typedef uint64_t ca_mask __attribute__((vector_size(CA_WIDTH)));

CA_INLINE ca_vec ca_splat(double x) {
  return x - (ca_vec){0};
}

CA_INLINE ca_vec ca_load(const double *from) {
  ca_vec x;
  memcpy(&x, from, sizeof x);
  return x;
}

CA_INLINE void ca_store(double *to, ca_vec x) {
  memcpy(to, &x, sizeof x);
}

/* Loads up to `count` values, and puts `fill` in the other lanes. */
CA_INLINE ca_vec ca_load_some(const double *from, size_t count, double fill) {
  if (count >= CA_LANES)
    return ca_load(from);
  double lanes[CA_LANES];
  for (size_t i = 0; i < CA_LANES; i++)
    lanes[i] = i < count ? from[i] : fill;
  return ca_load(lanes);
}

CA_INLINE void ca_store_some(double *to, size_t count, ca_vec x) {
  if (count >= CA_LANES)
    ca_store(to, x);
  else
    memcpy(to, &x, count * sizeof(double));
}

CA_INLINE ca_vec ca_select(ca_mask where, ca_vec yes, ca_vec no) {
  return (ca_vec)((where & (ca_mask)yes) | (~where & (ca_mask)no));
}

CA_INLINE int ca_any(ca_mask where) {
  uint64_t any = 0;
  CA_UNROLL
  for (int i = 0; i < CA_LANES; i++)
    any |= where[i];
  return any != 0;
}

CA_INLINE double ca_vec_sum(ca_vec x) {
  double sum = x[0];
  CA_UNROLL
  for (int i = 1; i < CA_LANES; i++)
    sum += x[i];
  return sum;
}

/* A NaN in `x` comes through both of these. */
CA_INLINE ca_vec ca_vec_min(ca_vec x, ca_vec limit) {
  return ca_select((ca_mask)(x > limit), limit, x);
}

CA_INLINE ca_vec ca_vec_max(ca_vec x, ca_vec limit) {
  return ca_select((ca_mask)(x < limit), limit, x);
}

CA_INLINE ca_vec ca_vec_abs(ca_vec x) {
  return (ca_vec)((ca_mask)x & (UINT64_MAX >> 1));
}

/* 1 / sqrt(x) for positive normal x. The first guess has 4 good bits, and each Newton step doubles
 * them: two steps suit an optimiser's step size, and four give full precision. */
CA_INLINE ca_vec ca_vec_rsqrt(ca_vec x, int steps) {
  const ca_vec half = x * 0.5;
  ca_vec y = (ca_vec)(0x5fe6eb50c7b537a9U - ((ca_mask)x >> 1));
  CA_UNROLL
  for (int i = 0; i < steps; i++)
    y *= 1.5 - half * y * y;
  return y;
}

/* For x from -708 to 709, with relative error under 1e-15. */
CA_INLINE ca_vec ca_vec_exp_in_range(ca_vec x) {
  /* Adding 1.5 * 2^52 rounds to a whole number, and leaves it in the low bits. */
  const ca_vec shifted = x * 0x1.71547652b82fep0 + 0x1.8p52, k = shifted - 0x1.8p52;
  const ca_vec r = x - k * 0x1.62e42feep-1 - k * 0x1.a39ef35793c76p-33;
  const ca_vec r2 = r * r, r4 = r2 * r2;
  const ca_vec low = 1.0 / 2 + r * (1.0 / 6) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const ca_vec middle = 1.0 / 720 + r * (1.0 / 5040) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const ca_vec high = 1.0 / 3628800 + r * (1.0 / 39916800) + r2 * (1.0 / 479001600);
  const ca_vec series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
  return series * (ca_vec)(((ca_mask)shifted + 1023U) << 52);
}

/* Gives 0 below -708 and infinity above 709. */
CA_INLINE ca_vec ca_vec_exp(ca_vec x) {
  const ca_vec y = ca_vec_exp_in_range(x);
  return ca_select((ca_mask)(x > 709.0), ca_splat(HUGE_VAL),
                   (ca_vec)(~(ca_mask)(x < -708.0) & (ca_mask)y));
}

/* For positive normal x, with relative error under 1e-15. Infinity and NaN give NaN. */
CA_INLINE ca_vec ca_vec_log(ca_vec x) {
  /* Split x into 2^k m, with m between sqrt(1/2) and sqrt(2). */
  const uint64_t root_half = 0x3fe6a09e667f3bcdU, one = 0x3ff0000000000000U;
  const ca_mask bits = (ca_mask)x + (one - root_half);
  const ca_vec k = (ca_vec)(bits >> 52 | 0x4330000000000000U) - (0x1p52 + 1023);
  const ca_vec m = (ca_vec)((bits & 0x000fffffffffffffU) + root_half);
  /* log m = 2 atanh(s). */
  const ca_vec s = (m - 1.0) / (m + 1.0), s2 = s * s, s4 = s2 * s2, s8 = s4 * s4;
  const ca_vec low = 2.0 / 3 + s2 * (2.0 / 5) + s4 * (2.0 / 7 + s2 * (2.0 / 9));
  const ca_vec high = 2.0 / 11 + s2 * (2.0 / 13) + s4 * (2.0 / 15 + s2 * (2.0 / 17));
  const ca_vec series = s * 2.0 + s * s2 * (low + s8 * (high + s8 * (2.0 / 19)));
  return k * 0x1.62e42fefa39efp-1 + series + x * 0.0;
}
