#include "design.h"

#include <float.h>
#include <string.h>

/* t is squashed to t / sqrt(t^2 + SQUASH), which is nearly linear for two standard deviations. */
#define SQUASH 8.0

/* An atom with its arrays and constants at hand. */
typedef struct {
  ca_atom_shape shape;
  int index;
  const double *values, *warped;
  double centre, slope, level;
} bound_atom;

#include "design_simd.h"
#define CA_SIMD_FILE "../node/design_simd.h"
#include "../numeric/simd_wide.h"

void ca_warp(const ca_marginal *marginal, int count, const double *x, double *warped,
             double *squashed) {
  CA_DISPATCH(warp)(marginal, count, x, warped, squashed);
}

ca_inputs ca_inputs_new(const ca_host *host, const ca_marginal *marginals, int slots) {
  return (ca_inputs){.marginals = marginals,
                     .slots = slots,
                     .raw = CA_ZEROS(host, double, CA_STRIDE *slots),
                     .warped = CA_NEW(host, double, CA_STRIDE *slots),
                     .squashed = CA_NEW(host, double, CA_STRIDE *slots),
                     .is_warped = CA_NEW(host, char, slots)};
}

void ca_inputs_reset(ca_inputs *inputs, int rows) {
  inputs->rows = rows;
  memset(inputs->is_warped, 0, (size_t)inputs->slots);
}

static bound_atom bind(ca_inputs *inputs, ca_atom atom) {
  bound_atom bound = {.shape = atom.shape, .index = atom.index, .slope = 1};
  if (atom.shape == CA_ATOM_ONE)
    return bound;
  const ca_marginal *m = inputs->marginals + inputs->pillow.members[atom.member];
  const int slot = inputs->slot_of ? inputs->slot_of[atom.member] : atom.member;
  bound.values = inputs->raw + CA_STRIDE * slot;
  if (atom.shape == CA_ATOM_RAW) {
    bound.centre = m->centre;
    bound.slope = m->precision;
    return bound;
  }
  if (atom.shape == CA_ATOM_LEVEL) {
    bound.level = m->levels[atom.index];
    bound.centre = 2 * m->shares[atom.index];
    return bound;
  }
  double *warped = inputs->warped + CA_STRIDE * slot;
  double *squashed = inputs->squashed + CA_STRIDE * slot;
  if (!inputs->is_warped[slot])
    ca_warp(m, inputs->rows, bound.values, warped, squashed);
  inputs->is_warped[slot] = 1;
  bound.warped = warped;
  bound.values = atom.shape == CA_ATOM_WARPED ? warped : squashed;
  if (atom.shape == CA_ATOM_WAVE) {
    bound.centre = m->wave_centre[atom.index];
    bound.slope = m->wave_slope[atom.index];
  }
  return bound;
}

static void evaluate(ca_inputs *inputs, const ca_term *term, int adds, double scale, double *out) {
  const bound_atom left = bind(inputs, term->left), right = bind(inputs, term->right);
  CA_DISPATCH(term)(left, right, inputs->rows, adds, scale, out);
}

void ca_design(ca_inputs *inputs, const ca_predictor *predictor, double *design) {
  for (int k = 0; k < predictor->count; k++)
    evaluate(inputs, predictor->terms + k, 0, 1, design + CA_STRIDE * k);
}

void ca_predict(ca_inputs *inputs, const ca_predictor *predictor, double intercept, double *out) {
  for (int i = 0; i < inputs->rows + CA_MAX_LANES; i++)
    out[i] = intercept;
  for (int k = 0; k < predictor->count; k++)
    evaluate(inputs, predictor->terms + k, 1, predictor->coefficients[k], out);
}
