/* Trains an ensemble of flows by Adam, on either objective. */
#ifndef CA_TRAINING_H
#define CA_TRAINING_H

#include "objective.h"

typedef struct {
  ca_method method;
  ca_flow_shape shape;
  /* With no epochs, the likelihood holds rows out and stops by itself. */
  int epochs, batch_rows, classifier_hidden;
  double learning_rate, weight_decay;
  /* Increasing epochs at which to keep the parameters, the last of them `epochs`. */
  const int *checkpoints;
  int checkpoint_count;
  /* The likelihood's starting point: a linear map from rows to components. */
  const double *unmixing;
  uint64_t seed;
  /* Told of the share that is done, between rounds of work. */
  ca_progress progress;
} ca_training;

typedef struct {
  double epoch, loss, held_out_loss;
} ca_record;

typedef struct {
  int diverged;
  /* By how much the held-out loss fell below the linear map's, and the standard error of that. */
  double gain, gain_error;
  /* The flow's parameters at each checkpoint, or at the best epoch. */
  double *parameters, kept_epoch;
  ca_record *history;
  int records;
} ca_trained;

/* For the likelihood, `batch_rows` is at least 8. */
ca_trained *ca_train(const ca_host *host, const ca_panel *panel, const ca_training *settings,
                     int members);

#endif
