/* The probability tree of Teshima and Sugiyama (2021), branching on distinct values. */
#ifndef CA_TREE_H
#define CA_TREE_H

#include "../base/factorisation.h"
#include "../base/host.h"

typedef struct ca_tree ca_tree;

/* One bandwidth for each column; zero stands for the identity kernel. */
ca_tree *ca_tree_new(const ca_host *host, const ca_factorisation *problem, const double *bandwidths,
                     double threshold);

/* The number of paths that survive pruning, or some number above `limit`. Stores no rows. */
size_t ca_tree_count(ca_tree *tree, size_t limit);

/* Writes the surviving paths, one array for each column, and their weights. */
void ca_tree_fill(ca_tree *tree, double *const *columns, double *weights);

#endif
