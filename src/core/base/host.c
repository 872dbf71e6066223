#include "host.h"

#include <string.h>
#include <time.h>

#ifdef _OPENMP
#include <omp.h>
#endif

void *ca_zeros(const ca_host *host, size_t count, size_t size) {
  return memset(host->alloc(count, size), 0, count * size);
}

double ca_clock(void) {
#ifdef _OPENMP
  return omp_get_wtime();
#else
  return (double)clock() / CLOCKS_PER_SEC;
#endif
}

/* Claims tasks until none is left or the round is over. */
static void work(size_t *next, size_t count, double deadline, ca_task run, void *context,
                 int worker) {
  do {
    size_t task;
#ifdef _OPENMP
#pragma omp atomic capture
#endif
    task = (*next)++;
    if (task >= count)
      return;
    run(context, task, worker);
  } while (ca_clock() < deadline);
}

void ca_run_tasks(const ca_host *host, size_t count, ca_task run, void *context) {
  size_t next = 0;
  while (next < count) {
    const double deadline = ca_clock() + CA_ROUND_SECONDS;
#ifdef _OPENMP
    if (host->threads > 1 && count - next > 1) {
#pragma omp parallel num_threads(host->threads)
      work(&next, count, deadline, run, context, omp_get_thread_num());
    } else
#endif
      work(&next, count, deadline, run, context, 0);
    host->poll();
    if (next < count)
      ca_report(host->progress, (double)next / (double)count);
  }
}
