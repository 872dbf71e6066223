/* Finds the arrows that a graph omits and the data plainly demand. */
#ifndef CA_RESTORE_H
#define CA_RESTORE_H

#include "variables.h"

/* The most arrows that are restored into one node. */
#define CA_MAX_RESTORED 16

/* Writes CA_MAX_RESTORED for each column: the earlier columns that it needs beside its pillow,
 * strongest first, and then -1. Columns that are not `is_tested` neither gain nor give an arrow. */
void ca_restore_arrows(const ca_host *host, const ca_evidence *evidence, const int *is_tested,
                       int *restored);

#endif
