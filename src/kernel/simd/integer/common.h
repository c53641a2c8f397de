/* What is the same in every layer, once that has its nw_ivec. */
#ifndef NW_KERNEL_SIMD_INTEGER_COMMON_H
#define NW_KERNEL_SIMD_INTEGER_COMMON_H

#include "kernel/simd/integer/bytes.h"

#include <stddef.h>
#include <string.h>

#define NW_VECTOR_BYTES ((ptrdiff_t)sizeof(nw_ivec))

static inline nw_ivec ivec_load(const void *from) {
    nw_ivec x;
    memcpy(&x, from, sizeof x);
    return x;
}

static inline void ivec_store(void *to, nw_ivec x) { memcpy(to, &x, sizeof x); }

/* All ones where x is negative. */
static inline nw_ivec ivec_sign(nw_ivec x) { return ivec_shift_right(x, ivec_splat(31)); }

/* An nw_multiplier for each lane. */
typedef struct {
    nw_ivec fraction, shift;
} nw_multipliers;

/* What a tile multiplies, from its first row and column on. */
typedef struct {
    const uint8_t *data; /* [row][part][pitch], with zeros to the end of the last vector. */
    const uint8_t *weights;
    ptrdiff_t pitch;
    ptrdiff_t depth; /* A multiple of four. */
} nw_factors;

/* Four steps of the depth, for one of a tile's vectors. */
static NW_INLINE nw_ivec ivec_load_weights(const uint8_t *chunk, ptrdiff_t depth,
                                           ptrdiff_t vector) {
    return ivec_load(chunk + vector * NW_INT_LANES / NW_I8_PANEL * (depth * NW_I8_PANEL) +
                     vector * NW_INT_LANES % NW_I8_PANEL * 4);
}

#endif
