#include "variances.h"

#include <math.h>
#include <string.h>

/* The grid rises by factors of four, from a variance that no sample could tell from zero. */
enum { GRID = 15 };
static const double least = 0x1p-20, first_guess = 0.01;
/* Before any evidence a group is as likely absent as not. That belief counts as so many groups. */
static const double absent_chance = 0.5, belief_groups = 2;
/* All groups move at once, so those that explain the same thing would overshoot with whole steps.
 */
static const double step = 0.65;

static double grid_value(double place) {
  return least * exp2(2 * place);
}

static double prior_chance(int k) {
  return k ? (1 - absent_chance) / (GRID - 1) : absent_chance;
}

static double *grid_row(double *rows, int row) {
  return rows + (size_t)row * GRID;
}

ca_variances ca_variances_new(const ca_design *design, ca_group_priors priors) {
  const ca_host *host = design->host;
  const int groups = design->basis.group_count;
  ca_variances v = {design,
                    priors,
                    CA_NEW(host, double, groups),
                    CA_ZEROS(host, double, groups),
                    CA_NEW(host, double, CA_MAX_FAMILIES *GRID),
                    CA_NEW(host, double, CA_MAX_FAMILIES *GRID),
                    CA_NEW(host, double, groups *GRID),
                    CA_NEW(host, double, groups *GRID)};
  for (int group = 0; group < groups; group++)
    v.variances[group] = priors.floors[group] + (priors.families[group] ? first_guess : 0);
  for (int k = 0; k < CA_MAX_FAMILIES * GRID; k++)
    v.chances[k] = prior_chance(k % GRID);
  return v;
}

/* A group's terms are made nearly orthogonal, so their evidence adds. */
static void score_group(const ca_variances *v, int group, const ca_term_evidence *evidence,
                        double most) {
  double *likelihoods = grid_row(v->likelihoods, group), *freedoms = grid_row(v->freedoms, group);
  double highest = -INFINITY;
  for (int k = 0; k < GRID; k++) {
    const double variance = fmin(v->priors.floors[group] + grid_value(k), most);
    likelihoods[k] = freedoms[k] = 0;
    for (int j = v->design->starts[group]; j < v->design->starts[group + 1]; j++) {
      const double signal = variance * evidence[j].precision, kept = signal / (1 + signal);
      likelihoods[k] += (kept * evidence[j].square - log1p(signal)) / 2;
      freedoms[k] += kept;
    }
    highest = fmax(highest, likelihoods[k]);
  }
  for (int k = 0; k < GRID; k++)
    likelihoods[k] = exp(likelihoods[k] - highest);
}

static void find_posterior(const ca_variances *v, int group, double *posterior) {
  const double *chances = grid_row(v->chances, v->priors.families[group]);
  double total = 0;
  for (int k = 0; k < GRID; k++)
    total += posterior[k] = chances[k] * grid_row(v->likelihoods, group)[k];
  for (int k = 0; k < GRID; k++)
    posterior[k] /= total;
}

/* One step of EM. */
static void learn_chances(const ca_variances *v) {
  double posterior[GRID], sizes[CA_MAX_FAMILIES] = {0};
  memset(v->counts, 0, sizeof(double) * CA_MAX_FAMILIES * GRID);
  for (int group = 0; group < v->design->basis.group_count; group++) {
    const int family = v->priors.families[group];
    find_posterior(v, group, posterior);
    sizes[family]++;
    for (int k = 0; k < GRID; k++)
      grid_row(v->counts, family)[k] += posterior[k];
  }
  for (int k = 0; k < CA_MAX_FAMILIES * GRID; k++)
    v->chances[k] =
        (v->counts[k] + belief_groups * prior_chance(k % GRID)) / (sizes[k / GRID] + belief_groups);
}

/* The place on the grid, between its points, at which the rising `freedoms` reach `wanted`. */
static double place_of(const double *freedoms, double wanted) {
  int k = 0;
  while (k < GRID - 2 && freedoms[k + 1] < wanted)
    k++;
  const double rise = freedoms[k + 1] - freedoms[k];
  return k + (rise > 0 ? fmin(fmax((wanted - freedoms[k]) / rise, 0), 1) : 0);
}

double ca_weigh_variances(ca_variances *v, const ca_term_evidence *evidence, double most) {
  enum { EM_STEPS = 3 };
  const int groups = v->design->basis.group_count;
  for (int group = 0; group < groups; group++)
    score_group(v, group, evidence, most);
  for (int k = 0; k < EM_STEPS; k++)
    learn_chances(v);
  double change = 0, posterior[GRID];
  for (int group = 0; group < groups; group++) {
    if (!v->priors.families[group])
      continue;
    const double *freedoms = grid_row(v->freedoms, group);
    double freedom = 0;
    find_posterior(v, group, posterior);
    for (int k = 0; k < GRID; k++)
      freedom += posterior[k] * freedoms[k];
    const double wanted = v->priors.floors[group] + grid_value(place_of(freedoms, freedom));
    v->variances[group] *= pow(wanted / v->variances[group], step);
    change = fmax(change, fabs(freedom - v->freedom[group]) / (1 + freedom));
    v->freedom[group] = freedom;
  }
  return change;
}
