/* What the vector layers ask of GCC and Clang. */
#ifndef NW_KERNEL_SIMD_GNU_H
#define NW_KERNEL_SIMD_GNU_H

#include <stdint.h>

#define NW_INLINE inline __attribute__((always_inline))

/* Given a count, Clang unrolls before it inlines, and leaves a short loop as the remainder. */
#ifdef __clang__
#define NW_UNROLL _Pragma("clang loop unroll(full)")
#else
#define NW_UNROLL _Pragma("GCC unroll 32")
#endif

#define NW_UNROLL_THRICE _Pragma("GCC unroll 3")

/* A Cortex-M has no second-level cache to fetch into. */
#ifdef __ARM_ARCH_ISA_THUMB
#define NW_PREFETCHES (__ARM_ARCH_PROFILE != 'M')
#else
#define NW_PREFETCHES 1
#endif

static inline void nw_prefetch(uintptr_t address) {
    if (NW_PREFETCHES)
        __builtin_prefetch((const void *)address, 0, 2);
}

#endif
