/* The plain kernels, which the others are tested against. */
#include "backend/backends.h"
#include "lower/method.h"
#include "runtime/cpu/kernels.h"

static void lower_to_reference(nw_lowering *lowering, const nw_node *node,
                               const nw_operands *operands) {
    nw_launch launch = node->op->reference(lowering->job, node);
    nw_operands all = *operands;
    if (launch.table.data)
        all.inputs[node->input_count] = nw_constant_view(lowering, launch.table);
    nw_step *step = nw_add_step(lowering, &launch, &all);
    step->in_place = node->op->in_place;
    if (node->op == &nw_op_custom) {
        if (!lowering->options->backend->bind)
            nw_fail(lowering->job,
                    "the code for %s cannot call a custom operator; choose another target",
                    lowering->options->backend->name);
        step->name = node->op->name;
        step->custom = node->attrs.custom;
    }
}

static const nw_method *method_for(const nw_node *node) {
    static const nw_method computing = {.lower = lower_to_reference}, arranging = {0};
    return node->op->reference ? &computing : &arranging;
}

const nw_backend nw_backend_ref = {"ref", NW_HOST, method_for, nw_add_host_copy,
                                   .bind = nw_bind_on_host};
