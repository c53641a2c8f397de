#include "import/tflite/cell.h"

#include "import/arrange.h"
#include "import/formulas.h"

static const nw_type *type_of(const nw_tflite_call *call, int input) {
    NW_VALID(call->job, call->in[input], "its input %d is missing", input);
    return &call->in[input]->type;
}

nw_quantized nw_tflite_cell_input(const nw_tflite_call *call, int input, nw_dtype dtype,
                                  nw_shape shape) {
    nw_job *job = call->job;
    const nw_type *type = type_of(call, input);
    nw_type wanted = {dtype, shape};
    NW_VALID(job, nw_type_equal(type, &wanted), "its input %d is %s, but must be %s", input,
             nw_type_text(job, type), nw_type_text(job, &wanted));
    const nw_tflite_tensor *tensor = call->inputs[input];
    NW_SUPPORTED(job, nw_dtypes[dtype].size > 2 || tensor->channels.count == 1,
                 "an input with %d scales, such as input %d,", tensor->channels.count, input);
    return (nw_quantized){.value = call->in[input], .quantization = tensor->quantization};
}

nw_quantized nw_tflite_cell_weights(const nw_tflite_call *call, int input, nw_dtype dtype,
                                    nw_shape shape) {
    nw_dtype stored = type_of(call, input)->dtype;
    bool is_hybrid = dtype == NW_F32 && (stored == NW_I8 || stored == NW_U8);
    nw_quantized weights = nw_tflite_cell_input(call, input, is_hybrid ? stored : dtype, shape);
    if (stored == NW_U8) /* Old converters put the bytes of int8 under this type. */
        weights.value = nw_cast(call->graph, weights.value, NW_I8);
    else
        NW_SUPPORTED(call->job, weights.quantization.zero_point == 0,
                     "a zero point in the weights of input %d", input);
    weights.quantization.zero_point = 0;
    return weights;
}

nw_shape nw_tflite_matrix_shape(const nw_tflite_call *call, int input) {
    const nw_shape *shape = &type_of(call, input)->shape;
    NW_VALID(call->job, shape->rank == 2 && nw_shape_count(shape) > 0,
             "its input %d has the shape %s, but must be a matrix", input,
             nw_shape_text(call->job, shape));
    return *shape;
}

nw_value *nw_tflite_real_weights(nw_graph *graph, nw_quantized weights) {
    bool is_integer = weights.value && weights.value->type.dtype != NW_F32;
    return is_integer ? nw_dequantize(graph, weights) : weights.value;
}

nw_value *nw_tflite_real_dense(nw_graph *graph, nw_value *x, nw_quantized weights,
                               bool asymmetric) {
    if (weights.value->type.dtype == NW_F32)
        return nw_times_transposed(graph, x, weights.value);
    weights.value = nw_transpose_matrices(graph, weights.value);
    weights.axis = 1;
    nw_quantized_product product = {NW_PRODUCT_MATMUL, .data.value = x, .weights = weights};
    return nw_hybrid_multiply(graph, &product, asymmetric);
}
