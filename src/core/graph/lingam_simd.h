/* The inner loop of DirectLiNGAM, at one vector width. */

/* Writes the sums of log cosh(u) and of u exp(-u^2 / 2), where u = a x + b y. Padding with zeros
 * adds nothing to either.
 *
 * log cosh(u) = |u| + log((1 + exp(-2|u|)) / 2). The last argument lies between 1/2 and 1, so one
 * logarithm serves the product of hundreds. */
CA_KERNEL void CA_AT_WIDTH(contrast_sums)(size_t count, double a, const double *x, double b,
                                          const double *y, double sums[2]) {
  const size_t block = (size_t)512 * CA_LANES;
  ca_vec even = ca_splat(0), odd = ca_splat(0);
  for (size_t first = 0; first < count; first += block) {
    const size_t end = first + block < count ? first + block : count;
    ca_vec product = ca_splat(1);
    for (size_t i = first; i < end; i += CA_LANES) {
      const ca_vec u = a * ca_load(x + i) + b * ca_load(y + i), size = ca_vec_abs(u);
      product *= 0.5 + 0.5 * ca_vec_exp(-2.0 * size);
      even += size;
      odd += u * ca_vec_exp(-0.5 * u * u);
    }
    even += ca_vec_log(product);
  }
  sums[0] = ca_vec_sum(even);
  sums[1] = ca_vec_sum(odd);
}

/* x = a x + b y. */
CA_KERNEL void CA_AT_WIDTH(blend)(size_t count, double a, double *x, double b, const double *y) {
  for (size_t i = 0; i < count; i += CA_LANES)
    ca_store(x + i, a * ca_load(x + i) + b * ca_load(y + i));
}
