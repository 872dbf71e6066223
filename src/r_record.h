/* A named R list that is being either written or read. One function can then describe how a struct
 * is saved, for both directions. Reading checks every type, length and range. */
#ifndef CA_R_RECORD_H
#define CA_R_RECORD_H

#include "r_support.h"

typedef struct {
  const ca_host *host;
  int is_reading;
  SEXP list;
  /* The next element to write, or in a list without names, to read. */
  int next;
} r_record;

/* An element that is itself a list: of named fields, or of `count` elements without names. In the
 * latter, pass NULL as each name. */
r_record r_open_fields(r_record *parent, const char *name, int fields);
r_record r_open_items(r_record *parent, const char *name, int *count, int most);

void r_code_int(r_record *record, const char *name, int *value, int min, int max);
void r_code_double(r_record *record, const char *name, double *value);
/* Vectors of exactly `count` values, or of up to `most`. */
void r_code_doubles(r_record *record, const char *name, double *values, int count);
void r_code_vector(r_record *record, const char *name, double **values, int *count, int most);
void r_code_ints(r_record *record, const char *name, const int **values, int *count, int min,
                 int max);

/* Raises an error unless the parts that were read fit together. */
void r_require(int holds, const char *name);

#endif
