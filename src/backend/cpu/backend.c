/* The tuned kernels, and the plain ones where there is none. */
#include "backend/backends.h"
#include "lower/method.h"
#include "runtime/cpu/kernels.h"

static const nw_method *method_for(const nw_node *node) {
    static const nw_method *const for_floats[] = {
        &nw_conv_method,  &nw_matmul_method, &nw_attention_method, &nw_pool_method,
        &nw_chain_method, &nw_lanes_method,  &nw_resize_method,    NULL};
    static const nw_method *const for_others[] = {&nw_byte_product_method,
                                                  &nw_byte_elementwise_method, &nw_byte_pool_method,
                                                  &nw_byte_sum_method, NULL};
    bool tunable = node->op->reference && !nw_has_empty_operand(node);
    for (const nw_method *const *method = nw_is_all_float32(node) ? for_floats : for_others;
         tunable && *method; method++)
        if ((*method)->suits(node))
            return *method;
    return nw_backend_ref.method_for(node);
}

const nw_backend nw_backend_cpu = {"cpu", NW_HOST, method_for, nw_add_host_copy,
                                   .bind = nw_bind_on_host};
