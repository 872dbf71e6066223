/* Elementwise products at one vector width. */
#include "simd.h"

CA_KERNEL void CA_AT_WIDTH(multiply_add)(size_t count, const double *a, const double *b,
                                         double factor, const double *c, double *out) {
  size_t i = 0;
  for (; i + CA_LANES <= count; i += CA_LANES)
    ca_store(out + i, ca_load(a + i) * ca_load(b + i) + ca_load(c + i) * factor);
  for (; i < count; i++)
    out[i] = a[i] * b[i] + c[i] * factor;
}
