#include "span.h"

#include "kernels.h"

#include "span_simd.h"
#define CA_SIMD_FILE "span_simd.h"
#include "simd_wide.h"

enum { BLOCK_ROWS = 512, PANEL = 8, BATCH = 32, POLL_ROWS = 64 * BLOCK_ROWS };

/* A combination of columns with less than this share of their squares is only rounding error. */
#define LEAST_SHARE 1e-9
/* So is a column that is nearly zero itself: it is judged as if it had this square. */
#define LEAST_SQUARE 1e-4

void ca_multiply_add(size_t count, const double *a, const double *b, double factor, const double *c,
                     double *out) {
  CA_DISPATCH(multiply_add)(count, a, b, factor, c, out);
}

static int at_most(int count, int most) {
  return count < most ? count : most;
}

/* The rows in the block that starts at `first`. */
static int start_block(const ca_span *s, int first) {
  if (first % POLL_ROWS == 0)
    s->host->poll();
  return at_most(s->rows - first, BLOCK_ROWS);
}

ca_span ca_span_new(const ca_host *host, int rows, int capacity) {
  /* An odd number of cache lines, so that the columns do not compete for the same sets. */
  const size_t stride = ca_padded((size_t)rows) | CA_MAX_LANES, most = (size_t)capacity;
  return (ca_span){.host = host,
                   .rows = rows,
                   .capacity = capacity,
                   .stride = stride,
                   .columns = CA_NEW(host, double, stride *most),
                   .gram = CA_NEW(host, double, most *most),
                   .whitener = CA_ZEROS(host, double, most *most),
                   .small = CA_NEW(host, double, most * 2 * BATCH),
                   .block = CA_NEW(host, double, BLOCK_ROWS *PANEL)};
}

void ca_span_clear(ca_span *s) {
  s->size = s->settled = s->rank = 0;
}

/* The products of `count` columns, of which those among the first `known` are there already. */
static void extend_gram(const ca_span *s, int known, int count, const double *x, double *gram,
                        size_t ld) {
  for (int first = 0; first < s->rows; first += BLOCK_ROWS) {
    const int rows = start_block(s, first);
    for (int j = known, end = 0; j < count; j = end) {
      end = at_most((j / PANEL + 1) * PANEL, count);
      ca_crossprod(end, end - j, rows, x + first, s->stride, x + j * s->stride + first, s->stride,
                   gram + j * ld, ld, first ? CA_ADD : CA_OVERWRITE);
    }
  }
  for (int j = known; j < count; j++)
    for (int i = 0; i < j; i++)
      gram[j + i * ld] = gram[i + j * ld];
}

void ca_gram_columns(const ca_span *s, int count, const double *x, double *gram) {
  extend_gram(s, 0, count, x, gram, (size_t)count);
}

/* Gram-Schmidt on the coefficients. The second round removes the rounding error of the first. */
static int whiten_column(const ca_span *s, int j) {
  const size_t ld = (size_t)s->capacity, size = (size_t)j + 1;
  double *w = s->whitener + j * ld, *products = s->small, *along = s->small + ld;
  memset(w, 0, size * sizeof *w);
  w[j] = 1;
  memcpy(products, s->gram + j * ld, size * sizeof *w);
  for (int round = 0; round < 2; round++) {
    ca_crossprod(j, 1, j, s->whitener, ld, products, ld, along, ld, CA_OVERWRITE);
    ca_rescale(size - 1, -1, 0, along, along);
    ca_multiply(j, 1, j, s->whitener, ld, along, ld, w, ld, CA_ADD);
    ca_multiply(j + 1, 1, j + 1, s->gram, ld, w, ld, products, ld, CA_OVERWRITE);
  }
  const double square = ca_dot(size, w, products);
  double parts = 0;
  for (size_t i = 0; i < size; i++)
    parts += w[i] * w[i] * fmax(s->gram[i + i * ld], LEAST_SQUARE);
  const int is_new = square > LEAST_SHARE * parts;
  ca_rescale(size, is_new ? 1 / sqrt(square) : 0, 0, w, w);
  return is_new;
}

void ca_span_settle(ca_span *s) {
  extend_gram(s, s->settled, s->size, s->columns, s->gram, (size_t)s->capacity);
  for (; s->settled < s->size; s->settled++)
    s->rank += whiten_column(s, s->settled);
}

static void residualise_batch(const ca_span *s, int count, double *x) {
  const size_t ld = (size_t)s->capacity, size = (size_t)s->size;
  double *slopes = s->small, *along = s->small + size * BATCH;
  for (int first = 0; first < s->rows; first += BLOCK_ROWS)
    ca_crossprod(s->size, count, start_block(s, first), s->columns + first, s->stride, x + first,
                 s->stride, slopes, size, first ? CA_ADD : CA_OVERWRITE);
  ca_crossprod(s->size, count, s->size, s->whitener, ld, slopes, size, along, size, CA_OVERWRITE);
  ca_rescale(size * (size_t)count, -1, 0, along, along);
  ca_multiply(s->size, count, s->size, s->whitener, ld, along, size, slopes, size, CA_OVERWRITE);
  for (int first = 0; first < s->rows; first += BLOCK_ROWS)
    ca_multiply(start_block(s, first), count, s->size, s->columns + first, s->stride, slopes, size,
                x + first, s->stride, CA_ADD);
}

void ca_span_residualise(const ca_span *s, int count, double *x) {
  for (int j = 0; j < count; j += BATCH)
    residualise_batch(s, at_most(count - j, BATCH), x + (size_t)j * s->stride);
}

void ca_span_leverage(const ca_span *s, double *leverage) {
  const size_t ld = (size_t)s->capacity;
  memset(leverage, 0, (size_t)s->rows * sizeof *leverage);
  for (int first = 0; first < s->rows; first += BLOCK_ROWS) {
    const int rows = start_block(s, first);
    for (int j = 0; j < s->size; j += PANEL) {
      const int count = at_most(s->size - j, PANEL);
      ca_multiply(rows, count, j + count, s->columns + first, s->stride, s->whitener + j * ld, ld,
                  s->block, BLOCK_ROWS, CA_OVERWRITE);
      for (size_t k = 0; k < (size_t)count; k++) {
        const double *unit = s->block + k * BLOCK_ROWS;
        ca_multiply_add((size_t)rows, unit, unit, 1, leverage + first, leverage + first);
      }
    }
  }
}
