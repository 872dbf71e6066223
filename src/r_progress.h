/* An R function as the listener of a long job. */
#ifndef CA_R_PROGRESS_H
#define CA_R_PROGRESS_H

#include "core/base/progress.h"
#include "r_support.h"

/* From a function of the share of the work that is done. */
ca_progress r_progress(SEXP report);

#endif
