/* Tells copies of a row, as in a bootstrap sample, from rows that agree by chance. */
#ifndef CA_COPIES_H
#define CA_COPIES_H

#include "../base/factorisation.h"
#include "../base/host.h"

/* Sets original[i] to the first row identical to row i. Returns whether there are such repeats
 * and the columns vary too much for chance to explain them. */
int ca_find_copies(const ca_host *host, const ca_table *table, int *original);

#endif
