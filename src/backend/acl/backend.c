/* The Arm Compute Library. It runs nothing here: backend/acl/print writes its steps as C++. */
#include "backend/acl/methods/methods.h"
#include "backend/backends.h"

bool nw_acl_has_type(const nw_value *value) {
    nw_dtype dtype = value->type.dtype;
    return dtype == NW_F32 || dtype == NW_I8 || dtype == NW_U8;
}

static bool has_shape(const nw_value *value) {
    const nw_shape *shape = &value->type.shape;
    return nw_shape_count(shape) > 0 && nw_acl_rank(shape) <= NW_ACL_MAX_RANK;
}

static const nw_method *method_for(const nw_node *node) {
    static const nw_method *const methods[] = {
        &nw_acl_sharing,   &nw_acl_reshape, &nw_acl_transpose,    &nw_acl_slice,
        &nw_acl_concat,    &nw_acl_pad,     &nw_acl_gather,       &nw_acl_activation,
        &nw_acl_table,     &nw_acl_binary,  &nw_acl_conversion,   &nw_acl_convolution,
        &nw_acl_matmul,    &nw_acl_pool,    &nw_acl_spatial_mean, &nw_acl_resize,
        &nw_acl_reduction, &nw_acl_softmax, &nw_acl_response_norm};
    bool fits = node->input_count > 0 && node->inputs[0] && nw_acl_has_type(node->inputs[0]) &&
                nw_acl_has_type(node->output) && has_shape(node->output);
    for (int i = 0; i < node->input_count; i++)
        fits = fits && (!node->inputs[i] || has_shape(node->inputs[i]));
    for (int i = 0; fits && i < NW_COUNT_OF(methods); i++)
        if (methods[i]->suits(node))
            return methods[i];
    return NULL;
}

const nw_backend nw_backend_acl = {
    .name = "acl", .space = NW_DEVICE, .method_for = method_for, .add_copy = nw_acl_add_copy};
