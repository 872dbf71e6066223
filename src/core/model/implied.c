/* The graph says that a function of a node, less its mean given the pillow, is uncorrelated with
 * all that comes before. So each feature is regressed on its pillow's features in the real rows,
 * and the covariance is built up again from those regressions, with such correlations at zero. A
 * regression that misses a shape biases the result only as far as the other column has that shape
 * too. */
#include "calibrate.h"

#include "../numeric/cholesky.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

/* A needless shape costs a little precision, and a missed one costs bias. */
#define SHAPE_EVIDENCE 3.0
#define MAX_SHAPES 12
#define MAX_FOUND 256
/* A regression takes no further shape once it has a column for this many rows. */
#define ROWS_PER_SHAPE 5
#define MAX_SEARCH_WIDTH 320
/* Lets a regression's columns repeat each other. */
#define RIDGE 1e-10

typedef struct {
  const double *values;
  /* The columns that it is a function of, and the place in the order of the last of them. */
  ca_pillow sources;
  int position;
  /* Its place among the formula's columns, or -1. */
  int index;
  /* What the search found, so that nothing is listed twice. */
  ca_feature shape;
} feature;

typedef struct {
  const ca_host *host;
  const ca_factorisation *problem;
  int rows, count, capacity;
  const int *positions;
  const double *roots;
  const ca_variable *variables;
  feature *features;
  /* By column: whether the features in hand are conditioned on it. */
  char *is_given;
} listing;

static feature *append(listing *l, const double *values, ca_pillow sources, int index) {
  feature *f = l->features + l->count++;
  *f = (feature){.values = values, .sources = sources, .index = index};
  for (int k = 0; k < sources.size; k++)
    if (l->positions[sources.members[k]] > f->position)
      f->position = l->positions[sources.members[k]];
  return f;
}

static int same_piece(ca_piece a, ca_piece b) {
  return a.shape == b.shape && a.variable == b.variable && a.knot == b.knot;
}

static void append_shape(listing *l, ca_feature shape) {
  for (int k = 0; k < l->count; k++)
    if (same_piece(l->features[k].shape.left, shape.left) &&
        same_piece(l->features[k].shape.right, shape.right))
      return;
  double *values = CA_NEW(l->host, double, l->rows);
  int *sources = CA_NEW(l->host, int, 2);
  sources[0] = shape.left.variable;
  sources[1] = shape.right.variable;
  const int size = 1 + (shape.right.shape != CA_PIECE_ONE && sources[1] != sources[0]);
  ca_feature_values(l->variables, shape, l->rows, values);
  append(l, values, (ca_pillow){size, sources}, -1)->shape = shape;
}

static void mark(char *flags, ca_pillow columns) {
  for (int k = 0; k < columns.size; k++)
    flags[columns.members[k]] = 1;
}

static int is_within(const char *flags, ca_pillow columns) {
  for (int k = 0; k < columns.size; k++)
    if (!flags[columns.members[k]])
      return 0;
  return 1;
}

static void give_pillow(const listing *l, int position) {
  memset(l->is_given, 0, (size_t)l->problem->table.columns);
  mark(l->is_given, l->problem->pillows[l->problem->order[position]]);
}

/* Lists the shapes of the pillow that the feature's mean has. */
static void search_for(listing *l, ca_search *search, int target, double effective_rows) {
  const feature f = l->features[target];
  const int own = l->problem->order[f.position];
  give_pillow(l, f.position);
  mark(l->is_given, f.sources);
  l->is_given[own] = 0;
  ca_search_start(search, l->rows, l->variables, f.values, l->problem->table.weights,
                  effective_rows);
  for (int column = 0; column < l->problem->table.columns; column++)
    if (l->is_given[column])
      ca_search_offer(search, column);
  for (int k = 0; k < l->count; k++) {
    const feature *other = l->features + k;
    const int is_linear =
        other->shape.right.shape == CA_PIECE_ONE &&
        (other->shape.left.shape == CA_PIECE_PLAIN || other->shape.left.shape == CA_PIECE_LEVEL);
    if (!is_linear && is_within(l->is_given, other->sources))
      ca_search_add(search, other->values);
  }
  ca_feature shape;
  for (int k = 0;
       k < MAX_SHAPES && l->count < l->capacity && search->size * ROWS_PER_SHAPE < effective_rows &&
       ca_search_next(search, SHAPE_EVIDENCE, &shape);
       k++) {
    append_shape(l, shape);
    l->host->poll();
  }
  l->host->poll();
}

/* Flags the formula's columns and their ancestors. Returns whether one of those omits another. */
static int find_ancestors(const ca_factorisation *problem, const ca_formula *formula,
                          char *is_used) {
  for (int k = 0; k < formula->count; k++)
    mark(is_used, formula->sources[k]);
  for (int position = problem->table.columns - 1; position >= 0; position--)
    if (is_used[problem->order[position]])
      mark(is_used, problem->pillows[problem->order[position]]);
  for (int position = 0, earlier = 0; position < problem->table.columns; position++) {
    const int column = problem->order[position];
    if (is_used[column] && problem->pillows[column].size < earlier++)
      return 1;
  }
  return 0;
}

/* Whether a column of the formula is just its node's linear term, which is listed anyway. */
static int is_plain(const listing *l, const feature *f) {
  const ca_variable *v = l->variables + f->sources.members[0];
  return f->index >= 0 && f->sources.size == 1 && !v->levels &&
         memcmp(f->values, v->values, (size_t)l->rows * sizeof(double)) == 0;
}

/* The formula's columns, each node's linear terms, and from the last node back, the shapes that
 * those need, and that the shapes need in turn. */
static void list_features(listing *l, const ca_formula *formula, const char *is_used,
                          double effective_rows) {
  const int d = l->problem->table.columns;
  int width = 0;
  for (int column = 0; column < d; column++)
    width += is_used[column] ? ca_piece_count(l->variables + column) : 0;
  l->capacity = formula->count + width + MAX_FOUND;
  l->features = CA_NEW(l->host, feature, l->capacity);
  for (int k = 0; k < formula->count; k++) {
    feature *f = append(l, formula->values + (size_t)k * (size_t)l->rows, formula->sources[k], k);
    if (is_plain(l, f))
      f->shape = ca_linear_feature(l->variables, f->sources.members[0], 0);
  }
  for (int column = 0; column < d; column++)
    for (int k = 0; is_used[column] && k < ca_piece_count(l->variables + column); k++)
      append_shape(l, ca_linear_feature(l->variables, column, k));
  ca_search search =
      ca_search_new(l->host, l->rows, (int)fmin(l->count + 2 * MAX_SHAPES, MAX_SEARCH_WIDTH));
  for (int position = d - 1; position > 0; position--) {
    for (int k = 0; k < l->count; k++)
      if (l->features[k].position == position)
        search_for(l, &search, k, effective_rows);
    ca_report(l->host->progress, 1 - (double)position / d);
  }
}

/* By node, and within one those of the node alone first. Returns their sample covariance. */
static double *sort_features(listing *l) {
  const size_t count = (size_t)l->count, rows = (size_t)l->rows;
  ca_keyed *keys = CA_NEW(l->host, ca_keyed, count);
  for (int k = 0; k < l->count; k++)
    keys[k] = (ca_keyed){l->features[k].position + 0.5 * (l->features[k].sources.size > 1), k};
  ca_sort_keyed(keys, l->count);
  feature *sorted = CA_NEW(l->host, feature, count);
  double *scaled = CA_NEW(l->host, double, count *rows),
         *gram = CA_NEW(l->host, double, count *count);
  for (size_t k = 0; k < count; k++) {
    sorted[k] = l->features[keys[k].index];
    ca_standardise(l->rows, l->roots,
                   memcpy(scaled + k * rows, sorted[k].values, rows * sizeof(double)));
    l->host->poll();
  }
  l->features = sorted;
  l->host->blas->gram(l->rows, l->count, scaled, gram);
  return gram;
}

typedef struct {
  const double *sample;
  double effective_rows, *implied;
  /* The features that a block is regressed on, of which the first `kept` are the formula's, and the
   * Cholesky factor of their sample covariance. */
  int *inputs;
  size_t size, kept;
  double *factor, *slopes, *shrunk;
} rebuilding;

static void factorise_inputs(const listing *l, rebuilding *r, int first) {
  const size_t ld = (size_t)l->count;
  r->size = 0;
  for (int is_other = 0; is_other < 2; is_other++) {
    r->kept = r->size;
    for (int k = 0; k < first; k++)
      if ((l->features[k].index < 0) == is_other && is_within(l->is_given, l->features[k].sources))
        r->inputs[r->size++] = k;
  }
  for (size_t a = 0; a < r->size; a++)
    for (size_t b = 0; b < r->size; b++)
      r->factor[a + b * r->size] = r->sample[r->inputs[a] + r->inputs[b] * ld] + RIDGE * (a == b);
  ca_cholesky((int)r->size, r->factor);
}

/* Adjusting for covariates that do nothing only adds noise. So the slopes that pass the graph's
 * corrections on are shrunk toward those of the formula's columns alone, by James and Stein's rule.
 */
static void find_slopes(const rebuilding *r, const double *covariances, double variance) {
  double gain = 0, extra = 0, rank = 0;
  for (size_t a = 0; a < r->size; a++)
    r->slopes[a] = covariances[r->inputs[a]];
  ca_solve_lower((int)r->size, r->factor, r->slopes);
  for (size_t a = 0; a < r->size; a++) {
    const int is_new = r->factor[a * (r->size + 1)] > sqrt(100 * RIDGE);
    variance -= r->slopes[a] * r->slopes[a];
    rank += is_new;
    extra += is_new && a >= r->kept;
    gain += a >= r->kept ? r->slopes[a] * r->slopes[a] : 0;
  }
  const double by_chance = extra * fmax(variance, 0) / fmax(r->effective_rows - rank - 1, 1);
  const double share = gain > by_chance ? 1 - by_chance / gain : 0;
  for (size_t a = 0; a < r->size; a++)
    r->shrunk[a] = r->slopes[a] * (a < r->kept ? 1 : share);
  ca_solve_upper((int)r->size, r->factor, r->slopes);
  ca_solve_upper((int)r->size, r->factor, r->shrunk);
}

/* Fills the implied covariances of feature `f` with all up to it. Its block starts at `first`, and
 * within the block the residuals keep their covariance. */
static void rebuild_feature(const rebuilding *r, size_t ld, size_t first, size_t f) {
  const double *sample = r->sample + f * ld;
  double *own = memset(r->implied + f * ld, 0, first * sizeof(double));
  find_slopes(r, sample, sample[f]);
  for (size_t a = 0; a < r->size; a++) {
    ca_add_scaled(first, r->slopes[a] - r->shrunk[a], r->sample + r->inputs[a] * ld, own);
    ca_add_scaled(first, r->shrunk[a], r->implied + r->inputs[a] * ld, own);
  }
  for (size_t g = first; g <= f; g++) {
    double covariance = sample[g];
    for (size_t a = 0; a < r->size; a++)
      covariance +=
          r->shrunk[a] * (r->implied[r->inputs[a] + g * ld] - r->sample[r->inputs[a] + g * ld]);
    own[g] = covariance;
  }
  for (size_t k = 0; k < f; k++)
    r->implied[f + k * ld] = own[k];
}

/* A feature of several columns is conditioned on its other columns too, so it opens a block. */
static double *rebuild(const listing *l, const double *sample, double effective_rows) {
  const size_t cells = (size_t)l->count * (size_t)l->count;
  rebuilding r = {.sample = sample,
                  .effective_rows = effective_rows,
                  .implied = CA_NEW(l->host, double, cells),
                  .inputs = CA_NEW(l->host, int, l->count),
                  .factor = CA_NEW(l->host, double, cells),
                  .slopes = CA_NEW(l->host, double, l->count),
                  .shrunk = CA_NEW(l->host, double, l->count)};
  for (int first = 0, end = 0; first < l->count; first = end) {
    const feature *f = l->features + first;
    if (first == 0 || f[-1].position != f->position)
      give_pillow(l, f->position);
    mark(l->is_given, f->sources);
    while (end < l->count && l->features[end].position == f->position &&
           is_within(l->is_given, l->features[end].sources))
      end++;
    factorise_inputs(l, &r, first);
    for (int k = first; k < end; k++)
      rebuild_feature(&r, (size_t)l->count, (size_t)first, (size_t)k);
    l->host->poll();
  }
  return r.implied;
}

int ca_implied_covariance(const ca_host *host, const ca_evidence *evidence,
                          const ca_formula *formula, double *observed, double *implied) {
  const ca_factorisation *problem = &evidence->problem;
  const int d = problem->table.columns;
  char *is_used = CA_ZEROS(host, char, d);
  if (!find_ancestors(problem, formula, is_used))
    return 0;
  int *positions = CA_NEW(host, int, d);
  for (int position = 0; position < d; position++)
    positions[problem->order[position]] = position;
  listing l = {.host = host,
               .problem = problem,
               .rows = problem->table.rows,
               .positions = positions,
               .roots = ca_root_shares(host, &problem->table),
               .variables = ca_table_variables(host, evidence, is_used),
               .is_given = CA_NEW(host, char, d)};
  list_features(&l, formula, is_used, evidence->effective_rows);
  const double *sample = sort_features(&l),
               *rebuilt = rebuild(&l, sample, evidence->effective_rows);
  for (size_t a = 0; a < (size_t)l.count; a++)
    for (size_t b = 0; b < (size_t)l.count && l.features[a].index >= 0; b++) {
      if (l.features[b].index < 0)
        continue;
      const size_t cell = l.features[a].index + (size_t)l.features[b].index * formula->count;
      observed[cell] = sample[a + b * l.count];
      implied[cell] = rebuilt[a + b * l.count];
    }
  return 1;
}
