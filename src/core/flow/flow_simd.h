/* The flow's elementwise steps at one vector width. `rows` is a multiple of 8. */
#include "../numeric/simd.h"

/* ReLU's backward pass: zeroes x wherever `gate` is not positive. */
CA_KERNEL void CA_AT_WIDTH(pass_active)(int rows, int columns, size_t ld, const double *gate,
                                        double *x) {
  for (int j = 0; j < columns; j++, gate += ld, x += ld)
    for (int i = 0; i < rows; i += CA_LANES)
      ca_store(x + i, ca_select((ca_mask)(ca_load(gate + i) > 0.0), ca_load(x + i), ca_splat(0)));
}

CA_KERNEL void CA_AT_WIDTH(clip)(int rows, int columns, size_t ld, const double *x, double *y) {
  for (int j = 0; j < columns; j++, x += ld, y += ld)
    for (int i = 0; i < rows; i += CA_LANES)
      ca_store(y + i, ca_vec_min(ca_vec_max(ca_load(x + i), ca_splat(-reach)), ca_splat(reach)));
}

/* Clipping's backward pass: adds `by_clipped` to `by_x` wherever x is within reach. */
CA_KERNEL void CA_AT_WIDTH(add_unclipped)(int rows, int columns, size_t ld, const double *x,
                                          const double *by_clipped, double *by_x) {
  for (int j = 0; j < columns; j++, x += ld, by_clipped += ld, by_x += ld)
    for (int i = 0; i < rows; i += CA_LANES) {
      const ca_mask within = (ca_mask)(ca_vec_abs(ca_load(x + i)) < reach);
      ca_store(by_x + i,
               ca_load(by_x + i) + ca_select(within, ca_load(by_clipped + i), ca_splat(0)));
    }
}
