/* The regressions behind an effect: unshrunk, and in terms that a search of the real rows finds. */
#ifndef CA_EFFECT_REGRESSION_H
#define CA_EFFECT_REGRESSION_H

#include "effect.h"
#include "effect_glm.h"
#include "effect_monomial.h"

/* A conditional mean as a sum of terms, on the scale of its link. */
typedef struct {
  int count;
  ca_monomial *terms;
  double *coefficients;
  ca_link link;
  /* The sum is kept below this. */
  double highest;
} ca_expansion;

typedef struct {
  const ca_host *host;
  const ca_effect *effect;
  /* The table's columns, and then the products that the search in hand has found. */
  ca_variable *variables;
  ca_monomial *products;
  double *product_values, *target, *scratch;
  ca_search search;
  ca_glm glm;
  /* By column: the terms that every regression on its pillow gets, once they are known. */
  ca_expansion *guards;
  /* Whether to leave out every product of two affected columns. */
  int is_additive;
  /* Set once a column whose own effect is needed turns out to be a function of others. */
  int is_aliased;
} ca_regressor;

ca_regressor ca_regressor_new(const ca_host *host, const ca_effect *effect);

/* Regresses `target`, a function of the column, on the column's pillow. */
ca_expansion ca_regress(ca_regressor *regressor, int column, const double *target, int may_link);

#endif
