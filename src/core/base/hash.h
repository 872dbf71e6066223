/* Hashing of doubles, for open-addressing tables. */
#ifndef CA_HASH_H
#define CA_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Folds a value into a running hash. The two zeros hash alike. */
static inline uint64_t ca_hash(uint64_t hash, double value) {
  const double signless = value + 0.0;
  uint64_t bits;
  memcpy(&bits, &signless, sizeof bits);
  hash = (hash ^ bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 29);
}

/* A power of two that leaves a table of `count` entries at most half full. */
static inline size_t ca_hash_slots(size_t count) {
  size_t slots = 2;
  while (slots < 2 * count)
    slots *= 2;
  return slots;
}

#endif
