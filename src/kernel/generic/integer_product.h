/* Integer convolutions and matrix products. The operands are data, weights, bias and filters. */
#ifndef NW_KERNEL_GENERIC_INTEGER_PRODUCT_H
#define NW_KERNEL_GENERIC_INTEGER_PRODUCT_H

#include "kernel/fixed.h"
#include "kernel/generic/element.h"
#include "kernel/generic/window.h"

typedef struct {
    nw_dtype data_dtype, weights_dtype, bias_dtype;
    int32_t zero_point;
    int32_t depth; /* Of a group. */
    int32_t filters;
    nw_requantization output;
} nw_integer_product;

/* Of `depth` neighbours in the data, with as many weights that lie `stride` apart. */
static inline int64_t nw_integer_dot(const nw_integer_product *p, const nw_call *call,
                                     ptrdiff_t data_at, ptrdiff_t weights_at, ptrdiff_t stride,
                                     int32_t filter) {
    int32_t weights_zero = ((const nw_filter *)call->in[3])[filter].zero_point;
    int64_t sum = 0;
    if (p->data_dtype == NW_I16 || p->weights_dtype == NW_I16) {
        for (int32_t i = 0; i < p->depth; i++)
            sum += (nw_load_integer(p->data_dtype, call->in[0], data_at + i) - p->zero_point) *
                   (nw_load_integer(p->weights_dtype, call->in[1], weights_at + i * stride) -
                    weights_zero);
        return sum;
    }
    /* With its top bit flipped, an int8 is a uint8 that is larger by 128. */
    const uint8_t *data = (const uint8_t *)call->in[0] + data_at;
    const uint8_t *weights = (const uint8_t *)call->in[1] + weights_at;
    int32_t data_flip = p->data_dtype == NW_I8 ? 128 : 0;
    int32_t weights_flip = p->weights_dtype == NW_I8 ? 128 : 0;
    for (int32_t i = 0; i < p->depth; i++) {
        int32_t term = ((data[i] ^ data_flip) - data_flip - p->zero_point) *
                       ((weights[i * stride] ^ weights_flip) - weights_flip - weights_zero);
        sum += term;
    }
    return sum;
}

static inline void nw_finish_integer_product(const nw_integer_product *p, const nw_call *call,
                                             int32_t row, int32_t filter, int64_t sum) {
    uint64_t bias = call->in[2] ? (uint64_t)nw_load_integer(p->bias_dtype, call->in[2], filter) : 0;
    nw_multiplier by = ((const nw_filter *)call->in[3])[filter].multiplier;
    nw_store_integer(p->output.dtype, call->out[0], (ptrdiff_t)row * p->filters + filter,
                     nw_requantize_sum(&p->output, by, (int64_t)((uint64_t)sum + bias)));
}

typedef struct {
    nw_integer_product product;
    int32_t transposed, groups;
    nw_slide slides[3];
} nw_integer_conv_params;

/* An item is a voxel of the output. The scratch holds an int64_t for each filter. */
static inline int nw_integer_conv_any(const nw_integer_conv_params *p, const nw_call *call) {
    const nw_integer_product *product = &p->product;
    int64_t *sums = call->scratch;
    int32_t taps = nw_window_taps(p->slides);
    int32_t group_filters = product->filters / p->groups;
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_voxel voxel = nw_output_voxel(p->slides, item);
        for (int32_t filter = 0; filter < product->filters; filter++)
            sums[filter] = 0;
        for (int32_t tap = 0; tap < taps; tap++) {
            ptrdiff_t source = nw_input_voxel(p->slides, p->transposed, &voxel, tap);
            for (int32_t filter = 0; source >= 0 && filter < product->filters; filter++)
                sums[filter] += nw_integer_dot(
                    product, call, (source * p->groups + filter / group_filters) * product->depth,
                    ((ptrdiff_t)filter * taps + tap) * product->depth, 1, filter);
        }
        for (int32_t filter = 0; filter < product->filters; filter++)
            nw_finish_integer_product(product, call, item, filter, sums[filter]);
    }
    return NW_DONE;
}

typedef struct {
    nw_integer_product product;
    nw_loops rows;
    nw_strides strides[2];
} nw_integer_matmul_params;

/* An item is a row of the output. */
static inline int nw_integer_matmul_any(const nw_integer_matmul_params *p, const nw_call *call) {
    int32_t columns = p->product.filters;
    for (int32_t row = call->begin; row < call->end; row++) {
        ptrdiff_t data = nw_offset_at(&p->rows, p->rows.rank, &p->strides[0], row);
        ptrdiff_t weights = nw_offset_at(&p->rows, p->rows.rank, &p->strides[1], row);
        for (int32_t column = 0; column < columns; column++)
            nw_finish_integer_product(
                &p->product, call, row, column,
                nw_integer_dot(&p->product, call, data, weights + column, columns, column));
    }
    return NW_DONE;
}

#endif
