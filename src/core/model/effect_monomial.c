#include "effect_monomial.h"

static int precedes(ca_piece a, ca_piece b) {
  if (a.variable != b.variable)
    return a.variable < b.variable;
  return a.shape != b.shape ? a.shape < b.shape : a.knot < b.knot;
}

int ca_times_piece(ca_monomial *product, ca_piece piece) {
  const int copies = piece.shape == CA_PIECE_SQUARE ? 2 : piece.shape != CA_PIECE_ONE;
  if (product->degree + copies > CA_MAX_DEGREE)
    return 0;
  if (piece.shape == CA_PIECE_SQUARE)
    piece.shape = CA_PIECE_PLAIN;
  for (int copy = 0; copy < copies; copy++) {
    int at = product->degree++;
    for (; at > 0 && precedes(piece, product->pieces[at - 1]); at--)
      product->pieces[at] = product->pieces[at - 1];
    product->pieces[at] = piece;
  }
  return 1;
}

int ca_times_monomial(ca_monomial *product, const ca_monomial *other) {
  for (int k = 0; k < other->degree; k++)
    if (!ca_times_piece(product, other->pieces[k]))
      return 0;
  return 1;
}

ca_monomial ca_monomial_part(const ca_monomial *monomial, int first, int last) {
  ca_monomial part = {0};
  for (int k = 0; k < monomial->degree; k++)
    if (monomial->pieces[k].variable >= first && monomial->pieces[k].variable <= last)
      part.pieces[part.degree++] = monomial->pieces[k];
  return part;
}

int ca_same_monomial(const ca_monomial *a, const ca_monomial *b) {
  int same = a->degree == b->degree;
  for (int k = 0; same && k < a->degree; k++)
    same = !precedes(a->pieces[k], b->pieces[k]) && !precedes(b->pieces[k], a->pieces[k]);
  return same;
}

void ca_monomial_values(const ca_variable *variables, const ca_monomial *monomial, int rows,
                        double *scratch, double *out) {
  const ca_piece one = {CA_PIECE_ONE, 0, 0};
  for (int k = 0; k == 0 || k < monomial->degree; k += 2) {
    const ca_feature pair = {k < monomial->degree ? monomial->pieces[k] : one,
                             k + 1 < monomial->degree ? monomial->pieces[k + 1] : one};
    ca_feature_values(variables, pair, rows, k ? scratch : out);
    for (int i = 0; k && i < rows; i++)
      out[i] *= scratch[i];
  }
}
