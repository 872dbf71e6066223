/* The sums behind a slope and its two variances, at one vector width. */
#include "../numeric/simd.h"

CA_KERNEL pair_sums CA_AT_WIDTH(sum_pair)(size_t count, const double *ys, const double *xs,
                                          const double *inflation) {
  ca_vec xx = {0}, xy = {0}, yy = {0}, xxyy = {0}, xxxy = {0}, xxxx = {0};
  for (size_t i = 0; i < count; i += CA_LANES) {
    const ca_vec x = ca_load_some(xs + i, count - i, 0), y = ca_load_some(ys + i, count - i, 0);
    const ca_vec square = x * x, inflated = square * ca_load_some(inflation + i, count - i, 0);
    xx += square;
    xy += x * y;
    yy += y * y;
    xxyy += inflated * (y * y);
    xxxy += inflated * (x * y);
    xxxx += inflated * square;
  }
  return (pair_sums){ca_vec_sum(xx),   ca_vec_sum(xy),   ca_vec_sum(yy),
                     ca_vec_sum(xxyy), ca_vec_sum(xxxy), ca_vec_sum(xxxx)};
}
