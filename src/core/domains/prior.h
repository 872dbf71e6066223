/* How the components' distribution varies between domains, and what that and a few rows say about
 * a new domain.
 *
 * A chain writes a covariance matrix as a sequence of regressions, each coordinate on those before
 * it. Every regression's slopes follow a Student law across domains and its residual variance is
 * inverse gamma, with the parameters of both estimated from the sources. A new domain may
 * instead be a stranger, with a vague prior, as far as its rows show it to be one. The result
 * depends a little on the order and basis of the coordinates, so it is averaged over several
 * chains. */
#ifndef CA_PRIOR_H
#define CA_PRIOR_H

#include "../base/rng.h"
#include "panel.h"

/* A coordinate is regressed on at most this many before it, which keeps the cost linear in d. */
#define CA_CHAIN_BAND 11

typedef struct {
  int columns, chains;
  /* For each chain: the d x d matrices that take a row of components to its coordinates and back,
   * ca_chain_size() numbers that describe its regressions, and its share of the average. */
  const double *bases, *inverses, *regressions, *shares;
  /* The mean and covariance of the domains' means. */
  const double *centre, *between;
} ca_prior;

size_t ca_chain_size(int columns);
/* Fits the `regressions` of each of the chains with the given `bases`. */
void ca_fit_chains(const ca_host *host, const ca_moments *sources, int chains, const double *bases,
                   double *regressions);
/* The mean and covariance of a further row from the one domain in `target`. With `rng`, one chain
 * is drawn and the prior's centres are themselves drawn from it, so that over bootstrap samples of
 * the target the result varies about as the posterior does. */
void ca_predict_domain(const ca_host *host, const ca_prior *given, const ca_moments *target,
                       ca_rng *rng, double *mean, double *covariance);

#endif
