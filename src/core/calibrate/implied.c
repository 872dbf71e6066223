/* The graph says that a function of a node, less its mean given the pillow, is nearly uncorrelated
 * with all that comes before. So the covariance is built up again from the system's regressions,
 * without the correlations that they leave. Only its moves from the sample's are worked out. */
#include "system.h"

#include "../numeric/kernels.h"

#include <string.h>

/* Within a block, the residuals keep their covariance. */
static void move_block(const ca_system *s, const ca_block *block, double *moves) {
  const size_t ld = (size_t)s->features.count, first = (size_t)block->first;
  ca_multiply(block->first, block->end - block->first, block->first, moves, ld,
              s->passed + first * ld, ld, moves + first * ld, ld, CA_OVERWRITE);
  for (size_t f = first; f < (size_t)block->end; f++) {
    double *own = moves + f * ld;
    ca_add_scaled(first, -1, s->removed + f * ld, own);
    for (size_t g = first; g <= f; g++)
      own[g] = (ca_dot(first, s->passed + f * ld, moves + g * ld) +
                ca_dot(first, s->passed + g * ld, own)) /
               2;
    for (size_t k = 0; k < f; k++)
      moves[f + k * ld] = own[k];
  }
}

/* From a square matrix of the features to that of the formula's columns. */
static void to_formula(const ca_system *s, const double *square, double *out) {
  const int count = s->features.count, columns = s->formula_count;
  const size_t ld = (size_t)count;
  double *half = CA_NEW(s->host, double, ld *(size_t)columns);
  ca_multiply(count, columns, count, square, ld, s->features.loadings, ld, half, ld, CA_OVERWRITE);
  ca_crossprod(columns, columns, count, s->features.loadings, ld, half, ld, out, (size_t)columns,
               CA_OVERWRITE);
}

void ca_implied_moves(const ca_system *s, double *observed, double *moves) {
  double *all = CA_ZEROS(s->host, double, (size_t)s->features.count *(size_t)s->features.count);
  for (int k = 0; k < s->block_count; k++, s->host->poll())
    move_block(s, s->blocks + k, all);
  to_formula(s, s->features.covariance, observed);
  to_formula(s, all, moves);
}

/* The backward pass of move_block(). Each matrix has a row for each feature and a column for each
 * number. */
typedef struct {
  const ca_system *system;
  ca_partial partial;
  int count;
  /* The two vectors of each number, as they bear on the blocks not yet passed. */
  double *sides[2];
  /* What the block in hand adds to those. */
  double *pushed[2];
  /* For the response in hand: what each omitted covariance counts for; how each number follows the
   * centre of each ridge; and that again times the centre's variance, or the slopes on all inputs.
   */
  double *worth, *reach, *spare;
  /* By row: the response's residual, and a column for each number. */
  double *residual, *fitted;
} unwinding;

/* The removed covariances are the plain ones less what the ridge fits, and so count for less. */
static void find_worth(const unwinding *u, int response) {
  const ca_partial *p = &u->partial;
  const size_t ld = (size_t)u->system->features.count, size = ca_partial_size(p);
  const size_t own = (size_t)p->block->first + (size_t)response;
  for (size_t c = 0; c < (size_t)u->count * ld; c += ld)
    for (int k = 0; k < p->omitted; k++) {
      const size_t other = (size_t)p->block->inputs[p->block->given + k] + c;
      u->worth[k + c] = -u->sides[0][own + c] * (u->sides[1][other] + u->pushed[1][other] / 2) -
                        u->sides[1][own + c] * (u->sides[0][other] + u->pushed[0][other] / 2);
    }
  ca_multiply(p->omitted, u->count, p->omitted, p->left, size, u->worth, ld, u->reach, ld,
              CA_OVERWRITE);
  for (size_t c = 0; c < (size_t)u->count * ld; c += ld)
    ca_add_ridge_slopes(p, -1, u->reach + c, u->worth + c);
  ca_multiply(p->omitted, u->count, p->omitted, p->left, size, u->worth, ld, u->reach, ld,
              CA_OVERWRITE);
}

static void add_doubt(const unwinding *u, int response, double *doubt) {
  const size_t ld = (size_t)u->system->features.count;
  for (int k = 0; k < u->partial.omitted; k++) {
    const double variance = ca_centre_variance(&u->partial, response, k);
    for (size_t c = 0; c < (size_t)u->count * ld; c += ld)
      u->spare[k + c] = variance * u->reach[k + c];
  }
  ca_crossprod(u->count, u->count, u->partial.omitted, u->reach, ld, u->spare, ld, doubt,
               (size_t)u->count, CA_ADD);
}

/* A row's part is its residual times what the given features leave of the omitted ones. */
static void add_influence(const unwinding *u, int response, double *influence) {
  const ca_partial *p = &u->partial;
  const ca_features *f = &u->system->features;
  const size_t ld = (size_t)f->count, n = (size_t)f->span.rows, stride = f->span.stride;
  const int first = p->block->first;
  for (size_t c = 0; c < (size_t)u->count * ld; c += ld)
    ca_spread_slopes(p, NULL, u->worth + c, u->spare + c);
  ca_multiply(f->span.rows, u->count, first, f->columns, stride, u->spare, ld, u->fitted, n,
              CA_OVERWRITE);
  ca_multiply(f->span.rows, 1, first, f->columns, stride,
              u->system->slopes + (first + response) * ld, ld, u->residual, n, CA_OVERWRITE);
  ca_add_scaled(n, -1, ca_feature_column(f, first + response), u->residual);
  ca_rescale(n, -1.0 / (double)n, 0, u->residual, u->residual);
  for (size_t c = 0; c < (size_t)u->count * n; c += n)
    ca_multiply_add(n, u->residual, u->fitted + c, 1, influence + c, influence + c);
}

void ca_move_variance(const ca_system *s, ca_contrasts contrasts, double *influence,
                      double *doubt) {
  const ca_host *host = s->host;
  const size_t ld = (size_t)s->features.count, n = (size_t)s->features.span.rows,
               count = (size_t)contrasts.count, cells = ld * count;
  unwinding u = {.system = s,
                 .partial = ca_partial_new(s),
                 .count = contrasts.count,
                 .worth = CA_NEW(host, double, cells),
                 .reach = CA_NEW(host, double, cells),
                 .spare = CA_NEW(host, double, cells),
                 .residual = CA_NEW(host, double, n),
                 .fitted = CA_NEW(host, double, n *count)};
  for (int side = 0; side < 2; side++) {
    u.sides[side] = CA_NEW(host, double, cells);
    u.pushed[side] = CA_NEW(host, double, cells);
    ca_multiply(s->features.count, u.count, s->formula_count, s->features.loadings, ld,
                side ? contrasts.right : contrasts.left, (size_t)s->formula_count, u.sides[side],
                ld, CA_OVERWRITE);
  }
  memset(influence, 0, n * count * sizeof *influence);
  memset(doubt, 0, count * count * sizeof *doubt);
  for (int k = s->block_count - 1; k > 0; k--) {
    const ca_block *block = s->blocks + k;
    const int responses = block->end - block->first;
    for (int side = 0; side < 2; side++)
      ca_multiply(block->first, u.count, responses, s->passed + block->first * ld, ld,
                  u.sides[side] + block->first, ld, u.pushed[side], ld, CA_OVERWRITE);
    ca_partial_start(&u.partial, s, block);
    for (int r = 0; r < responses && u.partial.omitted; r++, host->poll()) {
      ca_partial_focus(&u.partial, r);
      find_worth(&u, r);
      add_doubt(&u, r, doubt);
      add_influence(&u, r, influence);
    }
    for (int side = 0; side < 2; side++)
      for (size_t c = 0; c < cells; c += ld)
        ca_add_scaled((size_t)block->first, 1, u.pushed[side] + c, u.sides[side] + c);
    ca_report(host->progress, 1 - (double)k / s->block_count);
  }
}
