/* Compiles the header named by CA_SIMD_FILE again at each wide path. See simd.h. */
#if CA_HAS_WIDE_PATHS
#undef CA_WIDTH
#define CA_WIDTH 32
#include CA_SIMD_FILE
#undef CA_WIDTH
#define CA_WIDTH 64
#include CA_SIMD_FILE
#undef CA_WIDTH
#define CA_WIDTH 16
#endif
#undef CA_SIMD_FILE
