#include "r_progress.h"

static void call_listener(void *listener, double share) {
  SEXP value = PROTECT(Rf_ScalarReal(share));
  Rf_eval(PROTECT(Rf_lang2(listener, value)), R_BaseEnv);
  UNPROTECT(2);
}

ca_progress r_progress(SEXP report) {
  if (!Rf_isFunction(report))
    Rf_error("`report` must be a function.");
  return (ca_progress){call_listener, report};
}
