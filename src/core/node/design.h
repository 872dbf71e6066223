/* Evaluates a predictor's terms on a chunk of rows. */
#ifndef CA_DESIGN_H
#define CA_DESIGN_H

#include "../base/host.h"
#include "terms.h"

#define CA_CHUNK 1024
/* Columns are a little more than a chunk apart, so that they do not share cache sets. */
#define CA_STRIDE ((size_t)CA_CHUNK + 8)

/* One chunk of several columns. Warped and squashed values are worked out on first use, and then
 * serve every predictor that reads the chunk. */
typedef struct {
  const ca_marginal *marginals;
  int rows, slots;
  /* The pillow being read, and the slot of each member; NULL puts member k in slot k. */
  ca_pillow pillow;
  const int *slot_of;
  /* A column of CA_STRIDE for each slot. The caller fills `raw`. */
  double *raw, *warped, *squashed;
  char *is_warped;
} ca_inputs;

static inline int ca_slot(const ca_inputs *inputs, int member) {
  return inputs->slot_of ? inputs->slot_of[member] : member;
}

static inline const double *ca_member_values(const ca_inputs *inputs, int member) {
  return inputs->raw + CA_STRIDE * ca_slot(inputs, member);
}

static inline int ca_chunk_rows(int start, int end) {
  return end - start < CA_CHUNK ? end - start : CA_CHUNK;
}

ca_inputs ca_inputs_new(const ca_host *host, const ca_marginal *marginals, int slots);
/* Starts a chunk. */
void ca_inputs_reset(ca_inputs *inputs, int rows);

/* Writes one column for each term, CA_STRIDE apart. */
void ca_design(ca_inputs *inputs, const ca_predictor *predictor, double *design);
/* Writes `intercept` plus the predictor's value. */
void ca_predict(ca_inputs *inputs, const ca_predictor *predictor, double intercept, double *out);

/* Values outside the column's range count as its ends. Outputs are written in whole vectors. */
void ca_warp(const ca_marginal *marginal, int count, const double *x, double *warped,
             double *squashed);

#endif
