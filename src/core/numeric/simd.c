#include "simd.h"

static int width_limit = 64;

int ca_simd_width(void) {
#if CA_HAS_WIDE_PATHS
  if (width_limit < 32 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return 16;
  if (width_limit < 64 || !__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq"))
    return 32;
  return 64;
#else
  (void)width_limit;
  return 16;
#endif
}

void ca_simd_limit(int width) {
  width_limit = width;
}
