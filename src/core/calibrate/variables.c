#include "variables.h"

#include "../base/weights.h"
#include "../numeric/kernels.h"

#include <math.h>

typedef struct {
  const ca_evidence *evidence;
  const char *is_wanted;
  ca_variable *variables;
  int **orders;
  ca_keyed *scratch;
} job;

static void describe_task(void *context, size_t column, int worker) {
  const job *j = context;
  const ca_table *table = &j->evidence->problem.table;
  if (!j->is_wanted || j->is_wanted[column])
    j->variables[column] =
        ca_variable_new(table->rows, ca_column(table, (int)column), j->evidence->levels[column],
                        j->scratch + (size_t)worker * (size_t)table->rows, j->orders[column]);
}

ca_variable *ca_table_variables(const ca_host *host, const ca_evidence *evidence,
                                const char *is_wanted) {
  const ca_table *table = &evidence->problem.table;
  job j = {evidence, is_wanted, CA_ZEROS(host, ca_variable, table->columns),
           CA_NEW(host, int *, table->columns),
           CA_NEW(host, ca_keyed, (size_t)host->threads * (size_t)table->rows)};
  for (int column = 0; column < table->columns; column++)
    j.orders[column] = CA_NEW(host, int, !is_wanted || is_wanted[column] ? table->rows : 0);
  ca_run_tasks(host, (size_t)table->columns, describe_task, &j);
  return j.variables;
}

double *ca_root_shares(const ca_host *host, const ca_table *table) {
  const double total = ca_sum(table->rows, table->weights);
  double *roots = CA_NEW(host, double, table->rows);
  for (int i = 0; i < table->rows; i++)
    roots[i] = sqrt(table->weights[i] / total);
  return roots;
}

void ca_standardise(int rows, const double *roots, double *x) {
  const size_t n = (size_t)rows;
  const double origin = x[0];
  for (size_t i = 0; i < n; i++)
    x[i] = (x[i] - origin) * roots[i];
  ca_add_scaled(n, -ca_dot(n, x, roots), roots, x);
  const double square = ca_dot(n, x, x);
  ca_rescale(n, square > 0 ? 1 / sqrt(square) : 0, 0, x, x);
}
