#include "graph/ops/common.h"

#include <string.h>

void nw_check_axes(nw_job *job, const nw_shape *shape, nw_axes axes) {
    if (axes.first < 0 || axes.count < 1 || axes.count > shape->rank - axes.first)
        nw_fail(job, "the shape %s has no axis %d", nw_shape_text(job, shape),
                axes.first < 0 ? axes.first : nw_max(axes.first, shape->rank));
}

void nw_check_real(nw_job *job, const nw_value *value) {
    if (nw_dtypes[value->type.dtype].kind != NW_REAL)
        nw_fail(job, "it takes floating-point numbers, not %s", nw_dtypes[value->type.dtype].name);
}

void nw_check_same_dtype(nw_job *job, const nw_value *a, const nw_value *b) {
    if (a->type.dtype != b->type.dtype)
        nw_fail(job, "it mixes %s with %s; cast one of them", nw_dtypes[a->type.dtype].name,
                nw_dtypes[b->type.dtype].name);
}

void nw_check_quantized(nw_job *job, const nw_value *value, int zero_point) {
    nw_dtype dtype = value->type.dtype;
    if (dtype != NW_I8 && dtype != NW_U8 && dtype != NW_I16)
        nw_fail(job, "it takes int8, uint8 or int16, not %s", nw_dtypes[dtype].name);
    nw_range limits = nw_integer_limits(dtype);
    if (zero_point < limits.begin || zero_point > limits.end)
        nw_fail(job, "the zero point %d is no %s; quantize the model again", zero_point,
                nw_dtypes[dtype].name);
}

void nw_check_type(nw_job *job, const nw_value *value, const nw_type *wanted, const char *role) {
    if (value && !nw_type_equal(&value->type, wanted))
        nw_fail(job, "its %s is %s, but must be %s", role, nw_type_text(job, &value->type),
                nw_type_text(job, wanted));
}

void nw_check_epilogue(nw_job *job, const nw_node *node, const nw_type *output) {
    nw_type bias = {output->dtype, NW_SHAPE(output->shape.dims[output->shape.rank - 1])};
    nw_check_type(job, node->inputs[NW_BIAS], &bias, "bias");
    nw_check_type(job, node->inputs[NW_RESIDUAL], output, "residual");
}

void nw_describe_numbers(nw_text *text, const char *key, const int *numbers, int count) {
    nw_text_print(text, " %s=", key);
    for (int i = 0; i < count; i++)
        nw_text_print(text, "%s%d", i > 0 ? "," : "", numbers[i]);
}

void nw_describe_axis(nw_text *text, const nw_node *node) {
    nw_text_print(text, " axis=%d", node->attrs.axis);
}

void nw_describe_axes(nw_text *text, nw_axes axes) {
    int numbers[NW_MAX_RANK] = {0};
    for (int i = 0; i < axes.count; i++)
        numbers[i] = axes.first + i;
    nw_describe_numbers(text, "axes", numbers, axes.count);
}

void nw_describe_operation(nw_text *text, const nw_operation *operation) {
    nw_text_print(text, " %s", nw_functions[operation->function].name);
    if (operation->alpha != 0 || operation->beta != 0)
        nw_text_print(text, "(%g,%g)", operation->alpha, operation->beta);
}

void nw_describe_requantization(nw_text *text, const nw_requantization *requantization) {
    static const char *const roundings[] = {[NW_UNSCALED] = "unscaled",
                                            [NW_ROUND_TWICE] = "round_twice",
                                            [NW_ROUND_WIDE] = "round_wide",
                                            [NW_ROUND_AS_FLOAT] = "round_as_float"};
    nw_text_print(text, " %s zero=%d clamp(%d,%d)", roundings[requantization->rounding],
                  requantization->zero_point, requantization->low, requantization->high);
}

void nw_describe_activation(nw_text *text, const nw_operation *activation) {
    if (activation->function != NW_FN_IDENTITY)
        nw_describe_operation(text, activation);
}

bool nw_permute_axes(nw_attrs *attrs, int rank, const int *perm) {
    (void)rank;
    nw_axes *axes = &attrs->axes;
    int first = NW_MAX_RANK;
    int last = 0;
    for (int axis = axes->first; axis < axes->first + axes->count; axis++) {
        first = nw_min(first, perm[axis]);
        last = nw_max(last, perm[axis]);
    }
    axes->first = first;
    return last - first + 1 == axes->count;
}

bool nw_permute_axis(nw_attrs *attrs, int rank, const int *perm) {
    (void)rank;
    attrs->axis = perm[attrs->axis];
    return true;
}

bool nw_permute_nothing(nw_attrs *attrs, int rank, const int *perm) {
    (void)attrs;
    (void)rank;
    (void)perm;
    return true;
}

void nw_permute_numbers(int *numbers, int rank, const int *perm) {
    int old[NW_MAX_RANK];
    memcpy(old, numbers, sizeof old);
    for (int axis = 0; axis < rank; axis++)
        numbers[perm[axis]] = old[axis];
}

nw_loops nw_operand_loops(const nw_node *node, const nw_shape *shape, nw_strides *strides) {
    nw_layout layouts[NW_MAX_INPUTS] = {0};
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            layouts[i] = nw_layout_dense(&node->inputs[i]->type.shape);
    return nw_layouts_to_loops(shape, layouts, node->input_count, strides);
}
