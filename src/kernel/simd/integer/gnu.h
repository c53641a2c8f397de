/* What the vectors of GCC and Clang give at any width. The layer's floats set that width. */
#ifndef NW_KERNEL_SIMD_INTEGER_GNU_H
#define NW_KERNEL_SIMD_INTEGER_GNU_H

#include "kernel/simd/integer/bytes.h"
#include "kernel/simd/simd.h"

#include <stddef.h>
#include <string.h>

#define NW_INT_LANES NW_LANES

typedef uint32_t nw_ivec __attribute__((vector_size(4 * NW_LANES), aligned(4)));
typedef int32_t nw_signed_lanes __attribute__((vector_size(4 * NW_LANES)));
typedef uint64_t nw_double_lanes __attribute__((vector_size(4 * NW_LANES)));

/* Which lanes are in which of the two is up to the layer. */
typedef struct {
    nw_double_lanes even, odd;
} nw_wide;

static inline nw_ivec ivec_splat(uint32_t x) { return (nw_ivec){0} + x; }

/* As a float, which Zen 2 spreads in the load unit alone. */
static inline nw_ivec ivec_load_splat(const void *from) {
    float word;
    memcpy(&word, from, sizeof word);
    return (nw_ivec)vec_splat(word);
}

static inline nw_ivec ivec_shift_right(nw_ivec x, nw_ivec bits) {
    return (nw_ivec)((nw_signed_lanes)x >> (nw_signed_lanes)bits);
}

static inline nw_wide wide_zero(void) { return (nw_wide){{0}, {0}}; }

static inline nw_vec vec_of_multipliers(nw_ivec fraction, nw_ivec shift) {
    return (nw_vec)(((shift + 125) << 23) + (fraction >> 7));
}

/* The product in float32, kept from overflowing upward when it is converted back. */
static inline nw_vec vec_rescale(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    nw_vec multiplier = vec_of_multipliers(fraction, shift);
    nw_vec product = __builtin_convertvector((nw_signed_lanes)x, nw_vec) * multiplier;
    return vec_min(product, vec_splat(0x1p30F));
}

/* For layers that have no masks. */
static NW_INLINE uint64_t nw_load_short(const uint8_t *from, int32_t count) {
    uint64_t bytes = 0;
    if (count == NW_LANES)
        memcpy(&bytes, from, NW_LANES < 8 ? NW_LANES : 8);
    else
        while (count-- > 0)
            bytes = bytes << 8 | from[count];
    return bytes;
}

static inline void nw_store_short(uint8_t *to, ptrdiff_t pitch, nw_ivec bytes, int rows,
                                  int32_t count) {
    for (int r = 0; r < rows; r++)
        for (int i = 0; i < count; i++)
            to[r * pitch + i] = ((const uint8_t *)&bytes)[r * NW_LANES + i];
}

/* For layers of four lanes, where each word is a row. */
static NW_INLINE void nw_store_words(uint8_t *to, ptrdiff_t pitch, nw_ivec words, int rows,
                                     int32_t count) {
    if (count < NW_LANES) {
        nw_store_short(to, pitch, words, rows, count);
        return;
    }
    NW_UNROLL
    for (int r = 0; r < rows; r++) {
        uint32_t word = words[r];
        memcpy(to + r * pitch, &word, sizeof word);
    }
}

#endif
