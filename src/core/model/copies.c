#include "copies.h"

#include "../base/hash.h"

#include <math.h>

/* Repeats are copies if independent columns would give fewer than this share of them. */
#define CHANCE_SHARE 0.02

static int same_values(const ca_table *table, int from, int to, int a, int b) {
  for (int column = from; column < to; column++) {
    const double *x = ca_column(table, column);
    if (x[a] != x[b] && !(isnan(x[a]) && isnan(x[b])))
      return 0;
  }
  return 1;
}

typedef struct {
  int *slots;
  size_t slot_count;
  uint64_t *hashes;
} row_index;

/* Groups rows by the columns from `from` up to `to`, and returns the number of repeats. */
static int group_rows(const ca_table *table, int from, int to, row_index index, int *first) {
  memset(index.hashes, 0, (size_t)table->rows * sizeof *index.hashes);
  memset(index.slots, -1, index.slot_count * sizeof *index.slots);
  for (int column = from; column < to; column++) {
    const double *x = ca_column(table, column);
    for (int i = 0; i < table->rows; i++)
      index.hashes[i] = ca_hash(index.hashes[i], x[i]);
  }
  int repeats = 0;
  for (int i = 0; i < table->rows; i++) {
    size_t slot = index.hashes[i] & (index.slot_count - 1);
    while (index.slots[slot] >= 0 && (index.hashes[index.slots[slot]] != index.hashes[i] ||
                                      !same_values(table, from, to, index.slots[slot], i)))
      slot = (slot + 1) & (index.slot_count - 1);
    if (index.slots[slot] < 0)
      index.slots[slot] = i;
    first[i] = index.slots[slot];
    repeats += first[i] != i;
  }
  return repeats;
}

int ca_find_copies(const ca_host *host, const ca_table *table, int *original) {
  const int n = table->rows;
  const size_t slots = ca_hash_slots((size_t)n);
  const row_index index = {CA_NEW(host, int, slots), slots, CA_NEW(host, uint64_t, n)};
  const int repeats = group_rows(table, 0, table->columns, index, original);
  if (repeats == 0 || repeats == n - 1)
    return 0;

  /* The expected number of identical pairs, from how often distinct rows agree in each column. */
  int *first = CA_NEW(host, int, n), *seen = CA_NEW(host, int, n);
  const double distinct = n - repeats, distinct_pairs = distinct * (distinct - 1) / 2;
  double expected = (double)n * (n - 1) / 2;
  for (int column = 0; column < table->columns && expected >= CHANCE_SHARE * repeats; column++) {
    group_rows(table, column, column + 1, index, first);
    memset(seen, 0, (size_t)n * sizeof *seen);
    double agreeing = 0;
    for (int i = 0; i < n; i++)
      if (original[i] == i)
        agreeing += seen[first[i]]++;
    expected *= (agreeing + 0.5) / (distinct_pairs + 0.5);
    host->poll();
  }
  return expected < CHANCE_SHARE * repeats;
}
