/* ISO C99 alone, one number at a time. */
#ifndef NW_KERNEL_SIMD_INTEGER_PORTABLE_H
#define NW_KERNEL_SIMD_INTEGER_PORTABLE_H

#include "kernel/fixed.h"
#include "kernel/simd/integer/bytes.h"
#include "kernel/simd/simd.h"

#include <string.h>

#define NW_INT_LANES 1
#define NW_QUAD_PARTS 1
#define NW_DOT_ROWS 4

typedef uint32_t nw_ivec;
typedef int64_t nw_wide;

typedef struct {
    nw_ivec part[NW_QUAD_PARTS];
} nw_quads;

static inline nw_ivec ivec_splat(uint32_t x) { return x; }

static inline nw_ivec ivec_load_splat(const void *from) {
    nw_ivec word;
    memcpy(&word, from, sizeof word);
    return word;
}

static inline uint32_t ivec_total(nw_ivec x) { return x; }

static inline nw_ivec ivec_shift_right(nw_ivec x, nw_ivec bits) {
    return (nw_ivec)nw_shift_right((int32_t)x, (int32_t)bits);
}

static inline nw_wide wide_zero(void) { return 0; }

static inline nw_wide wide_multiply_add(nw_ivec a, nw_ivec b, nw_wide c) {
    return (int64_t)(int32_t)a * (int32_t)b + c;
}

static inline nw_ivec ivec_narrow(nw_wide x, int bits) { return (nw_ivec)((uint64_t)x >> bits); }

static inline nw_ivec ivec_rescale_as_float(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    int64_t y = nw_rescale_as_float((int32_t)x, (nw_multiplier){(int32_t)fraction, (int32_t)shift});
    return (nw_ivec)(y < INT32_MIN ? INT32_MIN : y > INT32_MAX ? INT32_MAX : y);
}

static inline nw_ivec ivec_load_bytes(const uint8_t *from, int32_t count) {
    (void)count;
    return *from;
}

static inline nw_ivec ivec_load_pairs(const uint8_t *low, const uint8_t *high, int32_t count) {
    return ivec_load_bytes(low, count) | ivec_load_bytes(high, count) << 16;
}

static inline void ivec_store_bytes(uint8_t *to, ptrdiff_t pitch, const nw_ivec *x, int rows,
                                    int32_t count, nw_byte_range range) {
    (void)count;
    for (int r = 0; r < rows; r++) {
        int32_t kept = nw_max((int32_t)x[r], range.low - range.zero_point);
        to[r * pitch] = (uint8_t)((nw_min(kept, range.high - range.zero_point) + range.zero_point) ^
                                  range.flip);
    }
}

static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    return sum + (nw_ivec)((int16_t)a * (int16_t)b) +
           (nw_ivec)((int16_t)(a >> 16) * (int16_t)(b >> 16));
}

static inline nw_quads quads_of_data(nw_ivec bytes) { return (nw_quads){{bytes}}; }

static inline nw_quads quads_of_weights(nw_ivec bytes) { return quads_of_data(bytes); }

static inline nw_ivec ivec_dot4(nw_ivec sum, nw_quads data, nw_quads weights) {
    nw_ivec x = data.part[0], w = weights.part[0];
    return sum + (nw_ivec)((uint8_t)x * (int8_t)w + (uint8_t)(x >> 8) * (int8_t)(w >> 8) +
                           (uint8_t)(x >> 16) * (int8_t)(w >> 16) +
                           (uint8_t)(x >> 24) * (int8_t)(w >> 24));
}

#include "kernel/simd/integer/composed.h"

#endif
