#include "maps.h"

enum {
  SIGMOIDS = 3,
  CUBIC_TERMS = 4,
  POLYNOMIAL_TERMS = CUBIC_TERMS + 2,
  MOST_PARAMETERS = 1 + 3 * SIGMOIDS,
  SEARCHES = 4,
  MOST_STEPS = 200
};

/* Parameter 0 of every map is a free shift. The others are squeezed to within `bound` of their
 * starting values, so that no slope comes near zero. Past `edge` a map continues along its tangent,
 * so that nothing overflows far from the data. */
typedef struct {
  int parameters;
  double bound, edge;
} map_traits;

static const map_traits traits[CA_MAP_COUNT] = {
    [CA_AFFINE] = {2, 2.0, 0},
    [CA_SIGMOIDAL] = {1 + 3 * SIGMOIDS, 1.5, 12},
    [CA_POLYNOMIAL] = {1 + CUBIC_TERMS, 1.5, 4},
};

/* The constant square in the polynomial's sum of squares, and the other square's starting root. */
static const double least_slope = 0.0784, starting_root = 0.96;

/* Gives each loop a constant map, so that the compiler keeps the parameters in registers. */
#define WITH_CONSTANT_MAP(loop, map, ...)                                                          \
  ((map) == CA_AFFINE      ? loop(CA_AFFINE, __VA_ARGS__)                                          \
   : (map) == CA_SIGMOIDAL ? loop(CA_SIGMOIDAL, __VA_ARGS__)                                       \
                           : loop(CA_POLYNOMIAL, __VA_ARGS__))

#include "maps_simd.h"
#define CA_SIMD_FILE "../flow/maps_simd.h"
#include "../numeric/simd_wide.h"

int ca_map_parameters(ca_map map) {
  return traits[map].parameters;
}

void ca_map_forward(ca_map map, int rows, const double *raw, size_t ld, const double *x, double *y,
                    double *log_det) {
  CA_DISPATCH(forward)(map, rows, raw, ld, x, y, log_det);
}

void ca_map_inverse(ca_map map, int rows, const double *raw, size_t ld, const double *y,
                    double *x) {
  CA_DISPATCH(inverse)(map, rows, raw, ld, y, x);
}

void ca_map_backward(ca_map map, int rows, double *raw, size_t ld, const double *x,
                     const double *by_log_det, double *gradient) {
  CA_DISPATCH(backward)(map, rows, raw, ld, x, by_log_det, gradient);
}
