/* What the core needs from the program that runs it: memory, a pulse, threads and BLAS. */
#ifndef CA_HOST_H
#define CA_HOST_H

#include "blas.h"
#include "progress.h"

#include <stddef.h>

/* Either callback may leave by longjmp. Call them from the main thread only, never inside a
 * task, and hold no other resource. */
typedef struct {
  /* Uninitialised memory, never NULL, which the host frees once the job ends. */
  void *(*alloc)(size_t count, size_t size);
  /* Lets the host notice an interrupt. */
  void (*poll)(void);
  int threads;
  const ca_blas *blas;
  /* Where ca_run_tasks() reports, if anywhere. */
  ca_progress progress;
} ca_host;

#define CA_NEW(host, type, count) ((type *)(host)->alloc((size_t)(count), sizeof(type)))
#define CA_ZEROS(host, type, count) ((type *)ca_zeros((host), (size_t)(count), sizeof(type)))

void *ca_zeros(const ca_host *host, size_t count, size_t size);

/* `worker`, below host->threads, picks scratch memory. Results must depend on `task` alone. */
typedef void (*ca_task)(void *context, size_t task, int worker);

/* Runs tasks 0 to count - 1 on the host's threads, and polls about every 100 ms. A running task
 * cannot be interrupted, so each should take well under a second. */
void ca_run_tasks(const ca_host *host, size_t count, ca_task run, void *context);

/* Seconds since an arbitrary moment, for pacing rounds of work. */
double ca_clock(void);

#define CA_ROUND_SECONDS 0.1

#endif
