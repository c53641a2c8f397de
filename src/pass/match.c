#include "pass/match.h"

#include <math.h>

int nw_element_count(const nw_value *value) { return nw_shape_count(&value->type.shape); }

bool nw_same_shape(const nw_value *a, const nw_value *b) {
    return nw_shape_equal(&a->type.shape, &b->type.shape);
}

bool nw_is_float_map(const nw_node *node) {
    return node && node->op == &nw_op_map && nw_is_all_float32(node);
}

bool nw_applies(const nw_node *node, nw_function function) {
    return nw_is_float_map(node) && node->attrs.map.operation.function == function;
}

bool nw_is_activation(const nw_node *node) {
    return nw_is_float_map(node) && node->input_count == 1 &&
           nw_functions[node->attrs.map.operation.function].vectorized;
}

bool nw_match_scalar(const nw_value *value, double *number) {
    if (!value->data || nw_element_count(value) != 1)
        return false;
    nw_tensor tensor = nw_constant_tensor(value);
    *number = nw_tensor_real(&tensor, 0);
    return true;
}

bool nw_is_about(double number, double exact) {
    const double six_digits = 5e-6;
    return fabs(number - exact) <= six_digits * fabs(exact);
}

nw_value **nw_copy_operands(nw_job *job, const nw_node *node) {
    return nw_duplicate(job, node->inputs, (size_t)node->input_count * sizeof(nw_value *));
}
