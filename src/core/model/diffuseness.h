/* Whether synthetic rows are more spread out than real ones, which is what happens when the real
 * rows lie in clusters or on curves that the conditional models miss. */
#ifndef CA_DIFFUSENESS_H
#define CA_DIFFUSENESS_H

#include "../base/host.h"

/* The mean log ratio of a real row's distance from the nearest synthetic row to its distance from
 * the nearest other real row, among equally many candidates: about zero if both have one
 * distribution (Wang, Kulkarni and Verdu 2009). Both matrices are column-major, and standardised
 * alike. `synthetic_rows` is a multiple of `rows` - 1. */
double ca_diffuseness(const ca_host *host, const double *real, int rows, const double *synthetic,
                      int synthetic_rows, int columns);

#endif
