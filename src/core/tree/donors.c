#include "donors.h"

#include "../base/distinct.h"
#include "../base/hash.h"
#include "../base/sort.h"
#include "../numeric/kernels.h"

#include <math.h>

/* A donor this much farther than the nearest, in squared bandwidths, has a kernel that
 * underflows. */
#define NEGLIGIBLE 1416.0

/* Scratch for indexing one column after another. */
typedef struct {
  int *slots, *sizes, *rank;
  ca_keyed *sorted;
} indexer;

/* Finds the column's values in rising order, and each row's position among them. */
static void index_values(const ca_host *host, const ca_table *table, int column, indexer scratch,
                         ca_donors *donors) {
  const int n = table->rows;
  donors->values = CA_NEW(host, double, n);
  int *ids = donors->row_values = CA_NEW(host, int, n);
  donors->distinct = ca_distinct(ca_column(table, column), n, n, scratch.slots, donors->values,
                                 scratch.sizes, ids);
  for (int k = 0; k < donors->distinct; k++)
    scratch.sorted[k] = (ca_keyed){donors->values[k], k};
  ca_sort_keyed(scratch.sorted, donors->distinct);
  for (int k = 0; k < donors->distinct; k++) {
    donors->values[k] = scratch.sorted[k].key;
    scratch.rank[scratch.sorted[k].index] = k;
  }
  for (int i = 0; i < n; i++)
    ids[i] = ids[i] < 0 ? -1 : scratch.rank[ids[i]];
}

static void choose_members(const ca_host *host, ca_donors *all, int column, ca_pillow pillow,
                           const double *bandwidths) {
  ca_donors *donors = all + column;
  int *members = donors->members = CA_NEW(host, int, pillow.size);
  donors->width = pillow.size;
  for (int k = 0; k < pillow.size; k++) {
    members[k] = pillow.members[k];
    if (all[members[k]].distinct > all[members[0]].distinct) {
      members[k] = members[0];
      members[0] = pillow.members[k];
    }
  }
  donors->precision = CA_NEW(host, double, pillow.size);
  for (int k = 0; k < pillow.size; k++)
    donors->precision[k] = bandwidths[members[k]] > 0 ? 1 / bandwidths[members[k]] : INFINITY;
}

/* A counting sort of the complete rows by their first coordinate. */
static int sort_rows(const ca_donors *all, int column, int n, int *ends, int *rows) {
  const ca_donors *donors = all + column, *key = donors->width ? all + donors->members[0] : donors;
  int count = 0;
  memset(ends, 0, ((size_t)key->distinct + 1) * sizeof *ends);
  for (int i = 0; i < n; i++)
    ends[key->row_values[i] + 1] += key->row_values[i] >= 0;
  for (int k = 0; k < key->distinct; k++)
    ends[k + 1] += ends[k];
  const int present = ends[key->distinct];
  for (int i = 0; i < n; i++)
    if (key->row_values[i] >= 0)
      rows[ends[key->row_values[i]]++] = i;
  for (int i = 0; i < present; i++) {
    int is_complete = donors->row_values[rows[i]] >= 0;
    for (int k = 1; k < donors->width; k++)
      is_complete &= all[donors->members[k]].row_values[rows[i]] >= 0;
    rows[count] = rows[i];
    count += is_complete;
  }
  return count;
}

static void gather(const ca_host *host, ca_donors *donors, const ca_table *table, const int *rows) {
  const int width = donors->width, count = donors->count;
  donors->first = CA_NEW(host, double, count);
  donors->weights = CA_NEW(host, double, count);
  donors->value_index = CA_NEW(host, int, count);
  donors->coordinates = CA_NEW(host, double, (size_t)count *(size_t)width);
  for (int i = 0; i < count; i++) {
    double *coordinates = donors->coordinates + (size_t)i * width;
    for (int k = 0; k < width; k++)
      coordinates[k] = ca_column(table, donors->members[k])[rows[i]];
    donors->first[i] = width ? coordinates[0] : 0;
    donors->weights[i] = table->weights[rows[i]];
    donors->value_index[i] = donors->row_values[rows[i]];
  }
}

ca_donors *ca_donors_new(const ca_host *host, const ca_factorisation *problem,
                         const double *bandwidths) {
  const ca_table *table = &problem->table;
  ca_donors *all = CA_NEW(host, ca_donors, table->columns);
  const indexer index = {CA_NEW(host, int, ca_hash_slots((size_t)table->rows)),
                         CA_NEW(host, int, table->rows + 1), CA_NEW(host, int, table->rows),
                         CA_NEW(host, ca_keyed, table->rows)};
  const ca_donors scratch = {.distance = CA_NEW(host, double, table->rows),
                             .mass = CA_ZEROS(host, double, table->rows),
                             .touched = CA_NEW(host, int, table->rows)};
  for (int position = 0; position < table->columns; position++) {
    const int column = problem->order[position];
    all[column] = scratch;
    index_values(host, table, column, index, all + column);
    choose_members(host, all, column, problem->pillows[column], bandwidths);
    all[column].count = sort_rows(all, column, table->rows, index.sizes, index.rank);
    gather(host, all + column, table, index.rank);
    host->poll();
  }
  return all;
}

/* Subtracting before scaling keeps donors that are equally far away exactly tied. */
static inline double squared_gap(double a, double b, double precision) {
  const double gap = (a - b) * precision;
  return a == b ? 0 : gap * gap;
}

/* Records the donor's distance, unless its first coordinate alone already rules it out. */
static inline int measure(ca_donors *donors, int i, const double *point, double *nearest) {
  const double *row = donors->coordinates + (size_t)i * donors->width;
  double distance = donors->width ? squared_gap(row[0], point[0], donors->precision[0]) : 0;
  if (distance >= *nearest + NEGLIGIBLE)
    return 0;
  for (int k = 1; k < donors->width; k++)
    distance += squared_gap(row[k], point[k], donors->precision[k]);
  donors->distance[i] = distance;
  *nearest = distance < *nearest ? distance : *nearest;
  return 1;
}

int ca_donors_branches(ca_donors *donors, const double *point, double floor, ca_branch *branches,
                       size_t *work) {
  /* Walk outward from the point, on both sides at once, while donors can still matter. */
  int high = donors->width ? ca_count_below(donors->first, donors->count, point[0]) : 0, low = high;
  double nearest = INFINITY;
  for (int up = 1, down = 1; up || down;) {
    up = up && high < donors->count && measure(donors, high, point, &nearest);
    down = down && low > 0 && measure(donors, low - 1, point, &nearest);
    high += up;
    low -= down;
  }
  *work += (size_t)(high - low) * (size_t)(donors->width + 1);

  if (isinf(nearest))
    return 0;

  /* Kernels are taken relative to the nearest donor's, so their sum never underflows. */
  double *kernel = donors->distance + low;
  int *near = donors->touched, count = 0;
  for (int i = low; i < high; i++)
    if (donors->distance[i] < nearest + NEGLIGIBLE || donors->distance[i] == nearest) {
      kernel[count] = 0.5 * (nearest - donors->distance[i]);
      near[count++] = i;
    }
  if (count == 1) {
    branches[0] = (ca_branch){donors->values[donors->value_index[near[0]]], 1};
    return 1;
  }
  ca_exp((size_t)count, kernel, kernel);

  double total = 0;
  int distinct = 0, kept = 0;
  for (int k = 0; k < count; k++) {
    const double mass = kernel[k] * donors->weights[near[k]];
    const int value = donors->value_index[near[k]];
    if (mass > 0 && donors->mass[value] == 0)
      donors->touched[distinct++] = value;
    donors->mass[value] += mass;
    total += mass;
  }
  for (int k = 0; k < distinct; k++) {
    const int value = donors->touched[k];
    const double probability = donors->mass[value] / total;
    donors->mass[value] = 0;
    if (probability > 0 && probability >= floor)
      branches[kept++] = (ca_branch){donors->values[value], probability};
  }
  return kept;
}
