/* Four products a lane from one multiplication of 16-bit pairs, by Winograd's inner product:
 *
 *     (x0 + w1) * (x1 + w0) = x0 * w0 + x1 * w1 + x0 * x1 + w0 * w1
 *
 * It takes as many instructions as the plain way, but half as many need the multiplier. The
 * including layer has defined ivec_dot2(), and ivec_raise_bytes(), which moves each even byte up by
 * one without the shifter, since Zen 2 has only one. */
#ifndef NW_KERNEL_SIMD_INTEGER_PAIRED_H
#define NW_KERNEL_SIMD_INTEGER_PAIRED_H

#include "kernel/simd/integer/gnu.h"

#define NW_QUAD_PARTS 2
#define NW_READS_LINES 0

typedef int16_t nw_half_lanes __attribute__((vector_size(4 * NW_LANES)));
typedef uint16_t nw_unsigned_half_lanes __attribute__((vector_size(4 * NW_LANES)));

/* The even bytes, then the odd. */
typedef struct {
    nw_ivec part[NW_QUAD_PARTS];
} nw_quads;

static inline nw_quads quads_of_data(nw_ivec bytes) {
    return (nw_quads){{bytes & 0x00FF00FF, (nw_ivec)((nw_unsigned_half_lanes)bytes >> 8)}};
}

static inline nw_quads quads_of_weights(nw_ivec bytes) {
    nw_half_lanes raised = (nw_half_lanes)ivec_raise_bytes(bytes);
    return (nw_quads){{(nw_ivec)(raised >> 8), (nw_ivec)((nw_half_lanes)bytes >> 8)}};
}

static inline nw_ivec ivec_dot4(nw_ivec sum, nw_quads data, nw_quads weights) {
    return ivec_dot2(sum, (nw_ivec)((nw_half_lanes)data.part[0] + (nw_half_lanes)weights.part[1]),
                     (nw_ivec)((nw_half_lanes)data.part[1] + (nw_half_lanes)weights.part[0]));
}

#include "kernel/simd/integer/composed.h"

#endif
