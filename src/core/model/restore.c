/* Each node is regressed on its pillow, with whatever steps, curves and products the data show, and
 * each omitted column is tested against what is left. The strongest joins the pillow, and the rest
 * are tested again, since one missing arrow can break several independences.
 *
 * A screen comes first, by bounds on the chi-squareds. Only a node that fails it is searched more
 * closely, and tested by the sandwich. Every test uses all the rows. */
#include "restore.h"

#include "screen.h"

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
/* Shapes are sought in so many rows for the screen. For the test they are sought in more, and in at
 * least this share, so that what is missed stays small beside the standard errors. */
#define SCREEN_ROWS 4096
#define CLOSE_ROWS 16384
#define CLOSE_SHARE 0.25

typedef struct {
  double largest, sum;
  int count;
} tally;

typedef struct {
  ca_search search;
  ca_screen screen;
  double *target;
  /* By column: whether the node is conditioned on it, and its linear and square statistics. */
  char *is_given;
  tally *linear, *square;
  /* The omitted columns that are still in question. */
  int *suspects, suspect_count;
} workspace;

/* Some of the rows or all of them. */
typedef struct {
  int rows;
  const ca_variable *variables;
  const double *weights;
  double effective_rows;
} sample;

typedef struct {
  const ca_evidence *evidence;
  sample all, screened, close;
  const int *is_tested;
  /* By column: which of its linear terms are tested, and how many. */
  int (*pieces)[MAX_LEVELS_TESTED], *piece_counts;
  double level;
  int *restored;
  workspace *workspaces;
} job;

static void count(tally *t, double statistic) {
  *t = (tally){t->largest > statistic ? t->largest : statistic, t->sum + statistic, t->count + 1};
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

static double column_p_value(const workspace *w, int other) {
  /* No level is so high that it would pass these. */
  if (w->linear[other].sum < 4 && w->square[other].sum < 4)
    return 1;
  return fmin(p_value(w->linear[other]), p_value(w->square[other]) / SQUARE_SHARE);
}

static void start(workspace *w, sample s, ca_feature target) {
  ca_feature_values(s.variables, target, s.rows, w->target);
  ca_search_start(&w->search, s.rows, s.variables, w->target, s.weights, s.effective_rows);
}

/* Leaves the regression of all the rows in the search, with the shapes that `searched` shows. */
static void regress(const job *j, workspace *w, sample searched, ca_feature target) {
  const ca_table *table = &j->evidence->problem.table;
  start(w, searched, target);
  for (int other = 0; other < table->columns; other++)
    if (w->is_given[other])
      ca_search_offer(&w->search, other);
  ca_feature found[MAX_SHAPES];
  int count = 0;
  while (count < MAX_SHAPES && ca_search_next(&w->search, SHAPE_EVIDENCE, found + count))
    count++;
  if (searched.rows == table->rows)
    return;
  start(w, j->all, target);
  for (int other = 0; other < table->columns; other++)
    for (int k = 0; w->is_given[other] && k < ca_piece_count(j->all.variables + other); k++)
      ca_search_add_feature(&w->search, ca_linear_feature(j->all.variables, other, k));
  for (int k = 0; k < count; k++)
    ca_search_add_feature(&w->search, found[k]);
}

static void test_column(const job *j, workspace *w, int other, int is_screen) {
  const double *screened = w->screen.statistics + w->screen.terms.starts[other];
  for (int k = 0; k < j->piece_counts[other]; k++) {
    const int piece = j->pieces[other][k];
    count(w->linear + other,
          is_screen
              ? screened[piece]
              : ca_search_statistic(&w->search, ca_linear_feature(j->all.variables, other, piece)));
  }
  const ca_feature square = {{CA_PIECE_SQUARE, other, 0}, {CA_PIECE_ONE, 0, 0}};
  if (j->all.variables[other].has_middle)
    count(w->square + other, is_screen ? screened[1] : ca_search_statistic(&w->search, square));
}

/* Keeps the suspects whose p-value is below the level. */
static void test_suspects(const job *j, workspace *w, int position, int is_screen) {
  const int column = j->evidence->problem.order[position];
  for (int k = 0; k < w->suspect_count; k++)
    w->linear[w->suspects[k]] = w->square[w->suspects[k]] = (tally){0, 0, 0};
  for (int piece = 0; piece < j->piece_counts[column] && w->suspect_count; piece++) {
    regress(j, w, is_screen ? j->screened : j->close,
            ca_linear_feature(j->all.variables, column, j->pieces[column][piece]));
    if (is_screen)
      ca_screen_variables(&w->screen, &w->search, position, w->suspects, w->suspect_count);
    for (int k = 0; k < w->suspect_count; k++)
      test_column(j, w, w->suspects[k], is_screen);
  }
  int kept = 0;
  for (int k = 0; k < w->suspect_count; k++)
    if (column_p_value(w, w->suspects[k]) < j->level)
      w->suspects[kept++] = w->suspects[k];
  w->suspect_count = kept;
}

/* The omitted column with the least p-value, if that is below the level, or -1. */
static int strongest_omitted(const job *j, workspace *w, int position) {
  const int *order = j->evidence->problem.order;
  w->suspect_count = 0;
  for (int k = 0; k < position; k++)
    if (!w->is_given[order[k]] && j->is_tested[order[k]])
      w->suspects[w->suspect_count++] = order[k];
  test_suspects(j, w, position, 1);
  test_suspects(j, w, position, 0);
  int best = -1;
  double least = 1, largest = 0;
  for (int k = 0; k < w->suspect_count; k++) {
    const int other = w->suspects[k];
    const double p = column_p_value(w, other);
    /* P-values that underflow to zero are told apart by their statistics. */
    if (p < least || (p == 0 && w->linear[other].largest > largest)) {
      least = p;
      largest = w->linear[other].largest;
      best = other;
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

static int search_capacity(const ca_evidence *evidence, const ca_variable *variables) {
  int widest = 0, total = 0;
  for (int column = 0; column < evidence->problem.table.columns; column++) {
    const ca_pillow pillow = evidence->problem.pillows[column];
    int width = CA_MAX_RESTORED + variables[column].levels;
    for (int k = 0; k < pillow.size; k++)
      width += ca_piece_count(variables + pillow.members[k]);
    widest = width > widest ? width : widest;
    total += ca_piece_count(variables + column);
  }
  return (int)fmin(fmin(widest, total), MAX_WIDTH) + MAX_SHAPES;
}

/* One row from each of `count` equal stretches. */
static sample take_subsample(const ca_host *host, const ca_evidence *evidence,
                             const ca_variable *variables, int count) {
  const ca_table *table = &evidence->problem.table;
  const size_t d = (size_t)table->columns, n = (size_t)count;
  double *values = CA_NEW(host, double, (d + 1) * n), *weights = values + d * n;
  int *rows = CA_NEW(host, int, n), *orders = CA_NEW(host, int, d *n);
  ca_keyed *keys = CA_NEW(host, ca_keyed, n);
  ca_variable *taken = CA_NEW(host, ca_variable, d);
  for (int i = 0; i < count; i++) {
    rows[i] = (int)((i + fmod(0.6180339887 * i, 1)) * ((double)table->rows / count));
    weights[i] = table->weights[rows[i]];
  }
  for (size_t column = 0; column < d; column++) {
    taken[column] = variables[column];
    taken[column].values = values + column * n;
    for (size_t i = 0; i < n; i++)
      values[column * n + i] = variables[column].values[rows[i]];
    ca_variable_sort(taken + column, count, keys, orders + column * n);
    host->poll();
  }
  return (sample){count, taken, weights, evidence->effective_rows * ((double)count / table->rows)};
}

void ca_restore_arrows(const ca_host *host, const ca_evidence *evidence, const int *is_tested,
                       int *restored) {
  const ca_table *table = &evidence->problem.table;
  const int rows = table->rows, d = table->columns;
  for (int k = 0; k < d * CA_MAX_RESTORED; k++)
    restored[k] = -1;
  const double pairs = count_omitted(&evidence->problem, is_tested);
  if (pairs < 1)
    return;
  job j = {.evidence = evidence,
           .is_tested = is_tested,
           .pieces = host->alloc((size_t)d, sizeof *j.pieces),
           .piece_counts = CA_NEW(host, int, d),
           .level = fmin(PAIR_LEVEL, GRAPH_LEVEL / pairs),
           .restored = restored,
           .workspaces = CA_NEW(host, workspace, host->threads)};
  ca_variable *variables = CA_NEW(host, ca_variable, d);
  for (int column = 0; column < d; column++) {
    variables[column] =
        ca_variable_describe(rows, ca_column(table, column), evidence->levels[column]);
    j.piece_counts[column] = list_pieces(variables + column, rows, j.pieces[column]);
  }
  j.all = (sample){rows, variables, table->weights, evidence->effective_rows};
  j.screened = take_subsample(host, evidence, variables, (int)fmin(rows, SCREEN_ROWS));
  const int close = (int)fmin(rows, fmax(CLOSE_ROWS, CLOSE_SHARE * rows));
  j.close = rows > SCREEN_ROWS ? take_subsample(host, evidence, variables, close) : j.screened;
  const int capacity = search_capacity(evidence, variables);
  const ca_screen_terms terms = ca_screen_terms_new(host, &evidence->problem, variables);
  for (int worker = 0; worker < host->threads; worker++)
    j.workspaces[worker] = (workspace){.search = ca_search_new(host, rows, capacity),
                                       .screen = ca_screen_new(host, terms, capacity),
                                       .target = CA_NEW(host, double, rows),
                                       .is_given = CA_NEW(host, char, d),
                                       .linear = CA_NEW(host, tally, d),
                                       .square = CA_NEW(host, tally, d),
                                       .suspects = CA_NEW(host, int, d)};
  ca_run_tasks(host, (size_t)d, restore_task, &j);
}
