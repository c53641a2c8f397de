#ifndef NW_KERNEL_SIMD_INTEGER_AARCH64_H
#define NW_KERNEL_SIMD_INTEGER_AARCH64_H

#include "kernel/simd/integer/neon64.h"

#define NW_DOT_VECTORS 4

static inline int16x8x2_t nw_widen_transposed(nw_ivec bytes, uint8x16_t order) {
    int8x16_t moved = vqtbl1q_s8((int8x16_t)bytes, order);
    return (int16x8x2_t){{vmovl_s8(vget_low_s8(moved)), vmovl_high_s8(moved)}};
}

static inline int16x8_t nw_widen_quad(const uint8_t *from) {
    float word;
    int16x8_t halves;
    memcpy(&word, from, sizeof word);
    __asm__("sxtl %0.8h, %1.8b" : "=w"(halves) : "w"(word));
    return halves;
}

/* From the intrinsics, GCC moves the sums between registers and the stack. */
static inline int32x4_t nw_dot_widened(int32x4_t sum, int16x8_t x, int16x8x2_t w) {
    __asm__("smlal %0.4s, %1.4h, %2.h[0]" : "+w"(sum) : "w"(w.val[0]), "x"(x));
    __asm__("smlal2 %0.4s, %1.8h, %2.h[1]" : "+w"(sum) : "w"(w.val[0]), "x"(x));
    __asm__("smlal %0.4s, %1.4h, %2.h[2]" : "+w"(sum) : "w"(w.val[1]), "x"(x));
    __asm__("smlal2 %0.4s, %1.8h, %2.h[3]" : "+w"(sum) : "w"(w.val[1]), "x"(x));
    return sum;
}

#include "kernel/simd/integer/widening.h"

#endif
