#include "r_support.h"

#include <R_ext/Random.h>
#include <R_ext/Utils.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#endif

static void check_vector(SEXP x, const char *name, SEXPTYPE type, R_xlen_t length) {
  if ((SEXPTYPE)TYPEOF(x) != type)
    Rf_error("`%s` must have type %s.", name, Rf_type2char(type));
  if (length != ANY_LENGTH && Rf_xlength(x) != length)
    Rf_error("`%s` must have length %.0f.", name, (double)length);
}

const int *r_ints(SEXP x, const char *name, R_xlen_t length, int min, int max) {
  check_vector(x, name, INTSXP, length);
  const int *values = INTEGER_RO(x);
  for (R_xlen_t i = 0, n = Rf_xlength(x); i < n; i++)
    if (values[i] == NA_INTEGER || values[i] < min || values[i] > max)
      Rf_error("`%s` must lie from %d to %d.", name, min, max);
  return values;
}

const double *r_doubles(SEXP x, const char *name, R_xlen_t length) {
  check_vector(x, name, REALSXP, length);
  const double *values = REAL_RO(x);
  for (R_xlen_t i = 0, n = Rf_xlength(x); i < n; i++)
    if (!isfinite(values[i]))
      Rf_error("`%s` must be finite.", name);
  return values;
}

int r_int(SEXP x, const char *name, int min, int max) {
  return *r_ints(x, name, 1, min, max);
}

double r_double(SEXP x, const char *name, double min, double max) {
  const double value = *r_doubles(x, name, 1);
  if (value < min || value > max)
    Rf_error("`%s` must lie from %g to %g.", name, min, max);
  return value;
}

int r_flag(SEXP x, const char *name) {
  check_vector(x, name, LGLSXP, 1);
  if (LOGICAL_RO(x)[0] == NA_LOGICAL)
    Rf_error("`%s` must be TRUE or FALSE.", name);
  return LOGICAL_RO(x)[0];
}

static void read_shape(SEXP x, const char *name, int *rows, int *columns) {
  if (!Rf_isMatrix(x))
    Rf_error("`%s` must be a matrix.", name);
  *rows = Rf_nrows(x);
  *columns = Rf_ncols(x);
  check_vector(x, name, REALSXP, (R_xlen_t)*rows * *columns);
}

const double *r_matrix(SEXP x, const char *name, int *rows, int *columns) {
  read_shape(x, name, rows, columns);
  return r_doubles(x, name, ANY_LENGTH);
}

const double *r_matrix_with_na(SEXP x, const char *name, int *rows, int *columns) {
  read_shape(x, name, rows, columns);
  const double *values = REAL_RO(x);
  for (R_xlen_t i = 0, n = Rf_xlength(x); i < n; i++)
    if (isinf(values[i]))
      Rf_error("`%s` must be finite or NA.", name);
  return values;
}

SEXP r_field(SEXP list, const char *name) {
  if (TYPEOF(list) == VECSXP) {
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t i = 0; i < Rf_xlength(names); i++)
      if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0)
        return VECTOR_ELT(list, i);
  }
  Rf_error("Expected a list with an element `%s`.", name);
}

SEXP r_copy_doubles(const double *values, size_t count) {
  SEXP result = Rf_allocVector(REALSXP, (R_xlen_t)count);
  if (count)
    memcpy(REAL(result), values, count * sizeof(double));
  return result;
}

/* Aligned to a cache line, so that vector loads are never split and workers never share one. */
static void *allocate(size_t count, size_t size) {
  const size_t line = 64;
  if ((double)count * (double)size > (double)(SIZE_MAX / 4))
    Rf_error("Cannot allocate %.0f bytes.", (double)count * (double)size);
  char *block = R_alloc(count * size + line, 1);
  return block + (line - (uintptr_t)block % line) % line;
}

static long loading_process;

void r_note_process(void) {
  loading_process = (long)getpid();
}

/* The one place that decides the thread count. OpenMP's pool does not survive fork(). */
static int usable_threads(int wanted) {
  int limit = 1;
#ifdef _OPENMP
  limit =
      omp_get_num_procs() < omp_get_thread_limit() ? omp_get_num_procs() : omp_get_thread_limit();
#endif
  if (wanted <= 1 || (long)getpid() != loading_process)
    return 1;
  return wanted < limit ? wanted : limit;
}

ca_host r_host(int threads) {
  return (ca_host){.alloc = allocate,
                   .poll = R_CheckUserInterrupt,
                   .threads = usable_threads(threads),
                   .blas = &r_blas};
}

ca_host r_host_for(SEXP threads, double cells) {
  const int wanted = r_int(threads, "threads", 1, INT_MAX);
  return r_host(cells < 3e5 ? 1 : wanted);
}

uint64_t r_seed(void) {
  GetRNGstate();
  const uint64_t high = (uint64_t)(unif_rand() * 0x1p32), low = (uint64_t)(unif_rand() * 0x1p32);
  PutRNGstate();
  return high << 32 | low;
}
