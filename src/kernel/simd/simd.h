/* The vector layer: the few things that differ from one instruction set to the next.
 *
 * nw_vec holds NW_LANES floats. Loads and stores need no alignment.
 * NW_PANEL is the columns in a panel of packed weights, a multiple of NW_LANES. If it is at most
 * 8, a tile is exactly one panel wide.
 * NW_TILE_VECTORS, at most 4, is the width of a matrix tile of six rows that fills the registers.
 * NW_BUNDLE is how many vectors a long chain of operations works on at once.
 * NW_INLINE and NW_UNROLL insist, where they can, that a function is inlined or a loop unrolled.
 * NW_UNROLL_THRICE is for a loop whose count is only sometimes a constant.
 *
 * vec_load_part and vec_store_part touch only the first `count` floats, from 1 to NW_LANES - 1.
 * vec_fma(a, b, c) is a * b + c, rounded once or twice.
 * NW_FMA_BY_NUMBER(a, b, c), which is optional, is the same for a float a.
 * vec_max and vec_min give their second operand if either is NaN.
 * vec_if_less(a, b, x, y) is a < b ? x : y.
 * vec_round rounds to a nearest integer, below 2^22.
 * vec_pow2(n) is 2^n for an integer from -126 to 127, zero for -127 and infinity for 128.
 * nw_prefetch takes an address as an integer, since it may lie outside any object. */
#ifndef NW_KERNEL_SIMD_SIMD_H
#define NW_KERNEL_SIMD_SIMD_H

#ifdef NW_VECTOR_LAYER
#include NW_VECTOR_LAYER
#else
#include "kernel/simd/portable.h"
#endif

#endif
