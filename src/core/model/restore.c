/* Each node is regressed on its pillow, with whatever steps, curves and products the data show, and
 * each omitted column is tested against what is left. The strongest joins the pillow, and the rest
 * are tested again, since one missing arrow can break several independences. */
#include "restore.h"

#include <math.h>

/* The chance of restoring one absent arrow is at most the first, which keeps nine tenths of what
 * omitting it gains. The chance of restoring any is at most the second. */
#define PAIR_LEVEL 0.006
#define GRAPH_LEVEL 0.05
/* Most effects are monotone, so a square gets this share of a pair's level. */
#define SQUARE_SHARE 0.1
/* A missed shape would pass for a missing arrow, so shapes are taken on slight evidence. */
#define SHAPE_EVIDENCE 5.0
#define MAX_SHAPES 12
/* A category with fewer rows is not tested. */
#define MIN_LEVEL_ROWS 4
#define MAX_LEVELS_TESTED 24
#define MAX_WIDTH 320

typedef struct {
  double largest, sum;
  int count;
} tally;

typedef struct {
  ca_search search;
  double *target;
  /* By column: whether the node is conditioned on it, and its linear and square statistics. */
  char *is_given;
  tally *linear, *square;
} workspace;

typedef struct {
  const ca_evidence *evidence;
  const ca_variable *variables;
  const int *is_tested;
  /* By column: which of its linear terms are tested, and how many. */
  int (*pieces)[MAX_LEVELS_TESTED], *piece_counts;
  double level;
  int *restored;
  workspace *workspaces;
} job;

static void count(tally *t, double statistic) {
  *t = (tally){fmax(t->largest, statistic), t->sum + statistic, t->count + 1};
}

/* Of several chi-squareds: the better of Bonferroni's bound on the largest, and their sum by Wilson
 * and Hilferty's approximation. Indicators of all the categories repeat one degree of freedom. */
static double p_value(tally t) {
  const double single = t.count * erfc(sqrt(t.largest / 2));
  if (t.count < 2)
    return t.count ? single : 1;
  const double variance = 2 / (9.0 * t.count / 2);
  const double z = (cbrt(t.sum / t.count) - 1 + variance) / sqrt(variance);
  return 2 * fmin(single, erfc(z / sqrt(2)) / 2);
}

static void regress(const job *j, workspace *w, int column, int piece) {
  const ca_table *table = &j->evidence->problem.table;
  ca_feature_values(j->variables, ca_linear_feature(j->variables, column, piece), table->rows,
                    w->target);
  ca_search_start(&w->search, table->rows, j->variables, w->target, table->weights,
                  j->evidence->effective_rows);
  for (int other = 0; other < table->columns; other++)
    if (w->is_given[other])
      ca_search_offer(&w->search, other);
  ca_feature found;
  for (int k = 0; k < MAX_SHAPES && ca_search_next(&w->search, SHAPE_EVIDENCE, &found); k++)
    continue;
}

static void test_column(const job *j, workspace *w, int other) {
  for (int k = 0; k < j->piece_counts[other]; k++) {
    const ca_feature feature = ca_linear_feature(j->variables, other, j->pieces[other][k]);
    count(w->linear + other, ca_search_statistic(&w->search, feature));
  }
  const ca_feature square = {{CA_PIECE_SQUARE, other, 0}, {CA_PIECE_ONE, 0, 0}};
  if (j->variables[other].order)
    count(w->square + other, ca_search_statistic(&w->search, square));
}

/* The omitted column with the least p-value, if that is below the level, or -1. */
static int strongest_omitted(const job *j, workspace *w, int position) {
  const int *order = j->evidence->problem.order, column = order[position];
  int omitted = 0, best = -1;
  for (int k = 0; k < position; k++) {
    w->linear[order[k]] = w->square[order[k]] = (tally){0, 0, 0};
    omitted += !w->is_given[order[k]] && j->is_tested[order[k]];
  }
  for (int piece = 0; piece < j->piece_counts[column] && omitted; piece++) {
    regress(j, w, column, j->pieces[column][piece]);
    for (int k = 0; k < position; k++)
      if (!w->is_given[order[k]] && j->is_tested[order[k]])
        test_column(j, w, order[k]);
  }
  double least = j->level, largest = 0;
  for (int k = 0; k < position; k++) {
    const tally linear = w->linear[order[k]];
    const double p = fmin(p_value(linear), p_value(w->square[order[k]]) / SQUARE_SHARE);
    /* P-values that underflow to zero are told apart by their statistics. */
    if (p < least || (p == 0 && linear.largest > largest)) {
      least = p;
      largest = linear.largest;
      best = order[k];
    }
  }
  return best;
}

static void restore_task(void *context, size_t position, int worker) {
  const job *j = context;
  const ca_factorisation *problem = &j->evidence->problem;
  workspace *w = j->workspaces + worker;
  const int column = problem->order[position];
  int *restored = j->restored + (ptrdiff_t)column * CA_MAX_RESTORED;
  for (int other = 0; other < problem->table.columns; other++)
    w->is_given[other] = 0;
  for (int k = 0; k < problem->pillows[column].size; k++)
    w->is_given[problem->pillows[column].members[k]] = 1;
  for (int k = 0; k < CA_MAX_RESTORED && j->is_tested[column]; k++) {
    restored[k] = strongest_omitted(j, w, (int)position);
    if (restored[k] < 0)
      return;
    w->is_given[restored[k]] = 1;
  }
}

static int list_pieces(const ca_variable *v, int rows, int *pieces) {
  int count = 0;
  for (int level = 0; level < ca_piece_count(v) && count < MAX_LEVELS_TESTED; level++) {
    int seen = 0;
    for (int i = 0; i < rows && seen < MIN_LEVEL_ROWS; i++)
      seen += !v->levels || v->values[i] == level;
    pieces[count] = level;
    count += seen == MIN_LEVEL_ROWS;
  }
  return count;
}

static double count_omitted(const ca_factorisation *problem, const int *is_tested) {
  double pairs = 0, earlier = 0;
  for (int position = 0; position < problem->table.columns; position++) {
    const int column = problem->order[position];
    if (!is_tested[column])
      continue;
    pairs += earlier++;
    for (int k = 0; k < problem->pillows[column].size; k++)
      pairs -= is_tested[problem->pillows[column].members[k]];
  }
  return pairs;
}

void ca_restore_arrows(const ca_host *host, const ca_evidence *evidence, const int *is_tested,
                       int *restored) {
  const int rows = evidence->problem.table.rows, d = evidence->problem.table.columns;
  for (int k = 0; k < d * CA_MAX_RESTORED; k++)
    restored[k] = -1;
  const double pairs = count_omitted(&evidence->problem, is_tested);
  if (pairs < 1)
    return;
  job j = {evidence,
           ca_table_variables(host, evidence, NULL),
           is_tested,
           host->alloc((size_t)d, sizeof *j.pieces),
           CA_NEW(host, int, d),
           fmin(PAIR_LEVEL, GRAPH_LEVEL / pairs),
           restored,
           CA_NEW(host, workspace, host->threads)};
  int widest = 0, total = 0;
  for (int column = 0; column < d; column++) {
    const ca_pillow pillow = evidence->problem.pillows[column];
    int width = CA_MAX_RESTORED + (j.variables[column].levels ? j.variables[column].levels : 0);
    for (int k = 0; k < pillow.size; k++)
      width += ca_piece_count(j.variables + pillow.members[k]);
    widest = width > widest ? width : widest;
    total += ca_piece_count(j.variables + column);
    j.piece_counts[column] = list_pieces(j.variables + column, rows, j.pieces[column]);
  }
  const int capacity = (int)fmin(fmin(widest, total), MAX_WIDTH) + MAX_SHAPES;
  for (int worker = 0; worker < host->threads; worker++)
    j.workspaces[worker] =
        (workspace){ca_search_new(host, rows, capacity), CA_NEW(host, double, rows),
                    CA_NEW(host, char, d), CA_NEW(host, tally, d), CA_NEW(host, tally, d)};
  ca_run_tasks(host, (size_t)d, restore_task, &j);
}
