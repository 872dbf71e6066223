/* Shared by the .Call layer: argument checks that raise R errors, and R as the core's host. */
#ifndef CA_R_SUPPORT_H
#define CA_R_SUPPORT_H

#define R_NO_REMAP
#define STRICT_R_HEADERS
#include <Rinternals.h>
#include <stdint.h>

#include "core/base/host.h"

/* Pass as a length to accept any. */
#define ANY_LENGTH (-1)

int r_int(SEXP x, const char *name, int min, int max);
double r_double(SEXP x, const char *name, double min, double max);
int r_flag(SEXP x, const char *name);
const int *r_ints(SEXP x, const char *name, R_xlen_t length, int min, int max);
/* Finite values only. */
const double *r_doubles(SEXP x, const char *name, R_xlen_t length);
/* A double matrix of finite values. */
const double *r_matrix(SEXP x, const char *name, int *rows, int *columns);
/* The same, with NA allowed. */
const double *r_matrix_with_na(SEXP x, const char *name, int *rows, int *columns);
/* The element of a named list. */
SEXP r_field(SEXP list, const char *name);
/* A new R vector with a copy of the values. */
SEXP r_copy_doubles(const double *values, size_t count);

extern const ca_blas r_blas;

/* R_alloc, R's interrupts, and as many of the wanted threads as is safe. */
ca_host r_host(int threads);
/* The same from a checked argument, but on one thread for a job of few cells of data: waking a
 * second costs several milliseconds on a busy machine. */
ca_host r_host_for(SEXP threads, double cells);
/* One draw from R's generator, from which the core derives its streams. */
uint64_t r_seed(void);
/* Notes which process loaded the package, so that a forked child can be told apart. */
void r_note_process(void);

#endif
