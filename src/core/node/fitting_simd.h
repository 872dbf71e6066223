/* The fitting workspace's kernel at one vector width. */
#include "../numeric/simd.h"

CA_KERNEL void CA_AT_WIDTH(weigh)(int count, const double *weights, const double *x, double *out) {
  for (int i = 0; i < count; i += CA_LANES) {
    const size_t left = (size_t)(count - i);
    ca_store(out + i, ca_load_some(weights + i, left, 0) * ca_load_some(x + i, left, 0));
  }
}
