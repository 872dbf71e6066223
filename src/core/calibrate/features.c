#include "features.h"

#include "../evidence/scores.h"
#include "../numeric/kernels.h"

#include <math.h>
#include <string.h>

typedef struct {
  const ca_calibration *calibration;
  ca_listing listing;
  ca_features *features;
  /* The shares' roots; by column, whether it is a source of the group in hand; and by listed
   * feature, whether it has been taken. */
  const double *root_shares;
  char *is_source, *is_taken;
  /* By column of the span: the feature that stands for it, or -1; and the listed one behind it. */
  int *made, *listed;
  double *scratch;
} making;

void ca_span_feature(ca_features *f, int k) {
  memcpy(ca_span_push(&f->span), ca_feature_column(f, k), (size_t)f->span.rows * sizeof(double));
}

/* Writes a column of the span in terms of its first `known`, which are features already, and of the
 * whitened ones that follow. */
static void find_loadings(const making *m, int known, int column, double *loadings) {
  const ca_span *span = &m->features->span;
  const size_t ld = (size_t)span->capacity;
  double *along = m->scratch;
  for (int j = 0; j <= column; j++)
    along[j] = ca_dot((size_t)j + 1, span->whitener + j * ld, span->gram + column * ld);
  for (int j = 0; j <= column; j++) {
    double loading = j < known ? 0 : along[j] / sqrt(span->rows);
    for (int k = j; k < known; k++)
      loading += span->whitener[j + k * ld] * along[k];
    if (m->made[j] >= 0) {
      loadings[m->made[j]] = loading;
      m->features->facts[m->made[j]].is_in_formula |= fabs(loading) > 1e-6;
    }
  }
}

/* Fills the span with the features of some of these sources, and then the listed ones of all. */
static int span_group(const making *m, ca_pillow sources) {
  ca_features *f = m->features;
  memset(m->is_source, 0, (size_t)m->calibration->evidence.problem.table.columns);
  ca_flag_columns(m->is_source, sources);
  ca_span_clear(&f->span);
  for (int k = 0; k < f->count; k++)
    if (ca_all_flagged(m->is_source, f->facts[k].sources)) {
      m->made[f->span.size] = k;
      ca_span_feature(f, k);
    }
  const int known = f->span.size;
  const size_t n = (size_t)f->span.rows;
  for (int k = 0; k < m->listing.count; k++) {
    const ca_listed *listed = m->listing.features + k;
    if (m->is_taken[k] || !ca_all_flagged(m->is_source, listed->sources))
      continue;
    m->is_taken[k] = 1;
    m->listed[f->span.size] = k;
    double *x = memcpy(ca_span_push(&f->span), listed->values, n * sizeof(double));
    ca_standardise(f->span.rows, m->root_shares, x);
    ca_rescale(n, sqrt((double)n), 0, x, x);
  }
  ca_span_settle(&f->span);
  return known;
}

/* A formula shows the scale on which a number matters, as log(income) does. So its columns count as
 * the straight terms, and what they leave of the number itself as a curve. */
static int count_straight(const making *m, const ca_listed *first, int known) {
  const int levels = m->calibration->evidence.levels[first->sources.members[0]];
  int count = 0;
  for (int j = known; j < m->features->span.size; j++)
    count += m->listing.features[m->listed[j]].index >= 0;
  return (int)fmax(levels ? levels - 1 : count, 1);
}

/* Makes the features that have the same sources as this one. */
static void make_group(const making *m, const ca_listed *first) {
  ca_features *f = m->features;
  const ca_span *span = &f->span;
  const int known = span_group(m, first->sources), start = f->count;
  const int straight = first->sources.size > 1 ? 0 : count_straight(m, first, known);
  for (int j = known; j < span->size; j++) {
    const double *whitener = span->whitener + (size_t)j * (size_t)span->capacity;
    m->made[j] = whitener[j] > 0 ? f->count : -1;
    if (m->made[j] >= 0) {
      ca_rescale((size_t)j + 1, sqrt(span->rows), 0, whitener, m->scratch);
      ca_multiply(span->rows, 1, j + 1, span->columns, span->stride, m->scratch, (size_t)j + 1,
                  ca_feature_column(f, f->count), span->stride, CA_OVERWRITE);
      f->facts[f->count] = (ca_feature_facts){first->sources, first->position, 0,
                                              ca_term_share(f->count - start, straight)};
      f->count++;
    }
    const int index = m->listing.features[m->listed[j]].index;
    if (index >= 0)
      find_loadings(m, known, j, f->loadings + (size_t)index * (size_t)m->listing.count);
    span->host->poll();
  }
}

ca_features ca_make_features(const ca_host *host, const ca_calibration *calibration,
                             ca_listing listing) {
  const ca_table *table = &calibration->evidence.problem.table;
  const size_t most = (size_t)listing.count, columns = (size_t)calibration->formula.count;
  ca_features f = {.facts = CA_NEW(host, ca_feature_facts, most),
                   .loadings = CA_ZEROS(host, double, most *columns),
                   .span = ca_span_new(host, table->rows, listing.count + 1)};
  f.columns = CA_NEW(host, double, most *f.span.stride);
  const making m = {.calibration = calibration,
                    .listing = listing,
                    .features = &f,
                    .root_shares = ca_root_shares(host, table),
                    .is_source = CA_NEW(host, char, table->columns),
                    .is_taken = CA_ZEROS(host, char, most),
                    .made = CA_NEW(host, int, most),
                    .listed = CA_NEW(host, int, most),
                    .scratch = CA_NEW(host, double, most)};
  ca_keyed *keys = CA_NEW(host, ca_keyed, most);
  for (int k = 0; k < listing.count; k++) {
    const ca_listed *listed = listing.features + k;
    keys[k] = (ca_keyed){listed->position + 1 - 1.0 / listed->sources.size, k};
  }
  ca_sort_keyed(keys, listing.count);
  for (int k = 0; k < listing.count; k++)
    if (!m.is_taken[keys[k].index])
      make_group(&m, listing.features + keys[k].index);

  const size_t count = (size_t)f.count;
  for (size_t k = 1; k < columns; k++)
    memmove(f.loadings + k * count, f.loadings + k * most, count * sizeof(double));
  f.covariance = CA_NEW(host, double, count *count);
  ca_gram_columns(&f.span, f.count, f.columns, f.covariance);
  ca_rescale(count * count, 1.0 / table->rows, 0, f.covariance, f.covariance);
  double *roots = CA_NEW(host, double, table->rows);
  ca_rescale((size_t)table->rows, sqrt(table->rows), 0, m.root_shares, roots);
  f.roots = roots;
  return f;
}
