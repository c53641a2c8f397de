/* What the methods for 8-bit tensors share. */
#ifndef NW_LOWER_BYTES_H
#define NW_LOWER_BYTES_H

#include "graph/integer.h"
#include "kernel/lean/params.h"
#include "lower/method.h"

/* Whether the steps take the lean kernels, and not the vector kernels. */
bool nw_is_lean(const nw_lowering *lowering);

bool nw_holds_bytes(const nw_value *value);

/* What makes a uint8 of a byte of this type, by xor or by addition. */
int nw_flip_of(nw_dtype dtype);

/* Whether the vector kernels can requantize so. */
bool nw_can_finish(const nw_requantization *to, nw_multiplier by);

/* The multiplier with the same results that the kernels take. */
nw_multiplier nw_vector_multiplier(nw_multiplier by);

/* The quickest way that is exact for all these filters. */
nw_finish nw_choose_finish(const nw_requantization *to, const nw_filter *filters, int count);

/* For a method whose kernel reads any images with dense channels, and writes evenly spaced pixels.
 */
bool nw_accepts_byte_windows(const nw_node *node, int operand, const nw_layout *layout);

nw_byte_windows nw_byte_windows_of(const nw_node *node, const nw_view *data, const nw_view *output);

/* How far apart the pixels are, if they are evenly spaced. */
bool nw_pixel_pitch(const nw_layout *layout, int *pitch);

#endif
