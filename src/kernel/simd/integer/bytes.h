#ifndef NW_KERNEL_SIMD_INTEGER_BYTES_H
#define NW_KERNEL_SIMD_INTEGER_BYTES_H

#include <stdint.h>

/* The columns in a panel of packed weights, and the bytes of the widest vector. */
#define NW_I8_PANEL 16
#define NW_I8_CHUNK 64

/* How a number becomes a byte: it is moved, clamped, and xored with `flip`. That is 0x80 for an
 * int8, which the kernels thus treat as a uint8 that is larger by 128. */
typedef struct {
    int32_t zero_point, low, high, flip;
} nw_byte_range;

#endif
