#include "conditional.h"

#include "../base/sort.h"

#include <string.h>

/* A model is fitted on a random subset past these, so that no task is long. */
#define MAX_FIT_ROWS 200000
#define MAX_FIT_WORK 1e9
/* A tied numeric column with at most this many values is treated as ordered. */
#define MAX_ORDINAL_LEVELS 12
/* With fewer rows a pillow is ignored. */
#define MIN_MODEL_ROWS 3

/* One model to fit: a gate, or with `gate` equal to the number of gates, what lies past them. */
typedef struct {
  int column, gate;
} part;

typedef struct {
  const ca_host *host;
  ca_network *network;
  const ca_given *given;
  int *order;
  uint64_t seed;
  int size, has_weights, has_missing;
  double *scratch;
  part *parts;
  ca_fitting *fittings;
} job;

static void describe_task(void *context, size_t column, int worker) {
  const job *j = context;
  ca_describe_column(&j->network->problem.table, (int)column, j->given[column], j->order,
                     j->network->marginals + column,
                     j->scratch + (size_t)worker * CA_MARGINAL_SCRATCH);
}

int ca_pillow_width(const ca_marginal *marginals, ca_pillow pillow) {
  int width = 0;
  for (int k = 0; k < pillow.size; k++) {
    const ca_marginal *m = marginals + pillow.members[k];
    width += m->given == CA_GIVEN_CATEGORICAL && m->level_count > 2 ? m->level_count : 1;
  }
  return width;
}

static int is_complete(const ca_table *table, int column, ca_pillow pillow, int row) {
  int present = !isnan(ca_column(table, column)[row]);
  for (int k = 0; k < pillow.size; k++)
    present &= !isnan(ca_column(table, pillow.members[k])[row]);
  return present;
}

static int complete_rows(const job *j, int column) {
  const ca_factorisation *problem = &j->network->problem;
  if (!j->has_missing)
    return problem->table.rows;
  int count = 0;
  for (int i = 0; i < problem->table.rows; i++)
    count += is_complete(&problem->table, column, problem->pillows[column], i);
  return count;
}

static ca_family choose_family(const ca_marginal *m, ca_pillow pillow, int rows) {
  if (pillow.size == 0 || m->min == m->max || rows < MIN_MODEL_ROWS)
    return CA_FAMILY_RESAMPLED;
  if (m->level_count == 0)
    return CA_FAMILY_LOCATION;
  if (m->given == CA_GIVEN_CATEGORICAL && m->level_count > 2)
    return CA_FAMILY_CATEGORICAL;
  if (m->given >= CA_GIVEN_ORDERED || (m->is_tied && m->level_count <= MAX_ORDINAL_LEVELS))
    return CA_FAMILY_ORDINAL;
  return CA_FAMILY_LOCATION;
}

static ca_predictor new_predictor(const ca_host *host, int terms) {
  return (ca_predictor){0, CA_NEW(host, ca_term, terms), CA_NEW(host, double, terms)};
}

static ca_ordinal new_ordinal(const ca_host *host, int terms, int classes) {
  return (ca_ordinal){new_predictor(host, terms), 0, CA_NEW(host, double, classes),
                      CA_NEW(host, double, classes)};
}

static void plan_gates(const ca_host *host, const ca_marginal *m, int terms, ca_conditional *c) {
  ca_keyed by_share[CA_MAX_LEVELS];
  if (c->family == CA_FAMILY_CATEGORICAL) {
    for (int k = 0; k < m->level_count; k++)
      by_share[k] = (ca_keyed){-m->shares[k], k};
    ca_sort_keyed(by_share, m->level_count);
    c->gate_count = m->level_count - 1;
  } else if (c->family == CA_FAMILY_LOCATION && m->has_spike) {
    c->gate_count = 1;
  } else {
    return;
  }
  c->gate_values = CA_NEW(host, double, c->gate_count + 1);
  c->gates = CA_NEW(host, ca_ordinal, c->gate_count);
  for (int k = 0; k <= c->gate_count; k++)
    c->gate_values[k] =
        c->family == CA_FAMILY_CATEGORICAL ? m->levels[by_share[k].index] : m->spike;
  for (int k = 0; k < c->gate_count; k++)
    c->gates[k] = new_ordinal(host, terms, 2);
}

static int row_limit(int terms) {
  return (int)fmin(MAX_FIT_ROWS, fmax(MAX_FIT_WORK / ((terms + 1.0) * (terms + 1)), 2 * CA_CHUNK));
}

/* Weighted donors are repeated in proportion, in a pool as long as the draws that it serves. */
static int pool_size(const job *j, int rows) {
  const int wanted = j->size < MAX_FIT_ROWS ? j->size : MAX_FIT_ROWS;
  return j->has_weights && wanted > rows ? wanted : rows;
}

/* Takes the memory for a column's models, and returns the most rows that one is fitted on. */
static int plan_column(const job *j, int column, int rows, int terms) {
  const ca_marginal *m = j->network->marginals + column;
  ca_conditional *c = j->network->conditionals + column;
  c->family = choose_family(m, j->network->problem.pillows[column], rows);
  if (c->family != CA_FAMILY_RESAMPLED && rows > row_limit(terms))
    rows = row_limit(terms);
  if (c->family == CA_FAMILY_RESAMPLED && rows > MAX_FIT_ROWS)
    rows = MAX_FIT_ROWS;
  plan_gates(j->host, m, terms, c);
  if (c->family == CA_FAMILY_ORDINAL)
    c->ordinal = new_ordinal(j->host, terms, m->level_count);
  if (c->family == CA_FAMILY_LOCATION) {
    c->location.mean = new_predictor(j->host, terms);
    c->location.spread = new_predictor(j->host, terms);
    /* Whole numbers with no gaps are on their grid once rounded. */
    if (m->is_tied && !(m->given == CA_GIVEN_WHOLE && m->max - m->min < m->level_count)) {
      c->grid = m->levels;
      c->grid_count = m->level_count;
    }
  }
  if (c->family == CA_FAMILY_LOCATION || c->family == CA_FAMILY_RESAMPLED)
    c->pool = (ca_pool){rows, CA_NEW(j->host, double, pool_size(j, rows))};
  return rows;
}

/* A rule with one source, such as a square root, may give valid values only for observed ones. */
static void keep_to_observed(const job *j, const ca_rule *rule) {
  const int source = rule->sources[0];
  const ca_table *table = &j->network->problem.table;
  ca_conditional *c = j->network->conditionals + source;
  if (rule->source_count > 1 || rule->form == CA_STEP || c->family != CA_FAMILY_LOCATION ||
      j->given[rule->column] != CA_GIVEN_WHOLE || c->grid_count)
    return;
  double *grid = CA_NEW(j->host, double, table->rows);
  int count = 0;
  for (int i = 0; i < table->rows && count < MAX_FIT_ROWS; i++)
    if (!isnan(ca_column(table, source)[j->order[i]]))
      grid[count++] = ca_column(table, source)[j->order[i]];
  c->grid = grid;
  c->grid_count = ca_sort_distinct(grid, count);
}

/* The complete rows that no earlier gate has taken. */
static void select_rows(const job *j, part p, int limit, ca_fitting *fitting) {
  const ca_table *table = fitting->table;
  const ca_pillow pillow = j->network->problem.pillows[p.column];
  const ca_conditional *c = j->network->conditionals + p.column;
  const double *x = ca_column(table, p.column);
  int count = 0;
  for (int i = 0; i < table->rows && count < limit; i++) {
    const int row = j->order[i];
    int is_wanted = !j->has_missing || is_complete(table, p.column, pillow, row);
    for (int k = 0; k < p.gate && is_wanted; k++)
      is_wanted = x[row] != c->gate_values[k];
    fitting->rows[count] = row;
    count += is_wanted;
  }
  fitting->count = count;
  ca_fitting_start(fitting, p.column, pillow);
}

/* Systematic resampling, so that each donor appears as near its due as whole numbers allow. */
static void fill_pool(const job *j, const ca_fitting *fitting, const double *values, int column,
                      ca_pool *pool) {
  const int count = fitting->count;
  if (!j->has_weights || count == 0) {
    memcpy(pool->values, values, (size_t)count * sizeof *values);
    pool->count = count;
    return;
  }
  ca_rng rng = ca_rng_stream(j->seed, (uint64_t)column + 1);
  double total = 0;
  for (int i = 0; i < count; i++)
    total += fitting->weights[i];
  pool->count = pool_size(j, pool->count);
  const double start = ca_rng_uniform(&rng), step = total / pool->count;
  double reach = fitting->weights[0];
  for (int k = 0, donor = 0; k < pool->count; k++) {
    while (reach < (start + k) * step && donor + 1 < count)
      reach += fitting->weights[++donor];
    const int place = ca_rng_below(&rng, k + 1);
    pool->values[k] = place < k ? pool->values[place] : 0;
    pool->values[place] = values[donor];
  }
}

static void fit_task(void *context, size_t task, int worker) {
  static const double no_and_yes[] = {0, 1};
  const job *j = context;
  const part p = j->parts[task];
  const ca_marginal *m = j->network->marginals + p.column;
  ca_conditional *c = j->network->conditionals + p.column;
  ca_fitting *fitting = j->fittings + worker;
  const int terms = ca_term_limit(j->network->marginals, j->network->problem.pillows[p.column]);
  select_rows(j, p, c->family == CA_FAMILY_RESAMPLED ? c->pool.count : row_limit(terms), fitting);

  if (p.gate < c->gate_count) {
    for (int i = 0; i < fitting->count; i++)
      fitting->response[i] = fitting->response[i] == c->gate_values[p.gate];
    ca_fit_ordinal(fitting, no_and_yes, 2, c->gates + p.gate);
  } else if (c->family == CA_FAMILY_ORDINAL) {
    ca_fit_ordinal(fitting, m->levels, m->level_count, &c->ordinal);
  } else if (c->family == CA_FAMILY_LOCATION && fitting->count >= MIN_MODEL_ROWS) {
    ca_fit_location(fitting, m, &c->location, fitting->by_row[2]);
    fill_pool(j, fitting, fitting->by_row[2], p.column, &c->pool);
  } else if (c->family != CA_FAMILY_CATEGORICAL) {
    /* Too few rows past a spike are donors for a model with no terms. */
    for (int i = 0; i < fitting->count && c->family == CA_FAMILY_LOCATION; i++)
      fitting->response[i] = (fitting->response[i] - m->centre) * m->precision;
    fill_pool(j, fitting, fitting->response, p.column, &c->pool);
  }
}

static void inspect_rows(job *j) {
  const ca_table *table = &j->network->problem.table;
  ca_rng rng = ca_rng_stream(j->seed, 0);
  j->order = CA_NEW(j->host, int, table->rows);
  for (int i = 0; i < table->rows; i++) {
    j->order[i] = i;
    j->has_weights |= table->weights[i] != table->weights[0];
  }
  ca_rng_shuffle(&rng, j->order, table->rows);
  j->scratch = CA_NEW(j->host, double, (size_t)j->host->threads *CA_MARGINAL_SCRATCH);
  ca_run_tasks(j->host, (size_t)table->columns, describe_task, j);
  for (int column = 0; column < table->columns; column++)
    j->has_missing |= j->network->marginals[column].rows < table->rows;
}

static int larger(int a, int b) {
  return a > b ? a : b;
}

static void fit_parts(job *j, int rows, int terms) {
  const ca_network *network = j->network;
  const int columns = network->problem.table.columns;
  int count = 0, pillow_size = 0, free = 1;
  for (int column = 0; column < columns; column++)
    count += network->conditionals[column].gate_count + 1;
  j->parts = CA_NEW(j->host, part, count);
  count = 0;
  for (int column = 0; column < columns; column++) {
    const ca_conditional *c = network->conditionals + column;
    for (int gate = 0; gate <= c->gate_count && c->family != CA_FAMILY_DERIVED; gate++)
      j->parts[count++] = (part){column, gate};
    pillow_size = larger(pillow_size, network->problem.pillows[column].size);
    free =
        larger(free, c->family == CA_FAMILY_ORDINAL ? network->marginals[column].level_count : 1);
  }
  j->fittings = CA_NEW(j->host, ca_fitting, j->host->threads);
  for (int worker = 0; worker < j->host->threads; worker++)
    j->fittings[worker] = ca_fitting_new(j->host, &network->problem.table, network->marginals,
                                         rows + 1, pillow_size, terms, free);
  ca_run_tasks(j->host, (size_t)count, fit_task, j);
}

int ca_fit_network(const ca_host *host, const ca_factorisation *problem, const ca_given *given,
                   const ca_rule *const *rules, int size, uint64_t seed, ca_network *network) {
  const int columns = problem->table.columns;
  *network = (ca_network){*problem, CA_NEW(host, ca_marginal, columns),
                          CA_ZEROS(host, ca_conditional, columns)};
  job j = {.host = host, .network = network, .given = given, .seed = seed, .size = size};
  inspect_rows(&j);

  int most_rows = 0, most_terms = 0;
  for (int position = 0; position < columns; position++) {
    const int column = problem->order[position], rows = complete_rows(&j, column);
    const ca_pillow pillow = problem->pillows[column];
    if (rows == 0 || ca_pillow_width(network->marginals, pillow) > CA_MAX_PILLOW_WIDTH)
      return column;
    if (rules[column]) {
      network->conditionals[column] =
          (ca_conditional){.family = CA_FAMILY_DERIVED, .rule = rules[column]};
      keep_to_observed(&j, rules[column]);
      continue;
    }
    const int terms = ca_term_limit(network->marginals, pillow);
    most_rows = larger(most_rows, plan_column(&j, column, rows, terms));
    most_terms = larger(most_terms, terms);
    host->poll();
  }
  fit_parts(&j, most_rows, most_terms);
  return -1;
}
