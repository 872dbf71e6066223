/* The routines behind learn_mechanism(). */
#include "routines.h"

#include "core/domains/prior.h"
#include "core/flow/training.h"
#include "r_mechanism.h"
#include "r_progress.h"

#include <string.h>

enum { MOST_EPOCHS = 100000, MOST_BATCH_ROWS = 4096 };

/* The linear unmixing, starting from a matrix that whitens the pooled covariance. */
SEXP call_unmix(SEXP panel, SEXP whitening) {
  const ca_panel rows = r_panel(panel);
  r_doubles(whitening, "whitening", (R_xlen_t)rows.columns * rows.columns);
  const ca_host host = r_host(1);
  const ca_moments moments = ca_panel_moments(&host, &rows);
  SEXP result = PROTECT(Rf_duplicate(whitening));
  ca_diagonalise_jointly(&host, &moments, REAL(result));
  UNPROTECT(1);
  return result;
}

SEXP call_fit_chains(SEXP panel, SEXP bases, SEXP threads) {
  const ca_panel rows = r_panel(panel);
  const R_xlen_t square = (R_xlen_t)rows.columns * rows.columns,
                 chains = Rf_xlength(bases) / square;
  const double *matrices = r_doubles(bases, "bases", chains * square);
  if (chains > MOST_CHAINS)
    Rf_error("`bases` must hold at most %d matrices.", MOST_CHAINS);
  /* Each domain's covariance is gone through some hundred times for each chain. */
  const ca_host host = r_host_for(threads, 100.0 * (double)(chains * square) * rows.domains);
  const ca_moments moments = ca_panel_moments(&host, &rows);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, chains * (R_xlen_t)ca_chain_size(rows.columns)));
  ca_fit_chains(&host, &moments, (int)chains, matrices, REAL(result));
  UNPROTECT(1);
  return result;
}

static ca_training read_objective(SEXP settings, const ca_panel *panel) {
  const ca_flow_shape shape = r_flow_shape(r_field(settings, "shape"));
  if (shape.columns != panel->columns || panel->domains < 2)
    Rf_error("`panel` must have the flow's columns, and two or more domains.");
  return (ca_training){.method = shape.glow ? CA_CONTRASTIVE : CA_LIKELIHOOD,
                       .shape = shape,
                       .classifier_hidden = r_int(r_field(settings, "classifier_hidden"),
                                                  "classifier_hidden", 1, CA_MAX_HIDDEN)};
}

static void read_schedule(SEXP settings, ca_training *t) {
  const int contrastive = t->method == CA_CONTRASTIVE;
  t->epochs = r_int(r_field(settings, "epochs"), "epochs", contrastive, MOST_EPOCHS);
  t->batch_rows =
      r_int(r_field(settings, "batch_size"), "batch_size", contrastive ? 1 : 8, MOST_BATCH_ROWS);
  t->learning_rate = r_double(r_field(settings, "learning_rate"), "learning_rate", 0, 1e300);
  t->weight_decay = r_double(r_field(settings, "weight_decay"), "weight_decay", 0, 1e300);
  SEXP checkpoints = r_field(settings, "checkpoints");
  t->checkpoints = r_ints(checkpoints, "checkpoints", ANY_LENGTH, 1, t->epochs);
  t->checkpoint_count = Rf_length(checkpoints);
  int last = 0, rising = 1;
  for (int i = 0; i < t->checkpoint_count; last = t->checkpoints[i++])
    rising = rising && t->checkpoints[i] > last;
  if (!rising || last != t->epochs)
    Rf_error("`checkpoints` must rise to `epochs`.");
}

static SEXP describe_member(const ca_training *t, const ca_trained *member) {
  const char *names[] = {"diverged", "gain", "epoch", "parameters", "history", ""};
  const size_t count = ca_flow_size(&t->shape) * (t->epochs ? t->checkpoint_count : 1);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(result, 0, Rf_ScalarLogical(member->diverged));
  SET_VECTOR_ELT(result, 1, r_copy_doubles((double[]){member->gain, member->gain_error}, 2));
  SET_VECTOR_ELT(result, 2, Rf_ScalarReal(member->kept_epoch));
  SET_VECTOR_ELT(result, 3, r_copy_doubles(member->parameters, count));
  SET_VECTOR_ELT(result, 4, Rf_allocMatrix(REALSXP, 3, member->records));
  double *history = REAL(VECTOR_ELT(result, 4));
  for (const ca_record *r = member->history; r < member->history + member->records; r++) {
    *history++ = r->epoch;
    *history++ = r->loss;
    *history++ = r->held_out_loss;
  }
  UNPROTECT(1);
  return result;
}

/* `report` is a function of the share of the work that is done. */
SEXP call_train_flows(SEXP panel, SEXP settings, SEXP unmixing, SEXP report) {
  const ca_panel rows = r_panel(panel);
  ca_training training = read_objective(settings, &rows);
  read_schedule(settings, &training);
  if (training.method == CA_LIKELIHOOD)
    training.unmixing = r_doubles(unmixing, "unmixing", (R_xlen_t)rows.columns * rows.columns);
  training.progress = r_progress(report);
  const int members = r_int(r_field(settings, "ensemble"), "ensemble", 1, CA_MAX_MEMBERS);
  const ca_host host = r_host(r_int(r_field(settings, "threads"), "threads", 1, INT32_MAX));
  training.seed = r_seed();
  const ca_trained *trained = ca_train(&host, &rows, &training, members);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, members));
  for (int m = 0; m < members; m++)
    SET_VECTOR_ELT(result, m, describe_member(&training, trained + m));
  UNPROTECT(1);
  return result;
}

/* The loss and gradient with the whole panel as one batch and each domain as a group, so that tests
 * can check them. With NULL for `parameters` they are taken at the starting values. */
SEXP call_flow_objective(SEXP panel, SEXP settings, SEXP parameters) {
  const ca_panel rows = r_panel(panel);
  const ca_training t = read_objective(settings, &rows);
  const ca_host host = r_host(1);
  ca_rng rng = ca_rng_stream(0, 0);
  ca_objective objective =
      ca_objective_new(&host, t.method, &rows, &t.shape, t.classifier_hidden, rows.rows, &rng);
  if (parameters != R_NilValue)
    memcpy(objective.parameters, r_doubles(parameters, "parameters", (R_xlen_t)objective.size),
           objective.size * sizeof(double));
  ca_flow_refresh(&objective.flow);
  int *order = CA_NEW(&host, int, rows.rows);
  ca_group *groups = CA_NEW(&host, ca_group, rows.domains);
  for (int i = 0; i < rows.rows; i++)
    order[i] = i;
  for (int k = 0; k < rows.domains; k++)
    groups[k] = (ca_group){rows.starts[k], rows.starts[k + 1] - rows.starts[k], k};
  const double loss = ca_objective_loss(&objective, order, groups, rows.domains, &rng);
  ca_objective_backward(&objective);
  const char *names[] = {"loss", "gradient", "parameters", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(result, 0, Rf_ScalarReal(loss));
  SET_VECTOR_ELT(result, 1, r_copy_doubles(objective.gradient, objective.size));
  SET_VECTOR_ELT(result, 2, r_copy_doubles(objective.parameters, objective.size));
  UNPROTECT(1);
  return result;
}
