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

typedef struct {
    int zero; /* The entry whose input is zero. */
    double scale, gain, error;
} swish;

static double swish_at(const swish *curve, int entry) {
    double x = (entry - curve->zero) * curve->scale;
    return x <= -3 ? 0 : x >= 3 ? x : x * (x + 3) / 6;
}

/* With the gain that suits the entries best, but for those that may have saturated. */
static swish fit_swish(const int *entries, int zero, double log_scale) {
    swish curve = {zero, exp(log_scale), 0, 0};
    double xx = 0, xy = 0;
    for (int i = 0; i < ENTRIES; i++) {
        double x = entries[i] % (ENTRIES - 1) == 0 ? 0 : swish_at(&curve, i);
        xx += x * x;
        xy += x * (entries[i] - entries[zero]);
    }
    curve.gain = xy / xx;
    for (int i = 0; i < ENTRIES; i++) {
        double y = entries[zero] + curve.gain * swish_at(&curve, i);
        double error = fabs((y < 0 ? 0 : y > ENTRIES - 1 ? ENTRIES - 1 : y) - entries[i]);
        curve.error = error > curve.error ? error : curve.error;
    }
    curve.error = curve.gain > 0 && isfinite(curve.gain) ? curve.error : INFINITY;
    return curve;
}

/* The error has several minima, so each round tries scales on both sides of the best so far. */
static swish search_swish(const int *entries, int zero) {
    enum { ROUNDS = 4, TRIES = 8 };
    swish found = fit_swish(entries, zero, -2);
    for (int round = 0; round < ROUNDS; round++) {
        double step = 0.5 / pow(TRIES, round);
        double middle = log(found.scale);
        for (int i = -TRIES; i <= TRIES; i++) {
            swish other = fit_swish(entries, zero, middle + i * step);
            found = other.error < found.error ? other : found;
        }
    }
    return found;
}

/* At a coarse enough scale a hard-swish is a ReLU, so this also finds one that changes the scale.
 */
static tabled as_hard_swish(const int *entries, int lowest) {
    swish best = {.error = 1}; /* So that ACL, which rounds, is at most a step from the table. */
    for (int zero = 0; zero < ENTRIES; zero++) {
        swish found = search_swish(entries, zero);
        best = found.error < best.error ? found : best;
    }
    if (best.gain == 0)
        return (tabled){0};
    return (tabled){{.function = NW_FN_HARD_SWISH},
                    {(float)best.scale, best.zero + lowest},
                    {(float)(1 / best.gain), entries[best.zero] + lowest}};
}

static tabled activation_in(const nw_node *node) {
    int lowest = nw_integer_limits(node->output->type.dtype).begin, entries[ENTRIES];
    read_table(node, lowest, entries);
    static tabled (*const readings[])(const int *, int) = {as_clamp, as_sigmoid, as_hard_swish};
    tabled found = {0};
    for (int i = 0; i < NW_COUNT_OF(readings) && found.operation.function == NW_FN_IDENTITY; i++)
        found = readings[i](entries, lowest);
    return found;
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
