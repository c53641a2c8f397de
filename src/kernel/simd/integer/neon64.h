/* What every AArch64 layer does in the same way. */
#ifndef NW_KERNEL_SIMD_INTEGER_NEON64_H
#define NW_KERNEL_SIMD_INTEGER_NEON64_H

#include "kernel/simd/integer/neon.h"

static inline nw_ivec ivec_rescale_as_float(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    return (nw_ivec)vcvtnq_s32_f32(vec_scale_integers(x, fraction, shift));
}

/* From the intrinsics, GCC first moves the high halves down. */
static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    __asm__("smlal %0.4s, %1.4h, %2.4h\n\tsmlal2 %0.4s, %1.8h, %2.8h"
            : "+&w"(sum)
            : "w"(a), "w"(b));
    return sum;
}

#endif
