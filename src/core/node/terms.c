#include "terms.h"

/* Room for terms beyond the linear ones. Cost grows with the cube of the number of terms. */
#define WAVE_BUDGET 64
#define PAIR_BUDGET 48
#define BEND_WAVES 4
#define MIN_RIPPLE_ROWS 20

typedef struct {
  ca_term *terms;
  int count, group;
} term_list;

static const ca_atom one = {CA_ATOM_ONE, 0, 0};

static int has_levels(const ca_marginal *m) {
  return m->given == CA_GIVEN_CATEGORICAL || m->level_count == 2;
}

/* How many atoms stand for the column in a linear term or a product. */
static int width(const ca_marginal *m) {
  if (m->min >= m->max)
    return 0;
  return has_levels(m) && m->level_count > 2 ? m->level_count : 1;
}

static ca_atom main_atom(const ca_marginal *m, int member, int index, ca_atom_shape numeric) {
  return (ca_atom){has_levels(m) ? CA_ATOM_LEVEL : numeric, member, index};
}

/* Keeps a contrast between two categories as likely as one between two values of a dummy. */
static double main_prior(const ca_marginal *m) {
  return width(m) > 1 ? 0.5 : 1;
}

static void add(term_list *list, ca_atom left, ca_atom right, ca_kind kind, double prior) {
  list->terms[list->count++] = (ca_term){left, right, kind, list->group, prior};
}

static void close_group(term_list *list) {
  list->group += list->count > 0 && list->terms[list->count - 1].group == list->group;
}

static void add_main(term_list *list, const ca_marginal *m, int member, ca_atom_shape numeric,
                     ca_kind kind) {
  for (int index = 0; index < width(m); index++)
    add(list, main_atom(m, member, index, numeric), one, kind, main_prior(m));
}

/* Higher waves are less likely, which makes the sum a smooth curve. */
static double wave_prior(int index) {
  const double ratio = index == 0 ? 1 : 2.0 / (index + 1);
  return ratio * ratio * ratio * ratio;
}

static void add_waves(term_list *list, const ca_marginal *m, int member, int waves) {
  if (m->level_count > 0 && waves > m->level_count - 1)
    waves = m->level_count - 1;
  for (int k = 0; k < waves; k++) {
    if (k == BEND_WAVES)
      close_group(list);
    add(list, (ca_atom){CA_ATOM_WAVE, member, k}, one,
        k < BEND_WAVES ? CA_KIND_BEND : CA_KIND_RIPPLE, wave_prior(k));
  }
  close_group(list);
}

static int count_pairs(const ca_marginal *marginals, ca_pillow pillow, int widest) {
  int seen = 0, pairs = 0;
  for (int a = 0; a < pillow.size; a++) {
    const int size = width(marginals + pillow.members[a]);
    if (size <= widest) {
      pairs += seen * size;
      seen += size;
    }
  }
  return pairs;
}

static void add_pair(term_list *list, const ca_marginal *left, int a, const ca_marginal *right,
                     int b) {
  /* Squashed values vary less than the other atoms do. */
  const double prior =
      (has_levels(left) ? main_prior(left) : 4) * (has_levels(right) ? main_prior(right) : 4);
  for (int j = 0; j < width(left); j++)
    for (int k = 0; k < width(right); k++)
      add(list, main_atom(left, a, j, CA_ATOM_SQUASHED), main_atom(right, b, k, CA_ATOM_SQUASHED),
          CA_KIND_PAIR, prior);
  close_group(list);
}

/* All pairs of members, leaving out those with the most categories until the rest fit. */
static void add_pairs(term_list *list, const ca_marginal *marginals, ca_pillow pillow) {
  int widest = PAIR_BUDGET;
  while (widest > 0 && count_pairs(marginals, pillow, widest) > PAIR_BUDGET)
    widest--;
  for (int a = 0; a < pillow.size; a++)
    for (int b = 0; b < a; b++) {
      const ca_marginal *left = marginals + pillow.members[a];
      const ca_marginal *right = marginals + pillow.members[b];
      if (width(left) <= widest && width(right) <= widest)
        add_pair(list, left, a, right, b);
    }
}

int ca_term_limit(const ca_marginal *marginals, ca_pillow pillow) {
  int linear = 0;
  for (int a = 0; a < pillow.size; a++)
    linear += width(marginals + pillow.members[a]) + 1;
  const int waves = pillow.size * CA_MAX_WAVES, pairs = count_pairs(marginals, pillow, PAIR_BUDGET);
  return linear + (waves < WAVE_BUDGET ? waves : WAVE_BUDGET) +
         (pairs < PAIR_BUDGET ? pairs : PAIR_BUDGET);
}

int ca_mean_terms(const ca_marginal *marginals, ca_pillow pillow, int rows, ca_term *terms) {
  term_list list = {terms, 0, 0};
  int numeric = 0;
  for (int a = 0; a < pillow.size; a++) {
    const ca_marginal *m = marginals + pillow.members[a];
    add_main(&list, m, a, CA_ATOM_RAW, CA_KIND_LINEAR);
    close_group(&list);
    if (m->skew != 0 && !has_levels(m)) {
      add_main(&list, m, a, CA_ATOM_WARPED, CA_KIND_LINEAR);
      close_group(&list);
    }
    numeric += !has_levels(m) && width(m);
  }
  int waves = rows < MIN_RIPPLE_ROWS ? BEND_WAVES : CA_MAX_WAVES;
  while (waves * numeric > WAVE_BUDGET)
    waves--;
  for (int a = 0; a < pillow.size && waves > 1; a++)
    if (!has_levels(marginals + pillow.members[a]))
      add_waves(&list, marginals + pillow.members[a], a, waves);
  add_pairs(&list, marginals, pillow);
  return list.count;
}

int ca_spread_terms(const ca_marginal *marginals, ca_pillow pillow, ca_term *terms) {
  term_list list = {terms, 0, 0};
  for (int a = 0; a < pillow.size; a++) {
    const ca_marginal *m = marginals + pillow.members[a];
    add_main(&list, m, a, CA_ATOM_SQUASHED, CA_KIND_SPREAD);
    if (!has_levels(m) && width(m))
      add(&list, (ca_atom){CA_ATOM_WAVE, a, 1}, one, CA_KIND_SPREAD, 0.3);
    close_group(&list);
  }
  return list.count;
}
