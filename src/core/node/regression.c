#include "regression.h"

ca_chunk ca_chunk_new(const ca_host *host, const ca_marginal *marginals, int columns) {
  const ca_chunk chunk = {.inputs = ca_inputs_new(host, marginals, columns),
                          .columns = CA_NEW(host, double *, columns),
                          .eta = CA_NEW(host, double, CA_STRIDE),
                          .scale = CA_NEW(host, double, CA_STRIDE),
                          .noise = CA_NEW(host, double, CA_STRIDE),
                          .spare = CA_NEW(host, double, CA_STRIDE),
                          .leaves = CA_NEW(host, int, CA_CHUNK)};
  for (int column = 0; column < columns; column++)
    chunk.columns[column] = chunk.inputs.raw + CA_STRIDE * column;
  return chunk;
}

void ca_evaluate(ca_chunk *chunk, const ca_regression *regression) {
  ca_predict(&chunk->inputs, &regression->predictor, regression->intercept, chunk->eta);
  ca_find_leaves(&chunk->inputs, &regression->partition, chunk->leaves);
}
