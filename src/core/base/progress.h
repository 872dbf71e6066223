/* How a long job tells its host what share of it is done. */
#ifndef CA_PROGRESS_H
#define CA_PROGRESS_H

/* Like the host's callbacks, `report` may leave by longjmp, and is for the main thread only. */
typedef struct {
  void (*report)(void *listener, double share);
  void *listener;
} ca_progress;

static inline void ca_report(ca_progress progress, double share) {
  if (progress.report)
    progress.report(progress.listener, share);
}

#endif
