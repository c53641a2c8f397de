/* The constants of an 8-bit product, as both families of kernels see them. */
#ifndef NW_LOWER_FILTERS_H
#define NW_LOWER_FILTERS_H

#include "lower/bytes.h"

/* Matrices of int8, with a column for each filter of a group. */
typedef struct {
    const nw_node *node;
    int groups, depth, columns;
    int depth_stride, column_stride;
    int data_offset; /* What a vector kernel's flip adds to the data. */
} nw_filter_bank;

nw_filter_bank nw_filter_bank_of(const nw_node *node, int groups);

int nw_weight_at(const nw_filter_bank *bank, int filter, int k);

/* With a multiplier that the kernels take, and the zero point of the weights as int8. */
nw_filter nw_filter_at(const nw_filter_bank *bank, int filter);

bool nw_has_weight_zero_points(const nw_filter_bank *bank);

/* The bias for a kernel that sums data * (weights - their zero point), where the data that it sees
 * has this zero point. */
uint32_t nw_folded_bias(const nw_filter_bank *bank, int filter, int data_zero_point);

nw_byte_windows nw_product_windows(const nw_node *node, const nw_operands *operands);
nw_finish nw_product_finish(const nw_node *node);

/* Whether each filter reads one channel of several. */
bool nw_is_depthwise(const nw_node *node);

#endif
