#include "rng.h"

#include <math.h>

static uint64_t split_mix(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

ca_rng ca_rng_stream(uint64_t seed, uint64_t task) {
  uint64_t state = seed ^ split_mix(&task);
  ca_rng rng;
  for (int i = 0; i < 4; i++)
    rng.state[i] = split_mix(&state);
  return rng;
}

/* Marsaglia's polar method. */
double ca_rng_normal(ca_rng *rng) {
  for (;;) {
    const double u = 2 * ca_rng_uniform(rng) - 1, v = 2 * ca_rng_uniform(rng) - 1;
    const double radius = u * u + v * v;
    if (radius < 1)
      return u * sqrt(-2 * log(radius) / radius);
  }
}

void ca_rng_shuffle(ca_rng *rng, int *items, int count) {
  for (int i = count - 1; i > 0; i--) {
    const int j = ca_rng_below(rng, i + 1), held = items[i];
    items[i] = items[j];
    items[j] = held;
  }
}

int *ca_fixed_shuffle(const ca_host *host, int count) {
  ca_rng rng = ca_rng_stream(0, 0);
  int *items = CA_NEW(host, int, count);
  for (int i = 0; i < count; i++)
    items[i] = i;
  ca_rng_shuffle(&rng, items, count);
  return items;
}
