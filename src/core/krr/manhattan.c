#include "manhattan.h"

#include "manhattan_simd.h"
#define CA_SIMD_FILE "../krr/manhattan_simd.h"
#include "../numeric/simd_wide.h"

void ca_manhattan(ca_points a, ca_points b, const double *scales, const double *caps, double *out) {
  const size_t rows = (size_t)a.rows, others = (size_t)b.rows;
  for (size_t j = 0; j < others; j++, out += rows) {
    memset(out, 0, rows * sizeof *out);
    for (size_t k = 0; k < (size_t)a.columns; k++)
      CA_DISPATCH(add_gaps)
    (rows, a.values + k * rows, b.values[j + k * others], scales[k], caps[k], out);
  }
}
