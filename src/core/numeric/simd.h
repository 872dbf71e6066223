/* Vector code that is written once and compiled at each width: 16 bytes (SSE2, NEON) everywhere,
 * and 32 (AVX2) and 64 (AVX-512) on x86-64. The width is chosen at run time.
 *
 * Put a module's kernels in a header with no include guard, say "thing_simd.h":
 *
 *   CA_KERNEL void CA_AT_WIDTH(twice)(double *x) { ca_store(x, ca_load(x) * 2.0); }
 *
 * and in its source file write
 *
 *   #include "thing_simd.h"
 *   #define CA_SIMD_FILE "../folder/thing_simd.h"
 *   #include "../numeric/simd_wide.h"
 *   ...
 *   CA_DISPATCH(twice)(x);
 *
 * Mark every function that touches a ca_vec with CA_KERNEL or CA_INLINE. */
#ifndef CA_SIMD_H
#define CA_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* GCC on Windows misaligns wide vectors on the stack (GCC bug 54412). */
#if defined(__x86_64__) && !defined(_WIN32)
#define CA_HAS_WIDE_PATHS 1
#else
#define CA_HAS_WIDE_PATHS 0
#endif

/* The width in use, in bytes. */
int ca_simd_width(void);
/* Uses the widest path of at most `width` bytes that the processor has. Not for use in a task. */
void ca_simd_limit(int width);

#define CA_WIDTH 16
#define CA_LANES (CA_WIDTH / 8)
/* Pad arrays to a multiple of this many doubles, and no path needs a remainder loop. */
#define CA_MAX_LANES 8

static inline size_t ca_padded(size_t count) {
  return (count + CA_MAX_LANES - 1) / CA_MAX_LANES * CA_MAX_LANES;
}

#define CA_PASTE_NOW(name, width) name##_##width
#define CA_PASTE(name, width) CA_PASTE_NOW(name, width)
#define CA_AT_WIDTH(name) CA_PASTE(name##_at, CA_WIDTH)

#define CA_TARGET_at_16
#define CA_TARGET_at_32 __attribute__((target("avx2,fma")))
#define CA_TARGET_at_64 __attribute__((target("avx2,fma,avx512f,avx512dq")))
#define CA_KERNEL static CA_AT_WIDTH(CA_TARGET)
#define CA_INLINE static inline __attribute__((always_inline, unused)) CA_AT_WIDTH(CA_TARGET)

#if CA_HAS_WIDE_PATHS
#define CA_DISPATCH(name)                                                                          \
  (ca_simd_width() == 64 ? name##_at_64 : ca_simd_width() == 32 ? name##_at_32 : name##_at_16)
#else
#define CA_DISPATCH(name) name##_at_16
#endif

/* Unrolls a loop of constant length, so that arrays of vectors stay in registers at -O2. */
#ifdef __clang__
#define CA_UNROLL _Pragma("unroll")
#else
#define CA_UNROLL _Pragma("GCC unroll 16")
#endif

/* These stand for the definitions in simd_math.h at the width being compiled. */
#define ca_vec CA_AT_WIDTH(ca_vec)
#define ca_mask CA_AT_WIDTH(ca_mask)
#define ca_splat CA_AT_WIDTH(ca_splat)
#define ca_load CA_AT_WIDTH(ca_load)
#define ca_store CA_AT_WIDTH(ca_store)
#define ca_load_some CA_AT_WIDTH(ca_load_some)
#define ca_store_some CA_AT_WIDTH(ca_store_some)
#define ca_select CA_AT_WIDTH(ca_select)
#define ca_any CA_AT_WIDTH(ca_any)
#define ca_vec_sum CA_AT_WIDTH(ca_vec_sum)
#define ca_vec_min CA_AT_WIDTH(ca_vec_min)
#define ca_vec_max CA_AT_WIDTH(ca_vec_max)
#define ca_vec_abs CA_AT_WIDTH(ca_vec_abs)
#define ca_vec_rsqrt CA_AT_WIDTH(ca_vec_rsqrt)
#define ca_vec_exp_in_range CA_AT_WIDTH(ca_vec_exp_in_range)
#define ca_vec_exp CA_AT_WIDTH(ca_vec_exp)
#define ca_vec_log CA_AT_WIDTH(ca_vec_log)

#include "simd_math.h"
#define CA_SIMD_FILE "simd_math.h"
#include "simd_wide.h"

#endif
