/* float32 on an OpenCL 1.2 device. */
#include "backend/backends.h"
#include "backend/opencl/methods.h"
#include "backend/opencl/session.h"

static const nw_method *method_for(const nw_node *node) {
    static const nw_method arranging = {0};
    static const nw_method *const for_floats[] = {
        &nw_cl_conv_method,  &nw_cl_matmul_method, &nw_cl_attention_method, &nw_cl_pool_method,
        &nw_cl_lanes_method, &nw_cl_resize_method, &nw_cl_pad_method,       NULL};
    if (nw_has_empty_operand(node))
        return NULL;
    bool floats = nw_is_all_float32(node);
    if (floats && nw_only_arranges(node))
        return &arranging;
    for (const nw_method *const *method = for_floats; floats && *method; method++)
        if ((*method)->suits(node))
            return *method;
    if (nw_cl_elementwise_method.suits(node))
        return &nw_cl_elementwise_method;
    return nw_cl_gather_method.suits(node) ? &nw_cl_gather_method : NULL;
}

const nw_backend nw_backend_opencl = {.name = "opencl",
                                      .space = NW_DEVICE,
                                      .method_for = method_for,
                                      .add_copy = nw_cl_add_copy,
                                      .bind = nw_cl_bind,
                                      .device = &nw_cl_device};
