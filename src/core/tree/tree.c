#include "tree.h"

#include "../base/hash.h"
#include "donors.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Many paths share a pillow's values, so their branches are remembered, in pages that are taken
 * as needed up to a fixed budget. */
#define PAGE_BYTES ((size_t)1 << 17)
#define MAX_PAGES 192
#define MAX_BUCKETS ((size_t)1 << 18)
#define WORK_BETWEEN_POLLS ((size_t)1 << 22)

typedef struct memo {
  const struct memo *next;
  int column, count;
  /* Followed by the point. */
  ca_branch branches[];
} memo;

struct ca_tree {
  const ca_host *host;
  const int *order;
  int depth, real_rows;
  double threshold;
  ca_donors *donors;
  /* For each column, room for branches that are not remembered. */
  ca_branch **spare;
  double *path, *point;

  const memo **buckets;
  size_t bucket_count, page_left;
  char *page;
  int pages;

  double *const *columns;
  double *weights;
  size_t rows, limit, work;
  /* The share of the first column's branches that this walk has passed. */
  double passed;
};

ca_tree *ca_tree_new(const ca_host *host, const ca_factorisation *problem, const double *bandwidths,
                     double threshold) {
  const int depth = problem->table.columns;
  const size_t slots = ca_hash_slots((size_t)problem->table.rows * (size_t)depth * 2);
  ca_tree *tree = CA_NEW(host, ca_tree, 1);
  *tree = (ca_tree){.host = host,
                    .order = problem->order,
                    .depth = depth,
                    .real_rows = problem->table.rows,
                    .threshold = threshold,
                    .donors = ca_donors_new(host, problem, bandwidths),
                    .spare = CA_NEW(host, ca_branch *, depth),
                    .path = CA_NEW(host, double, depth),
                    .point = CA_NEW(host, double, depth),
                    .bucket_count = slots < MAX_BUCKETS ? slots : MAX_BUCKETS};
  tree->buckets = CA_ZEROS(host, const memo *, tree->bucket_count);
  for (int column = 0; column < depth; column++)
    tree->spare[column] = CA_NEW(host, ca_branch, tree->donors[column].distinct);
  return tree;
}

/* NULL once the budget is spent. */
static memo *take_memo(ca_tree *tree, size_t bytes) {
  if (bytes > tree->page_left) {
    if (tree->pages >= MAX_PAGES)
      return NULL;
    const size_t pages = bytes / PAGE_BYTES + 1;
    tree->page = CA_NEW(tree->host, char, pages *PAGE_BYTES);
    tree->page_left = pages * PAGE_BYTES;
    tree->pages += (int)pages;
  }
  tree->page_left -= bytes;
  return (memo *)(void *)(tree->page + tree->page_left);
}

static const ca_branch *find_branches(ca_tree *tree, int column, int *count) {
  ca_donors *donors = tree->donors + column;
  const size_t point_bytes = (size_t)donors->width * sizeof(double);
  uint64_t hash = ca_hash(0, column);
  for (int k = 0; k < donors->width; k++)
    hash = ca_hash(hash, tree->point[k] = tree->path[donors->members[k]]);
  const memo **bucket = tree->buckets + (hash & (tree->bucket_count - 1));
  for (const memo *known = *bucket; known; known = known->next)
    if (known->column == column &&
        memcmp(known->branches + known->count, tree->point, point_bytes) == 0) {
      *count = known->count;
      return known->branches;
    }

  ca_branch *branches = tree->spare[column];
  *count = ca_donors_branches(donors, tree->point, tree->threshold, branches, &tree->work);
  const size_t branch_bytes = (size_t)*count * sizeof(ca_branch);
  memo *fresh = take_memo(tree, sizeof(memo) + branch_bytes + point_bytes);
  if (fresh) {
    *fresh = (memo){*bucket, column, *count};
    memcpy(fresh->branches, branches, branch_bytes);
    memcpy(fresh->branches + *count, tree->point, point_bytes);
    *bucket = fresh;
  }
  return branches;
}

static void keep_path(ca_tree *tree, double weight) {
  if (tree->weights) {
    for (int column = 0; column < tree->depth; column++)
      tree->columns[column][tree->rows] = tree->path[column];
    tree->weights[tree->rows] = weight;
  }
  tree->rows++;
}

/* The recursion is as deep as there are columns, of which the caller allows a thousand. */
static void walk(ca_tree *tree, int level, double weight) { // NOLINT(misc-no-recursion)
  const int column = tree->order[level];
  int count;
  const ca_branch *branches = find_branches(tree, column, &count);
  tree->work += (size_t)count + 16;
  if (tree->work > WORK_BETWEEN_POLLS) {
    tree->work = 0;
    tree->host->poll();
    ca_report(tree->host->progress, (tree->passed + (tree->weights != NULL)) / 2);
  }
  for (int k = 0; k < count && tree->rows <= tree->limit; k++) {
    const double reached = weight * branches[k].probability;
    if (reached < tree->threshold || reached == 0)
      continue;
    tree->path[column] = branches[k].value;
    if (level == 0)
      tree->passed = (double)k / count;
    if (level + 1 < tree->depth)
      walk(tree, level + 1, reached);
    else
      keep_path(tree, reached);
  }
}

static size_t walk_all(ca_tree *tree, size_t limit, double *const *columns, double *weights) {
  tree->rows = 0;
  tree->limit = limit;
  tree->columns = columns;
  tree->weights = weights;
  walk(tree, 0, 1);
  return tree->rows;
}

/* With no pruning, and a donor for every point, each combination of the roots leads to a row. */
static double fewest_rows(const ca_tree *tree) {
  double rows = 1;
  for (int column = 0; column < tree->depth; column++) {
    const ca_donors *donors = tree->donors + column;
    int exact = 0;
    for (int k = 0; k < donors->width; k++)
      exact += isinf(donors->precision[k]) != 0;
    if (tree->threshold > 0 || exact > 1 || donors->count < tree->real_rows)
      return 0;
    rows *= donors->width ? 1 : donors->distinct;
  }
  return rows;
}

size_t ca_tree_count(ca_tree *tree, size_t limit) {
  if (fewest_rows(tree) > (double)limit)
    return limit + 1;
  return walk_all(tree, limit, NULL, NULL);
}

void ca_tree_fill(ca_tree *tree, double *const *columns, double *weights) {
  walk_all(tree, SIZE_MAX, columns, weights);
}
