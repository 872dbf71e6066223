/* Runs the tree, the sampler, the rule search and the blend on random tables. */
#include "test_host.h"

#include "../../src/core/model/blend.h"
#include "../../src/core/model/sampler.h"
#include "../../src/core/numeric/simd.h"
#include "../../src/core/tree/tree.h"

enum { COLUMNS = 8, SIZE = 1500 };

static const ca_given given[COLUMNS] = {CA_GIVEN_NUMBER,  CA_GIVEN_CATEGORICAL, CA_GIVEN_WHOLE,
                                        CA_GIVEN_ORDERED, CA_GIVEN_NUMBER,      CA_GIVEN_NUMBER,
                                        CA_GIVEN_NUMBER,  CA_GIVEN_NUMBER};
static const int coded[COLUMNS] = {0, 1, 0, 1, 0, 0, 0, 0};
static const int order[COLUMNS] = {0, 1, 2, 3, 4, 5, 6, 7};

static ca_table random_table(const ca_host *host, ca_rng *rng, int rows, int is_weighted) {
  double *values = CA_NEW(host, double, rows *COLUMNS), *weights = CA_NEW(host, double, rows);
  for (int i = 0; i < rows; i++) {
    const double x = ca_rng_normal(rng), noise = ca_rng_normal(rng);
    const double row[COLUMNS] = {x,
                                 ca_rng_below(rng, 5),
                                 floor(exp(2 + x + noise)),
                                 (x + noise > 0) + (x + noise > 1),
                                 ca_rng_below(rng, 3) ? 0 : exp(noise),
                                 sin(x) + noise / ca_rng_uniform(rng),
                                 x * x,
                                 4};
    for (int column = 0; column < COLUMNS; column++)
      values[column * rows + i] = row[column];
    weights[i] = is_weighted ? ca_rng_uniform(rng) : 1;
  }
  return (ca_table){rows, COLUMNS, values, weights};
}

static double **new_columns(const ca_host *host, size_t rows) {
  double **columns = CA_NEW(host, double *, COLUMNS);
  for (int column = 0; column < COLUMNS; column++)
    columns[column] = CA_NEW(host, double, rows);
  return columns;
}

static void check_tree(const ca_host *host, const ca_factorisation *problem) {
  const double bandwidths[COLUMNS] = {0.1, 0, 2, 0, 0.1, 1, 0.1, 0};
  ca_tree *tree = ca_tree_new(host, problem, bandwidths, 1e-4);
  const size_t rows = ca_tree_count(tree, 100000);
  double *weights = CA_NEW(host, double, rows + 1), mass = 0;
  ca_tree_fill(tree, new_columns(host, rows), weights);
  for (size_t i = 0; i < rows; i++)
    mass += weights[i];
  CHECK(mass < 1 + 1e-9);
}

static void check_sampler(const ca_host *host, const ca_factorisation *problem) {
  ca_rule found[COLUMNS];
  const ca_rule *rules[COLUMNS] = {0};
  const int count = ca_find_rules(host, &problem->table, order, coded, found);
  for (int k = 0; k < count; k++)
    rules[found[k].column] = found + k;
  CHECK(problem->table.rows < 20 || rules[6]);

  ca_network network;
  double **columns = new_columns(host, SIZE);
  CHECK(ca_fit_network(host, problem, given, rules, SIZE, 1, &network) < 0);
  CHECK(ca_sample_network(host, &network, SIZE, 2, columns) < 0);
  for (int column = 0; column < COLUMNS; column++)
    for (int i = 0; i < SIZE; i++)
      CHECK(isfinite(columns[column][i]));
  const ca_blend blend = ca_choose_blend(host, &problem->table, order, COLUMNS,
                                         (const double *const *)columns, SIZE, 0.75);
  CHECK(blend.lambda > 0 && blend.lambda <= 0.75);
}

int main(void) {
  const int sizes[] = {5, 9, 33, 250, 1025, 2300};
  ca_rng rng = ca_rng_stream(1, 0);
  for (int round = 0; round < 18; round++) {
    const ca_host host = test_host(1 + round % 2);
    ca_simd_limit(16 << (round / 6));
    ca_pillow pillows[COLUMNS];
    for (int column = 0; column < COLUMNS; column++)
      pillows[column] = (ca_pillow){ca_rng_below(&rng, column + 1), order};
    const ca_factorisation problem = {random_table(&host, &rng, sizes[round % 6], round % 5 == 0),
                                      order, pillows};
    check_tree(&host, &problem);
    check_sampler(&host, &problem);
    test_release();
  }
  return test_finish();
}
