#include "sampler.h"

#include "../base/sort.h"

#include <limits.h>
#include <string.h>

#define MAX_ATTEMPTS 60
/* After this many attempts, only a derived column can still reject a row. */
#define CHOOSY_ATTEMPTS 6

typedef struct {
  ca_inputs inputs;
  /* One chunk of each column. */
  double **columns;
  double *noise, *scratch;
  char *is_valid, *is_plausible;
  int wants_plausible;
  /* The first block that failed, and on which column. */
  size_t failed_block;
  int failed_column;
} workspace;

typedef struct {
  const ca_network *network;
  int size;
  uint64_t seed;
  double *const *out;
  /* Where each column starts in its pool. */
  const int *offsets;
  workspace *workspaces;
} job;

/* Puts `value` at a random place among the first i + 1, so that the array fills in random order. */
static inline void deal(ca_rng *rng, double *out, int i, double value) {
  const int place = ca_rng_below(rng, i + 1);
  out[i] = value;
  out[i] = out[place];
  out[place] = value;
}

/* Donors are taken in turn, so that all are used equally often, and then shuffled. */
static void deal_donors(ca_rng *rng, const ca_pool *pool, size_t first, int rows, double *out) {
  if (pool->count == 0) {
    memset(out, 0, (size_t)rows * sizeof *out);
    return;
  }
  int donor = (int)(first % (size_t)pool->count);
  for (int i = 0; i < rows; i++) {
    deal(rng, out, i, pool->values[donor]);
    donor = donor + 1 < pool->count ? donor + 1 : 0;
  }
}

/* One uniform from each of `rows` equal strata. */
static void deal_uniforms(ca_rng *rng, int rows, double *out) {
  const double start = 1e-9 + (1 - 2e-9) * ca_rng_uniform(rng), step = 1.0 / rows;
  for (int i = 0; i < rows; i++)
    deal(rng, out, i, (start + i) * step);
}

/* Keeps draws within the observed range, and on the column's grid if it has one. */
static void keep_to_support(const ca_marginal *m, const ca_conditional *c, int rows, double *x) {
  const double min = m->min, max = m->max;
  for (int i = 0; i < rows; i++) {
    const double raised = x[i] > min ? x[i] : min;
    x[i] = raised < max ? raised : max;
  }
  for (int i = 0; i < rows && c->grid_count > 1; i++) {
    const double *pair = c->grid + ca_count_below(c->grid + 1, c->grid_count - 2, x[i]);
    x[i] = pair[x[i] - pair[0] > pair[1] - x[i]];
  }
  for (int i = 0; i < rows && m->given == CA_GIVEN_WHOLE && !c->grid_count; i++)
    x[i] = floor(x[i] + 0.5);
}

static void pass_gates(ca_rng *rng, workspace *w, const ca_conditional *c, double *out) {
  const int rows = w->inputs.rows;
  /* Last gate first, so that an earlier one has the last word. */
  for (int k = c->gate_count - 1; k >= 0; k--) {
    if (c->gates[k].classes == 0)
      continue;
    deal_uniforms(rng, rows, w->noise);
    ca_draw_ordinal(&w->inputs, c->gates + k, w->noise, w->scratch);
    for (int i = 0; i < rows; i++)
      out[i] = w->scratch[i] > 0 ? c->gate_values[k] : out[i];
  }
}

/* Returns whether every row's value is possible. */
static int derive(workspace *w, const ca_marginal *m, const ca_rule *rule, int rows, double *out) {
  const double tolerance = CA_RULE_TOLERANCE * (m->max - m->min);
  const int is_code = m->given >= CA_GIVEN_ORDERED,
            is_whole = is_code || m->given == CA_GIVEN_WHOLE;
  /* Whole numbers that fit an integer go on fitting one. */
  const double reach = is_whole && fmax(m->max, -m->min) <= INT_MAX ? INT_MAX : 1e100;
  const double min = m->min >= 0 ? 0 : -reach, max = is_code ? m->max : reach;
  int all_valid = 1;
  for (int i = 0; i < rows; i++) {
    const double exact = ca_rule_value(rule, (const double *const *)w->columns, (size_t)i);
    const double kept = fmin(fmax(is_whole ? floor(exact + 0.5) : exact, min), max);
    const int is_valid = fabs(kept - exact) <= tolerance;
    out[i] = kept;
    all_valid &= is_valid;
    w->is_valid[i] = (char)(w->is_valid[i] && is_valid);
  }
  return all_valid;
}

static void draw_column(const job *j, ca_rng *rng, workspace *w, int column, size_t first,
                        int rows) {
  const ca_marginal *m = j->network->marginals + column;
  const ca_conditional *c = j->network->conditionals + column;
  const ca_pillow pillow = j->network->problem.pillows[column];
  double *out = w->columns[column];
  w->inputs.pillow = pillow;
  w->inputs.slot_of = pillow.members;
  first += (size_t)j->offsets[column];

  if (c->family == CA_FAMILY_RESAMPLED) {
    deal_donors(rng, &c->pool, first, rows, out);
  } else if (c->family == CA_FAMILY_ORDINAL) {
    deal_uniforms(rng, rows, w->noise);
    ca_draw_ordinal(&w->inputs, &c->ordinal, w->noise, out);
  } else if (c->family == CA_FAMILY_LOCATION) {
    deal_donors(rng, &c->pool, first, rows, w->noise);
    ca_draw_location(&w->inputs, m, &c->location, w->noise, out, w->scratch, w->is_plausible);
    /* Moving such a draw to the end of the range would bend a tight relation. */
    for (int i = 0; i < rows && w->wants_plausible && !c->gate_count; i++)
      w->is_valid[i] = (char)(w->is_valid[i] & w->is_plausible[i]);
    keep_to_support(m, c, rows, out);
  } else {
    for (int i = 0; i < rows; i++)
      out[i] = c->gate_values[c->gate_count];
  }
  pass_gates(rng, w, c, out);
}

/* Returns a derived column that some row fails, or -1. */
static int draw_chunk(const job *j, ca_rng *rng, workspace *w, size_t first, int rows) {
  const ca_network *network = j->network;
  int failed = -1;
  ca_inputs_reset(&w->inputs, rows);
  memset(w->is_valid, 1, (size_t)rows);
  for (int position = 0; position < network->problem.table.columns; position++) {
    const int column = network->problem.order[position];
    const ca_rule *rule = network->conditionals[column].rule;
    if (!rule)
      draw_column(j, rng, w, column, first, rows);
    else if (!derive(w, network->marginals + column, rule, rows, w->columns[column]))
      failed = column;
  }
  return failed;
}

/* Copies up to `wanted` valid rows to the output, and returns their number. */
static int keep_rows(const job *j, const workspace *w, int rows, size_t first, int wanted) {
  int kept = 0;
  for (int start = 0; start < rows && kept < wanted;) {
    const char *invalid = memchr(w->is_valid + start, 0, (size_t)(rows - start));
    const int end = invalid ? (int)(invalid - w->is_valid) : rows;
    const int run = end - start < wanted - kept ? end - start : wanted - kept;
    for (int column = 0; column < j->network->problem.table.columns; column++)
      memcpy(j->out[column] + first + kept, w->columns[column] + start, run * sizeof(double));
    kept += run;
    start = end + 1;
  }
  return kept;
}

static void block_task(void *context, size_t block, int worker) {
  const job *j = context;
  workspace *w = j->workspaces + worker;
  const size_t first = block * CA_CHUNK;
  const int wanted = ca_chunk_rows((int)first, j->size);
  ca_rng rng = ca_rng_stream(j->seed, block + 1);
  for (int done = 0, attempt = 0; done < wanted && w->failed_column < 0; attempt++) {
    const double ample = attempt ? ldexp(wanted - done + 4, attempt) : wanted;
    const int rows = (int)fmin(ample, CA_CHUNK);
    const size_t start = attempt ? (size_t)ca_rng_below(&rng, INT_MAX) : first;
    w->wants_plausible = attempt < CHOOSY_ATTEMPTS;
    const int failed = draw_chunk(j, &rng, w, start, rows);
    done += keep_rows(j, w, rows, first + (size_t)done, wanted - done);
    if (done < wanted && attempt == MAX_ATTEMPTS) {
      w->failed_block = block;
      w->failed_column = failed;
    }
  }
}

static workspace new_workspace(const ca_host *host, const ca_network *network) {
  const int columns = network->problem.table.columns;
  const workspace w = {.inputs = ca_inputs_new(host, network->marginals, columns),
                       .columns = CA_NEW(host, double *, columns),
                       .noise = CA_NEW(host, double, CA_STRIDE),
                       .scratch = CA_NEW(host, double, CA_STRIDE),
                       .is_valid = CA_NEW(host, char, CA_CHUNK),
                       .is_plausible = CA_NEW(host, char, CA_CHUNK),
                       .failed_block = SIZE_MAX,
                       .failed_column = -1};
  for (int column = 0; column < columns; column++)
    w.columns[column] = w.inputs.raw + CA_STRIDE * column;
  return w;
}

int ca_sample_network(const ca_host *host, const ca_network *network, int size, uint64_t seed,
                      double *const *columns) {
  const int count = network->problem.table.columns;
  ca_rng rng = ca_rng_stream(seed, 0);
  int *offsets = CA_NEW(host, int, count);
  for (int column = 0; column < count; column++)
    offsets[column] = ca_rng_below(&rng, network->conditionals[column].pool.count);
  job j = {network, size, seed, columns, offsets, CA_NEW(host, workspace, host->threads)};
  for (int worker = 0; worker < host->threads; worker++)
    j.workspaces[worker] = new_workspace(host, network);
  ca_run_tasks(host, ((size_t)size + CA_CHUNK - 1) / CA_CHUNK, block_task, &j);

  const workspace *first_failure = j.workspaces;
  for (int worker = 1; worker < host->threads; worker++)
    if (j.workspaces[worker].failed_block < first_failure->failed_block)
      first_failure = j.workspaces + worker;
  return first_failure->failed_column;
}
