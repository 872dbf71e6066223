/* The distances' kernel at one vector width. */
#include "../numeric/simd.h"

CA_KERNEL void CA_AT_WIDTH(add_gaps)(size_t count, const double *x, double y, double scale,
                                     double cap, double *out) {
  for (size_t i = 0; i < count; i += CA_LANES) {
    const ca_vec gap = ca_vec_min(ca_vec_abs(ca_load_some(x + i, count - i, 0) - y), ca_splat(cap));
    ca_store_some(out + i, count - i, ca_load_some(out + i, count - i, 0) + scale * gap);
  }
}
