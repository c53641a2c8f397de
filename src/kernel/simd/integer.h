/* The integer half of the vector layer.
 *
 * nw_ivec holds NW_INT_LANES of uint32_t, at most 16, and takes C's operators, so sums wrap around.
 * The functions read its lanes as signed. Loads and stores need no alignment.
 *
 * ivec_load_bytes widens `count` unsigned bytes, from 1 to NW_INT_LANES. ivec_load_pairs does so
 * from two places, into the low and the high half of each lane.
 * ivec_store_bytes narrows up to four vectors as an nw_byte_range says, and stores `count` bytes of
 * each, a pitch apart.
 * ivec_total is the sum of the lanes. ivec_load_splat fills them with one word from memory.
 * nw_wide holds as many lanes of 64 bits. wide_multiply_add(a, b, c) is a * b + c, and
 * ivec_narrow(x, bits) is x >> bits, for 31 or 32 bits.
 * ivec_rescale_as_float is nw_rescale_as_float(), as far as 2^30 in size.
 * ivec_dot2 adds to each lane the two products of the signed halves.
 *
 * nw_quads holds four bytes a lane, spread over NW_QUAD_PARTS vectors as the multiplier wants them.
 * ivec_dot4 adds to each lane the four products of unsigned data and signed weights. With two
 * parts it also adds b0 * b1 + b2 * b3 of each operand's bytes, which the caller takes off again.
 * NW_DOT_ROWS is the height of a tile, two vectors wide, that fills the registers. */
#ifndef NW_KERNEL_SIMD_INTEGER_H
#define NW_KERNEL_SIMD_INTEGER_H

#ifdef NW_INTEGER_LAYER
#include NW_INTEGER_LAYER
#else
#include "kernel/simd/integer/portable.h"
#endif

#endif
