/* The integer half of the vector layer.
 *
 * nw_ivec holds NW_INT_LANES of uint32_t, at most 16, and takes C's operators, so sums wrap around.
 * The functions read its lanes as signed. Loads and stores need no alignment.
 *
 * ivec_load_bytes widens `count` unsigned bytes, from 1 to NW_INT_LANES. ivec_load_pairs does so
 * from two places, as pairs of 16-bit halves, which ivec_pair makes of two vectors.
 * ivec_store_bytes narrows up to four vectors as an nw_byte_range says, and stores `count` bytes of
 * each, a pitch apart.
 * ivec_total is the sum of the lanes. ivec_load_splat fills them with one word from memory.
 * nw_wide holds as many lanes of 64 bits. wide_multiply_add(a, b, c) is a * b + c, and
 * ivec_narrow(x, bits) is x >> bits, for 31 or 32 bits.
 * ivec_rescale_as_float is nw_rescale_as_float(), as far as 2^22 in size.
 * ivec_rescale_twice is nw_rescale_twice(). ivec_rescale_rectified is for NW_SCALE_RECTIFIED.
 * ivec_dot2 adds to each lane the two products of its pairs of signed halves.
 *
 * nw_quads holds four bytes a lane, spread over NW_QUAD_PARTS vectors as the multiplier wants them.
 * ivec_dot4 adds to each lane the four products of unsigned data and signed weights. With two
 * parts it also adds b0 * b1 + b2 * b3 of each operand's bytes, which the caller takes off again.
 * The data is signed too on an instruction set that has `signed_data`.
 *
 * nw_add_products is the loop of a tile: of one row, four or NW_DOT_ROWS, and in the last two cases
 * at most NW_DOT_VECTORS wide. nw_arrange_rows has first seen the rows of those taller tiles.
 * Where NW_READS_LINES is 1, the tile has a loop of its own, which takes each word of the data from
 * wherever i8/lines.h has left it.
 *
 * integer/composed.h makes the tile's loop and the rescaling out of the rest. */
#ifndef NW_KERNEL_SIMD_INTEGER_H
#define NW_KERNEL_SIMD_INTEGER_H

#include NW_INTEGER_LAYER

#endif
