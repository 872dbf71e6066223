/* One step of Adam (Kingma and Ba 2015) at one vector width. */
#include "../numeric/simd.h"

/* Weight decay is an L2 term in the gradient. `size` is a multiple of 8. The constant `tiny` keeps
 * the moments of dead units from decaying into subnormal numbers, which are slow. */
CA_KERNEL void CA_AT_WIDTH(adam_step)(adam *state, size_t size, double decay,
                                      const double *gradient, double *parameters) {
  const double beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8, tiny = 1e-40;
  state->first_bias *= beta1;
  state->second_bias *= beta2;
  const double rate = state->rate / (1 - state->first_bias), unbias = 1 / (1 - state->second_bias);
  const double *anchor = state->anchor;
  double *first = state->first, *second = state->second;
  for (size_t i = 0; i < size; i += CA_LANES) {
    const ca_vec p = ca_load(parameters + i);
    const ca_vec g = ca_load(gradient + i) + decay * (anchor ? p - ca_load(anchor + i) : p);
    const ca_vec m = beta1 * ca_load(first + i) + ((1 - beta1) * g + tiny);
    const ca_vec v = beta2 * ca_load(second + i) + ((1 - beta2) * g * g + tiny);
    ca_store(first + i, m);
    ca_store(second + i, v);
    ca_store(parameters + i, p - rate * m * ca_vec_rsqrt(v * unbias + epsilon * epsilon, 2));
  }
}
