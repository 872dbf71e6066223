/* Random streams: xoshiro256++ seeded by SplitMix64 (Blackman and Vigna 2021).
 * Derive one stream per task, never per thread, so results do not follow the thread count. */
#ifndef CA_RNG_H
#define CA_RNG_H

#include "host.h"

#include <stdint.h>

typedef struct {
  uint64_t state[4];
} ca_rng;

ca_rng ca_rng_stream(uint64_t seed, uint64_t task);
double ca_rng_normal(ca_rng *rng);
void ca_rng_shuffle(ca_rng *rng, int *items, int count);
/* The numbers below `count`, always in the same shuffled order. */
int *ca_fixed_shuffle(const ca_host *host, int count);

static inline uint64_t ca_rotate_left(uint64_t x, int bits) {
  return (x << bits) | (x >> (64 - bits));
}

static inline uint64_t ca_rng_bits(ca_rng *rng) {
  uint64_t *s = rng->state;
  const uint64_t result = ca_rotate_left(s[0] + s[3], 23) + s[0];
  const uint64_t shifted = s[1] << 17;
  s[2] ^= s[0];
  s[3] ^= s[1];
  s[1] ^= s[2];
  s[0] ^= s[3];
  s[2] ^= shifted;
  s[3] = ca_rotate_left(s[3], 45);
  return result;
}

/* Uniform, strictly between 0 and 1. */
static inline double ca_rng_uniform(ca_rng *rng) {
  return ((double)(int64_t)(ca_rng_bits(rng) >> 12) + 0.5) * 0x1p-52;
}

/* Uniform on 0 to bound - 1. */
static inline int ca_rng_below(ca_rng *rng, int bound) {
  return (int)(ca_rng_uniform(rng) * bound);
}

#endif
