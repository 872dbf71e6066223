/* The small containers that the graph algorithms share. */
#ifndef CA_GRAPH_CONTAINERS_H
#define CA_GRAPH_CONTAINERS_H

#include "graph.h"

#include <string.h>

/* Loops over nodes poll this often, since one node costs at most a pass over the edges. */
#define POLL_EVERY 64

static inline int set_size(const ca_sets *sets, int i) {
  return sets->start[i + 1] - sets->start[i];
}

typedef struct {
  int size, capacity, *items;
} buffer;

static inline buffer new_buffer(const ca_host *host, int capacity) {
  return (buffer){0, capacity + 1, CA_NEW(host, int, capacity + 1)};
}

static inline void append(const ca_host *host, buffer *out, int item) {
  if (out->size == out->capacity) {
    out->capacity *= 2;
    out->items =
        memcpy(CA_NEW(host, int, out->capacity), out->items, (size_t)out->size * sizeof(int));
  }
  out->items[out->size++] = item;
}

/* A set of nodes in the order of their arrival, which empties in the time that it took to fill. */
typedef struct {
  int size, *items;
  char *has;
} node_set;

static inline node_set new_node_set(const ca_host *host, int nodes) {
  return (node_set){0, CA_NEW(host, int, nodes), CA_ZEROS(host, char, nodes)};
}

static inline void add(node_set *set, int node) {
  if (!set->has[node]) {
    set->has[node] = 1;
    set->items[set->size++] = node;
  }
}

static inline void add_all(node_set *set, const ca_sets *sets, int i) {
  CA_EACH (node, *sets, i)
    add(set, *node);
}

static inline void clear(node_set *set) {
  while (set->size)
    set->has[set->items[--set->size]] = 0;
}

/* Adds all that `steps` can reach from the set, leaving only nodes in `through` (NULL: any). */
static inline void spread(node_set *set, const ca_sets *steps, const char *through) {
  for (int i = 0; i < set->size; i++)
    if (!through || through[set->items[i]])
      add_all(set, steps, set->items[i]);
}

/* A binary heap that yields the node of lowest rank. */
typedef struct {
  int size;
  long long *keys;
} heap;

static inline void push(heap *queue, int rank, int node) {
  const long long key = (long long)rank << 32 | node;
  int at = queue->size++;
  for (; at > 0 && queue->keys[(at - 1) / 2] > key; at = (at - 1) / 2)
    queue->keys[at] = queue->keys[(at - 1) / 2];
  queue->keys[at] = key;
}

static inline int pop(heap *queue) {
  long long *keys = queue->keys;
  const long long first = keys[0], last = keys[--queue->size];
  int at = 0;
  for (int child = 1; child < queue->size; at = child, child = 2 * at + 1) {
    child += keys[child + 1] < keys[child]; /* the slot past the end still holds `last` */
    if (keys[child] >= last)
      break;
    keys[at] = keys[child];
  }
  keys[at] = last;
  return (int)(first & 0xffffffff);
}

/* A hash set of positive keys. */
typedef struct {
  int bits;
  uint64_t *keys;
} key_set;

static inline key_set new_key_set(const ca_host *host, int count) {
  int bits = 1;
  while (1 << bits < 2 * count)
    bits++;
  return (key_set){bits, CA_ZEROS(host, uint64_t, 1 << bits)};
}

/* The slot that holds `key`, or the zero where it would go. */
static inline uint64_t *find_key(const key_set *set, uint64_t key) {
  size_t slot = ca_graph_slot(key, set->bits);
  while (set->keys[slot] && set->keys[slot] != key)
    slot = (slot + 1) % ((size_t)1 << set->bits);
  return set->keys + slot;
}

/* Only a directed edge's key depends on the order of its ends. */
static inline uint64_t edge_key(int from, int to, int kind) {
  const int swap = kind != CA_DIRECTED && from > to;
  return (uint64_t)(swap ? to : from) << 33 | (uint64_t)(swap ? from : to) << 2 | (uint64_t)kind;
}

#endif
