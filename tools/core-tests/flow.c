/* Trains, applies and recombines flows of every kind, at each vector width and on two threads. */
#include "test_host.h"

#include "../../src/core/flow/training.h"
#include "../../src/core/numeric/kernels.h"
#include "../../src/core/numeric/simd.h"
#include "../../src/core/transfer/transfer.h"

enum { MOST_COLUMNS = 16, DOMAINS = 7, MEMBERS = 2, TARGET_ROWS = 3, NEW_ROWS = 1100 };

static double *identity(const ca_host *host, size_t d) {
  double *matrix = CA_ZEROS(host, double, d *d);
  for (size_t j = 0; j < d; j++)
    matrix[j + j * d] = 1;
  return matrix;
}

static double *filled(const ca_host *host, size_t count, double value) {
  double *x = CA_NEW(host, double, count);
  for (size_t i = 0; i < count; i++)
    x[i] = value;
  return x;
}

/* Domains of 3, 14, 25, ... rows, whose last column is nonlinear in the first. */
static ca_panel draw_panel(const ca_host *host, int d, int domains, ca_rng *rng) {
  int *starts = CA_ZEROS(host, int, domains + 1);
  for (int k = 0; k < domains; k++)
    starts[k + 1] = starts[k] + TARGET_ROWS + 11 * k;
  const size_t rows = (size_t)starts[domains];
  double *values = CA_NEW(host, double, rows *d), *weights = CA_NEW(host, double, rows);
  for (int j = 0; j < d; j++)
    for (int k = 0; k < domains; k++) {
      const double scale = 0.3 + ca_rng_uniform(rng);
      for (int i = starts[k]; i < starts[k + 1]; i++)
        values[i + j * rows] = scale * ca_rng_normal(rng);
    }
  for (size_t i = 0; i < rows; i++) {
    values[i + (d - 1) * rows] += 0.5 * values[i] * values[i];
    weights[i] = 0.5 + ca_rng_uniform(rng);
  }
  return (ca_panel){(int)rows, d, domains, values, weights, starts};
}

static void point_at_columns(double *matrix, size_t rows, int d, double **columns) {
  for (int j = 0; j < d; j++)
    columns[j] = matrix + j * rows;
}

/* Returns the panel's components. */
static double *check_round_trip(const ca_host *host, const ca_member *member,
                                const ca_panel *panel) {
  const size_t rows = (size_t)panel->rows, cells = rows * panel->columns;
  double *components = CA_NEW(host, double, cells), *log_det = CA_NEW(host, double, rows);
  double *back = memcpy(CA_NEW(host, double, cells), panel->values, cells * sizeof(double));
  double *row_columns[MOST_COLUMNS], *component_columns[MOST_COLUMNS];
  point_at_columns(back, rows, panel->columns, row_columns);
  point_at_columns(components, rows, panel->columns, component_columns);
  ca_to_components(host, member, panel->rows, (const double *const *)row_columns, components,
                   log_det);
  memset(back, 0, cells * sizeof(double));
  ca_from_components(host, member, panel->rows, (const double *const *)component_columns,
                     row_columns);
  ca_add_scaled(cells, -1, panel->values, back);
  CHECK(ca_all_within(cells, back, -1e-9, 1e-9) && ca_all_within(rows, log_det, -100, 100));
  return components;
}

static const ca_prior *fit_prior(const ca_host *host, ca_panel panel, const double *components) {
  const int d = panel.columns;
  panel.values = components;
  const ca_moments moments = ca_panel_moments(host, &panel);
  double *basis = identity(host, d), *regressions = CA_NEW(host, double, ca_chain_size(d));
  ca_fit_chains(host, &moments, 1, basis, regressions);
  ca_prior *prior = CA_NEW(host, ca_prior, 1);
  *prior = (ca_prior){d, 1, basis, basis, regressions, filled(host, 1, 1), moments.means, basis};
  return prior;
}

static void check_recombination(const ca_host *host, const ca_member *members, ca_rng *rng) {
  const int d = members->flow.shape.columns, combinations = d <= 5 ? (int)pow(TARGET_ROWS, d) : 0;
  const ca_panel target = draw_panel(host, d, 1, rng);
  double *made = CA_NEW(host, double, NEW_ROWS *d), *columns[MOST_COLUMNS],
         bounds[2 * MOST_COLUMNS];
  point_at_columns(made, NEW_ROWS, d, columns);
  for (int e = 0; e < 2 * d; e++)
    bounds[e] = e % 2 ? 2 : -2;
  const ca_recombination request = {.size = NEW_ROWS,
                                    .draws_prior = 1,
                                    .combinations = combinations,
                                    .seed = 1,
                                    .bounds = members->prior ? bounds : NULL,
                                    .columns = columns,
                                    .weights =
                                        combinations ? CA_NEW(host, double, NEW_ROWS) : NULL};
  ca_recombine(host, members, MEMBERS, &target, &request);
  CHECK(ca_all_within((size_t)NEW_ROWS * d, made, -100, 100));
  CHECK(!combinations || ca_all_within(NEW_ROWS, request.weights, 0.03, 8));
}

static void check_mechanism(ca_method method, ca_map map, int d, int epochs) {
  const ca_host host = test_host(2);
  ca_rng rng = ca_rng_stream((uint64_t)d, (uint64_t)map);
  const ca_panel panel = draw_panel(&host, d, DOMAINS, &rng);
  const ca_moments moments = ca_panel_moments(&host, &panel);
  double *unmixing = identity(&host, d);
  ca_diagonalise_jointly(&host, &moments, unmixing);
  const int checkpoints[] = {1, epochs};
  const ca_training settings = {.method = method,
                                .shape = {d, 2, 5, map, method == CA_CONTRASTIVE},
                                .epochs = epochs,
                                .batch_rows = 37,
                                .classifier_hidden = 3,
                                .learning_rate = 0.01,
                                .weight_decay = 0.01,
                                .checkpoints = checkpoints,
                                .checkpoint_count = epochs ? 2 : 0,
                                .unmixing = unmixing};
  const ca_trained *trained = ca_train(&host, &panel, &settings, MEMBERS);
  ca_member members[MEMBERS];
  for (int m = 0; m < MEMBERS; m++) {
    CHECK(!trained[m].diverged && trained[m].records > 1);
    const double *last = trained[m].parameters + (epochs ? ca_flow_size(&settings.shape) : 0);
    members[m] = (ca_member){ca_flow_new(&host, &settings.shape, last), filled(&host, d, 0),
                             filled(&host, d, 1), NULL};
    const double *components = check_round_trip(&host, members + m, &panel);
    if (method == CA_LIKELIHOOD)
      members[m].prior = fit_prior(&host, panel, components);
  }
  check_recombination(&host, members, &rng);
  test_release();
}

int main(void) {
  const int widths[] = {2, 5, MOST_COLUMNS};
  for (int bytes = 16; bytes <= 64; bytes *= 2) {
    ca_simd_limit(bytes);
    for (int map = 0; map < CA_MAP_COUNT; map++) {
      for (int w = 0; w < 3; w++) {
        check_mechanism(CA_CONTRASTIVE, (ca_map)map, widths[w], 3);
        check_mechanism(CA_LIKELIHOOD, (ca_map)map, widths[w], 3);
      }
      check_mechanism(CA_LIKELIHOOD, (ca_map)map, 3, 0);
    }
  }
  return test_finish();
}
