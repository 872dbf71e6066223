#include "training.h"

#include "batches.h"

typedef struct {
  double rate, first_bias, second_bias;
  double *first, *second;
  /* What weight decay pulls the parameters toward, or NULL for zero. */
  const double *anchor;
} adam;

#include "adam_simd.h"
#define CA_SIMD_FILE "../flow/adam_simd.h"
#include "../numeric/simd_wide.h"

/* The likelihood profiles over groups of up to GROUP_ROWS rows. To stop by itself it scores the
 * held-out groups every so many steps. After PATIENCE checks with no gain it returns to the best
 * parameters at a lower rate, until it has met PLATEAUS plateaus. */
enum { GROUP_ROWS = 32, FEWEST_STEPS_PER_CHECK = 20, MOST_CHECKS = 300, PLATEAUS = 3 };
enum { PATIENCE = 15, FIRST_PATIENCE = 10 };
static const double least_gain = 1e-3, slowdown = 0.3;

typedef struct {
  double linear_losses[CA_MOST_HELD_OUT], best_loss;
  int steps_per_check, steps, checks_since_gain, plateaus;
} stopping;

typedef struct {
  const ca_training *settings;
  ca_objective objective;
  ca_batches batches;
  adam optimiser;
  stopping stop;
  ca_rng rng;
  int epoch, next_group, checkpoints_kept, done;
  /* Since the last record. */
  double loss_sum, weight_sum;
  ca_trained result;
} trainer;

static size_t flow_bytes(const trainer *t) {
  return ca_flow_size(&t->settings->shape) * sizeof(double);
}

static double epochs_done(const trainer *t) {
  return t->epoch + (double)t->next_group / t->batches.training_count;
}

/* The weighted mean loss of the held-out groups, with that of each group in `losses`. */
static double held_out_loss(const trainer *t, ca_objective *objective, double *losses) {
  const ca_batches *b = &t->batches;
  double sum = 0, weight = 0;
  for (int g = 0, count; g < b->held_out_count; g += count) {
    count = ca_groups_that_fit(b->held_out + g, b->held_out_count - g, t->settings->batch_rows);
    const double loss = ca_objective_loss(objective, b->order, b->held_out + g, count, NULL);
    memcpy(losses + g, objective->group_losses, count * sizeof(double));
    sum += loss * objective->weight;
    weight += objective->weight;
  }
  return sum / weight;
}

/* The standard error of the mean difference between paired losses. */
static double paired_error(int count, const double *losses, const double *reference) {
  double sum = 0, squares = 0;
  for (int g = 0; g < count; g++) {
    sum += reference[g] - losses[g];
    squares += (reference[g] - losses[g]) * (reference[g] - losses[g]);
  }
  return sqrt(fmax(squares - sum * sum / count, 0) / (count - 1) / count);
}

static void add_record(trainer *t, double held_out) {
  t->result.history[t->result.records++] =
      (ca_record){epochs_done(t), t->loss_sum / t->weight_sum, held_out};
  t->loss_sum = t->weight_sum = 0;
}

static void check_held_out(trainer *t) {
  stopping *stop = &t->stop;
  double losses[CA_MOST_HELD_OUT];
  const double loss = held_out_loss(t, &t->objective, losses);
  add_record(t, loss);
  stop->checks_since_gain = loss < stop->best_loss - least_gain ? 0 : stop->checks_since_gain + 1;
  if (loss < stop->best_loss) {
    t->result.gain += stop->best_loss - loss;
    t->result.gain_error = paired_error(t->batches.held_out_count, losses, stop->linear_losses);
    t->result.kept_epoch = epochs_done(t);
    stop->best_loss = loss;
    memcpy(t->result.parameters, t->objective.parameters, flow_bytes(t));
  }
  /* A flow that has begun to pay is worth waiting for. */
  const int pays = t->result.gain > t->result.gain_error;
  if (stop->checks_since_gain >= (pays ? PATIENCE : FIRST_PATIENCE)) {
    stop->checks_since_gain = 0;
    stop->plateaus += pays ? 1 : 2;
    t->optimiser.rate *= slowdown;
    memcpy(t->objective.parameters, t->result.parameters, flow_bytes(t));
    ca_flow_refresh(&t->objective.flow);
  }
  t->done = stop->plateaus >= PLATEAUS || t->result.records == MOST_CHECKS;
}

static void end_fixed_epoch(trainer *t) {
  const ca_training *settings = t->settings;
  add_record(t, NAN);
  if (t->epoch == settings->checkpoints[t->checkpoints_kept]) {
    const size_t start = ca_flow_size(&settings->shape) * t->checkpoints_kept++;
    memcpy(t->result.parameters + start, t->objective.parameters, flow_bytes(t));
  }
  /* The published method keeps its rate. The likelihood's falls to zero, to settle the last steps.
   */
  if (settings->method == CA_LIKELIHOOD)
    t->optimiser.rate = settings->learning_rate * fmin(1, 2 - 2.0 * t->epoch / settings->epochs);
  t->done = t->epoch == settings->epochs;
}

static void take_step(trainer *t) {
  ca_objective *objective = &t->objective;
  ca_batches *b = &t->batches;
  if (t->next_group == 0)
    ca_batches_shuffle(b, &t->rng);
  const ca_group *groups = b->training + t->next_group;
  const int count =
      ca_groups_that_fit(groups, b->training_count - t->next_group, t->settings->batch_rows);
  const double loss = ca_objective_loss(objective, b->order, groups, count, &t->rng);
  if (!isfinite(loss)) {
    t->result.diverged = t->done = 1;
    return;
  }
  ca_objective_backward(objective);
  CA_DISPATCH(adam_step)
  (&t->optimiser, objective->size, t->settings->weight_decay, objective->gradient,
   objective->parameters);
  ca_flow_refresh(&objective->flow);
  t->loss_sum += loss * objective->weight;
  t->weight_sum += objective->weight;
  t->next_group = (t->next_group + count) % b->training_count;
  t->epoch += t->next_group == 0;
  if (t->settings->epochs > 0 && t->next_group == 0)
    end_fixed_epoch(t);
  if (t->settings->epochs == 0 && ++t->stop.steps % t->stop.steps_per_check == 0)
    check_held_out(t);
}

static ca_objective new_objective(const ca_host *host, const ca_panel *panel, trainer *t,
                                  int layers) {
  const ca_training *settings = t->settings;
  ca_flow_shape shape = settings->shape;
  shape.layers = layers;
  ca_objective objective =
      ca_objective_new(host, settings->method, panel, &shape, settings->classifier_hidden,
                       settings->batch_rows, &t->rng);
  if (settings->method == CA_LIKELIHOOD) {
    ca_flow_start_at(host, &shape, settings->unmixing, objective.parameters);
    ca_flow_refresh(&objective.flow);
  }
  return objective;
}

/* The linear map is the fit to beat. With no groups to spare or no couplings, it stands. */
static void prepare_to_stop(const ca_host *host, const ca_panel *panel, trainer *t) {
  memcpy(t->result.parameters, t->objective.parameters, flow_bytes(t));
  t->done = t->batches.held_out_count == 0 || t->settings->shape.layers == 0;
  if (t->done)
    return;
  ca_objective linear = new_objective(host, panel, t, 0);
  stopping *stop = &t->stop;
  stop->best_loss = held_out_loss(t, &linear, stop->linear_losses);
  /* This keeps the checks to a fifth or so of the work. */
  stop->steps_per_check = FEWEST_STEPS_PER_CHECK + t->batches.held_out_count / 2;
  t->result.history[t->result.records++] = (ca_record){0, NAN, stop->best_loss};
}

static trainer *new_trainer(const ca_host *host, const ca_panel *panel, const ca_training *settings,
                            int member) {
  const int by_itself = settings->epochs == 0;
  const int group_rows = settings->batch_rows < GROUP_ROWS ? settings->batch_rows : GROUP_ROWS;
  const size_t kept = ca_flow_size(&settings->shape) * (by_itself ? 1 : settings->checkpoint_count);
  trainer *t = CA_ZEROS(host, trainer, 1);
  t->settings = settings;
  t->rng = ca_rng_stream(settings->seed, (uint64_t)member);
  t->objective = new_objective(host, panel, t, settings->shape.layers);
  t->batches = ca_batches_new(host, panel, settings->method == CA_LIKELIHOOD ? group_rows : 1,
                              by_itself, &t->rng);
  t->optimiser = (adam){settings->learning_rate,
                        1,
                        1,
                        CA_ZEROS(host, double, t->objective.size),
                        CA_ZEROS(host, double, t->objective.size),
                        NULL};
  if (settings->method == CA_LIKELIHOOD)
    t->optimiser.anchor = memcpy(CA_NEW(host, double, t->objective.size), t->objective.parameters,
                                 t->objective.size * sizeof(double));
  t->result =
      (ca_trained){.parameters = CA_ZEROS(host, double, kept),
                   .kept_epoch = settings->epochs,
                   .history = CA_NEW(host, ca_record, by_itself ? MOST_CHECKS : settings->epochs)};
  if (by_itself)
    prepare_to_stop(host, panel, t);
  return t;
}

typedef struct {
  trainer **trainers;
  double deadline;
} round_of_work;

/* Members keep all their state, so where a round happens to end changes nothing. */
static void advance(void *context, size_t task, int worker) {
  (void)worker;
  const round_of_work *current = context;
  trainer *t = current->trainers[task];
  while (!t->done && ca_clock() < current->deadline)
    take_step(t);
}

static double share_done(const trainer *t) {
  if (t->done)
    return 1;
  return t->settings->epochs ? epochs_done(t) / t->settings->epochs
                             : (double)t->stop.plateaus / PLATEAUS;
}

ca_trained *ca_train(const ca_host *host, const ca_panel *panel, const ca_training *settings,
                     int members) {
  round_of_work current = {CA_NEW(host, trainer *, members), 0};
  for (int m = 0; m < members; m++) {
    current.trainers[m] = new_trainer(host, panel, settings, m);
    host->poll();
  }
  for (int finished = 0; finished < members;) {
    current.deadline = ca_clock() + CA_ROUND_SECONDS;
    ca_run_tasks(host, (size_t)members, advance, &current);
    double share = 0;
    finished = 0;
    for (int m = 0; m < members; m++) {
      share += share_done(current.trainers[m]) / members;
      finished += current.trainers[m]->done;
    }
    if (finished < members)
      ca_report(settings->progress, share);
  }
  ca_trained *results = CA_NEW(host, ca_trained, members);
  for (int m = 0; m < members; m++)
    results[m] = current.trainers[m]->result;
  return results;
}
