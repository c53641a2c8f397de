/* An 8-bit activation is a table in the graph, and ACL has no layer for tables. So this finds the
 * activation that a table holds. */
#include "backend/acl/methods/methods.h"

#include <math.h>

enum { ENTRIES = 256 };

typedef struct {
    nw_operation operation; /* The identity if it is none of ACL's. */
    nw_quantization input, output;
} tabled;

/* By the rank of an element among those of its type, which is also what the entries become. */
static void read_table(const nw_node *node, int lowest, int entries[ENTRIES]) {
    nw_tensor table = nw_constant_tensor(node->inputs[1]);
    for (int i = 0; i < ENTRIES; i++)
        entries[i] = (int)nw_tensor_integer(&table, (uint8_t)(i + lowest)) - lowest;
}

static tabled as_clamp(const int *entries, int lowest) {
    int low = entries[0], high = entries[ENTRIES - 1];
    for (int i = 0; i < ENTRIES; i++)
        if (entries[i] != nw_min(nw_max(i, low), high))
            return (tabled){0};
    return (tabled){.operation = {NW_FN_CLAMP, (float)(low + lowest), (float)(high + lowest)}};
}

/* The logits of a sigmoid lie on a line, and so do those of a tanh. Entries near the ends have
 * the least precise ones, and weigh least. */
static tabled as_sigmoid(const int *entries, int lowest) {
    double total = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (int i = 0; i < ENTRIES; i++) {
        if (entries[i] == 0 || entries[i] == ENTRIES - 1)
            continue;
        double logit = log(entries[i] / (double)(ENTRIES - entries[i]));
        double weight = pow(entries[i] * (ENTRIES - entries[i]), 2);
        total += weight;
        x += weight * i;
        y += weight * logit;
        xx += weight * i * i;
        xy += weight * i * logit;
    }
    double slope = (total * xy - x * y) / (total * xx - x * x);
    double middle = round((x - y / slope) / total);
    if (!(slope > 0 && isfinite(slope) && middle >= 0 && middle < ENTRIES))
        return (tabled){0};
    const double most_error = 0.6; /* Little more than the table's own rounding. */
    for (int i = 0; i < ENTRIES; i++)
        if (fabs(fmin(ENTRIES / (1 + exp(slope * (middle - i))), ENTRIES - 1) - entries[i]) >
            most_error)
            return (tabled){0};
    return (tabled){{.function = NW_FN_SIGMOID},
                    {(float)slope, (int)middle + lowest},
                    {1.0F / ENTRIES, lowest}};
}

static tabled activation_in(const nw_node *node) {
    int lowest = nw_integer_limits(node->output->type.dtype).begin, entries[ENTRIES];
    read_table(node, lowest, entries);
    tabled clamp = as_clamp(entries, lowest);
    return clamp.operation.function != NW_FN_IDENTITY ? clamp : as_sigmoid(entries, lowest);
}

static bool suits(const nw_node *node) {
    return node->op == &nw_op_lookup && node->inputs[1]->data &&
           node->output->type.dtype == node->inputs[0]->type.dtype &&
           activation_in(node).operation.function != NW_FN_IDENTITY;
}

static void lower(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    tabled found = activation_in(node);
    nw_acl_layer layer = nw_acl_unary("ActivationLayer", operands->inputs, &operands->output);
    layer.input_scales[0] = found.input;
    layer.output_scale = found.output;
    NW_ACL_ARGUMENT(lowering, layer, "%s", nw_acl_activation_info(lowering->job, found.operation));
    nw_acl_add(lowering, &layer);
}

const nw_method nw_acl_table = {.suits = suits, .lower = lower};
