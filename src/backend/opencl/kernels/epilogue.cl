/* The end of a product. */
#include "backend/opencl/kernels/functions.cl"

static inline vector load_bias(global const float *bias, piece at) {
    return bias ? load(bias + at.column, 1, at.count) : (vector)0;
}

static inline void finish(const nw_cl_epilogue *epilogue, const nw_cl_image *strides, vector sum,
                          vector bias, global const float *residual, global float *output, pixel to,
                          piece at) {
    sum = sum * epilogue->scale + bias;
    if (residual)
        sum += load(residual + pixel_offset(&epilogue->residual, to, at.column),
                    epilogue->residual.channel, at.count);
    if (epilogue->activation.function != NW_FN_IDENTITY)
        sum = apply(&epilogue->activation, sum, sum, sum);
    store(sum, output + pixel_offset(strides, to, at.column), strides->channel, at.count);
}
