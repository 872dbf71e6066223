#include "batches.h"

static int domain_rows(const ca_panel *panel, int domain) {
  return panel->starts[domain + 1] - panel->starts[domain];
}

static int group_count(const ca_panel *panel, int domain, int group_rows) {
  return (domain_rows(panel, domain) - 1) / group_rows + 1;
}

static int held_out_count(int groups) {
  const int fifth = (groups + 2) / 5;
  if (groups < 2 * CA_FEWEST_HELD_OUT)
    return 0;
  if (fifth < CA_FEWEST_HELD_OUT)
    return CA_FEWEST_HELD_OUT;
  return fifth < CA_MOST_HELD_OUT ? fifth : CA_MOST_HELD_OUT;
}

static int *counting(const ca_host *host, int count) {
  int *items = CA_NEW(host, int, count);
  for (int i = 0; i < count; i++)
    items[i] = i;
  return items;
}

/* Cuts a domain into groups of nearly equal size, and holds out the last `held` of them. */
static void add_domain(ca_batches *b, int domain, int groups, int held) {
  const int64_t rows = domain_rows(b->panel, domain);
  for (int g = 0; g < groups; g++) {
    const int from = (int)(rows * g / groups), to = (int)(rows * (g + 1) / groups);
    const ca_group group = {b->panel->starts[domain] + from, to - from, domain};
    if (g < groups - held)
      b->training[b->training_count++] = group;
    else
      b->held_out[b->held_out_count++] = group;
  }
  b->training_rows[domain] = (int)(rows * (groups - held) / groups);
}

ca_batches ca_batches_new(const ca_host *host, const ca_panel *panel, int group_rows, int hold_out,
                          ca_rng *rng) {
  int total = 0;
  for (int domain = 0; domain < panel->domains; domain++)
    total += group_count(panel, domain, group_rows);
  const int held = hold_out ? held_out_count(total) : 0;
  ca_batches b = {.panel = panel,
                  .order = counting(host, panel->rows),
                  .training_rows = CA_NEW(host, int, panel->domains),
                  .training = CA_NEW(host, ca_group, total - held),
                  .held_out = CA_NEW(host, ca_group, held)};
  int *domains = counting(host, panel->domains);
  ca_rng_shuffle(rng, domains, panel->domains);
  /* Systematic sampling gives each domain its share of the held-out groups. */
  int64_t owed = ca_rng_below(rng, total);
  for (int k = 0; k < panel->domains; k++) {
    const int domain = domains[k], groups = group_count(panel, domain, group_rows);
    ca_rng_shuffle(rng, b.order + panel->starts[domain], domain_rows(panel, domain));
    owed += (int64_t)groups * held;
    add_domain(&b, domain, groups, (int)(owed / total));
    owed %= total;
  }
  return b;
}

void ca_batches_shuffle(ca_batches *batches, ca_rng *rng) {
  const ca_panel *panel = batches->panel;
  for (int domain = 0; domain < panel->domains; domain++)
    ca_rng_shuffle(rng, batches->order + panel->starts[domain], batches->training_rows[domain]);
  for (int g = batches->training_count - 1; g > 0; g--) {
    ca_group *other = batches->training + ca_rng_below(rng, g + 1);
    const ca_group moved = *other;
    *other = batches->training[g];
    batches->training[g] = moved;
  }
}

int ca_groups_that_fit(const ca_group *groups, int count, int rows) {
  int taken = 0;
  while (taken < count && groups[taken].length <= rows)
    rows -= groups[taken++].length;
  return taken;
}
