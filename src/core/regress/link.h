/* The links between a regression's sum of terms and its mean. Each is its family's canonical one,
 * so the mean's slope is also the variance function. */
#ifndef CA_LINK_H
#define CA_LINK_H

#include <math.h>

typedef enum { CA_LINK_IDENTITY, CA_LINK_LOGIT, CA_LINK_LOG } ca_link;

static inline double ca_link_mean(ca_link link, double eta) {
  return link == CA_LINK_IDENTITY ? eta : link == CA_LINK_LOGIT ? 1 / (1 + exp(-eta)) : exp(eta);
}

static inline double ca_link_eta(ca_link link, double mean) {
  return link == CA_LINK_IDENTITY ? mean : log(link == CA_LINK_LOGIT ? mean / (1 - mean) : mean);
}

static inline double ca_link_slope(ca_link link, double mean) {
  return link == CA_LINK_IDENTITY ? 1 : link == CA_LINK_LOGIT ? mean * (1 - mean) : mean;
}

#endif
