/* Activations, arithmetic with broadcasting, and the conversions between reals and bytes. */
#include "backend/acl/methods/methods.h"
#include "emit/c/spelling.h"

#include <float.h>
#include <math.h>

typedef struct {
    const char *name;
    int count; /* Of its constants. */
    float constants[2];
} activation;

/* OpenCL kernels get the bounds as text, which must be finite. */
static activation clamp_activation(float low, float high) {
    if (low == 0 && high == INFINITY)
        return (activation){.name = "RELU"};
    low = fmaxf(low, -FLT_MAX);
    high = fminf(high, FLT_MAX);
    if (low == 0)
        return (activation){"BOUNDED_RELU", 1, {high}};
    return (activation){"LU_BOUNDED_RELU", 2, {high, low}};
}

/* It has no name if ACL lacks it. */
static activation activation_of(nw_operation operation) {
    switch (operation.function) {
    case NW_FN_CLAMP: return clamp_activation(operation.alpha, operation.beta);
    case NW_FN_LEAKY_RELU: return (activation){"LEAKY_RELU", 1, {operation.alpha}};
    case NW_FN_ELU: return (activation){"ELU", 1, {operation.alpha}};
    case NW_FN_TANH: return (activation){"TANH", 2, {1, 1}};
    case NW_FN_NEGATE: return (activation){"LINEAR", 2, {-1, 0}};
    case NW_FN_SIGMOID: return (activation){.name = "LOGISTIC"};
    case NW_FN_HARD_SWISH: return (activation){.name = "HARD_SWISH"};
    case NW_FN_SQRT: return (activation){.name = "SQRT"};
    case NW_FN_ABS: return (activation){.name = "ABS"};
    default: return (activation){0};
    }
}

static const char *info_text(nw_job *job, activation chosen) {
    nw_text text = nw_text_new(job);
    for (int i = 0; i < chosen.count; i++)
        nw_text_print(&text, ", %s", nw_c_float(job, chosen.constants[i]));
    return chosen.name ? nw_format(job, "Activation(Function::%s%s)", chosen.name, text.chars)
                       : "Activation()";
}

const char *nw_acl_activation_info(nw_job *job, nw_operation operation) {
    return info_text(job, activation_of(operation));
}

bool nw_acl_can_fuse(nw_operation operation) {
    return operation.function == NW_FN_IDENTITY || activation_of(operation).name;
}

bool nw_acl_can_activate(nw_operation operation) {
    return nw_acl_can_fuse(operation) || operation.function == NW_FN_HARD_SIGMOID ||
           operation.function == NW_FN_SILU;
}

nw_operation nw_acl_clamp_of(const nw_requantization *output) {
    nw_range limits = nw_integer_limits(output->dtype);
    if (output->low == limits.begin && output->high == limits.end)
        return (nw_operation){0};
    return (nw_operation){NW_FN_CLAMP, (float)(output->low - output->zero_point),
                          (float)(output->high - output->zero_point)};
}

static void add_layer(nw_lowering *lowering, activation chosen, nw_quantization scale,
                      const nw_view *from, const nw_view *to) {
    nw_acl_layer layer = nw_acl_unary("ActivationLayer", from, to);
    layer.input_scales[0] = layer.output_scale = scale;
    layer.in_place = 1;
    NW_ACL_ARGUMENT(lowering, layer, "%s", info_text(lowering->job, chosen));
    nw_acl_add(lowering, &layer);
}

void nw_acl_add_activation(nw_lowering *lowering, nw_operation operation, const nw_view *from,
                           const nw_view *to) {
    const nw_quantization plain = {0};
    if (nw_acl_can_fuse(operation)) {
        add_layer(lowering, activation_of(operation), plain, from, to);
        return;
    }
    nw_view half_done = nw_acl_temporary(lowering, NW_F32, to->layout.shape);
    if (operation.function == NW_FN_SILU) {
        add_layer(lowering, (activation){.name = "LOGISTIC"}, plain, from, &half_done);
        nw_acl_add_binary(lowering, (nw_acl_layer){.operands = {{*from, half_done}, *to}},
                          NW_FN_MULTIPLY, (nw_operation){0});
    } else {
        add_layer(lowering, (activation){"LINEAR", 2, {operation.alpha, operation.beta}}, plain,
                  from, &half_done);
        add_layer(lowering, clamp_activation(0, 1), plain, &half_done, to);
    }
}

static bool is_activation(const nw_node *node) {
    nw_operation operation = node->attrs.map.operation;
    return node->op == &nw_op_map && node->inputs[0]->type.dtype == NW_F32 &&
           operation.function != NW_FN_IDENTITY && nw_acl_can_activate(operation);
}

static void lower_activation(nw_lowering *lowering, const nw_node *node,
                             const nw_operands *operands) {
    nw_acl_add_activation(lowering, node->attrs.map.operation, operands->inputs, &operands->output);
}

const nw_method nw_acl_activation = {
    .suits = is_activation, .accepts = nw_acl_accepts_channels, .lower = lower_activation};

static const struct {
    const char *name, *arguments;
    bool takes_bytes;
} binaries[] = {
    [NW_FN_ADD] = {"ArithmeticAddition", "acl::ConvertPolicy::SATURATE", false},
    [NW_FN_SUBTRACT] = {"ArithmeticSubtraction", "acl::ConvertPolicy::SATURATE", false},
    [NW_FN_MULTIPLY] = {"PixelWiseMultiplication",
                        "1.0f, acl::ConvertPolicy::SATURATE, acl::RoundingPolicy::TO_ZERO", false},
    [NW_FN_DIVIDE] = {"ElementwiseDivision", NULL, false},
    [NW_FN_MAX] = {"ElementwiseMax", NULL, true},
    [NW_FN_MIN] = {"ElementwiseMin", NULL, true},
    [NW_FN_PRELU] = {"PReluLayer", NULL, false},
};

/* Only OpenCL's arithmetic has an activation of its own, and only for reals. */
void nw_acl_add_binary(nw_lowering *lowering, nw_acl_layer layer, nw_function function,
                       nw_operation operation) {
    nw_view output = layer.operands.output;
    bool activates = operation.function != NW_FN_IDENTITY;
    bool fuses = activates && lowering->program->target->library == NW_ACL_CL &&
                 output.dtype == NW_F32 && nw_acl_can_fuse(operation);
    if (activates && !fuses)
        layer.operands.output = nw_acl_temporary(lowering, output.dtype, output.layout.shape);
    layer.function = binaries[function].name;
    layer.input_count = 2;
    layer.in_place = 1U << 0 | 1U << 1;
    if (binaries[function].arguments)
        NW_ACL_ARGUMENT(lowering, layer, "%s", binaries[function].arguments);
    if (fuses)
        NW_ACL_ARGUMENT(lowering, layer, "%s", nw_acl_activation_info(lowering->job, operation));
    nw_acl_add(lowering, &layer);
    if (activates && output.dtype != NW_F32)
        add_layer(lowering, activation_of(operation), layer.output_scale, &layer.operands.output,
                  &output);
    else if (activates && !fuses)
        nw_acl_add_activation(lowering, operation, &layer.operands.output, &output);
}

/* The scale that gives the op's multipliers, if the output's is 1. */
static double operand_scale(const nw_integer_binary_attrs *attrs, int operand) {
    const nw_integer_arithmetic *arithmetic = &attrs->arithmetic;
    double last = nw_acl_real(arithmetic->multiplier);
    double first = nw_acl_real(arithmetic->operand_multipliers[0]);
    switch (attrs->function) {
    case NW_FN_MULTIPLY: return sqrt(last);
    case NW_FN_PRELU: return operand == 0 ? first : last / first;
    default:
        return ldexp(nw_acl_real(arithmetic->operand_multipliers[operand]) * last,
                     arithmetic->headroom);
    }
}

static bool is_binary(const nw_node *node) {
    nw_dtype dtype = node->inputs[0]->type.dtype;
    if (node->op == &nw_op_integer_binary)
        return node->output->type.dtype == dtype &&
               operand_scale(&node->attrs.integer_binary, 0) > 0 &&
               operand_scale(&node->attrs.integer_binary, 1) > 0;
    int function = (int)node->attrs.map.operation.function;
    return node->op == &nw_op_map && function < NW_COUNT_OF(binaries) && binaries[function].name &&
           (dtype == NW_F32 || binaries[function].takes_bytes);
}

static void lower_binary(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_acl_layer layer = {.operands = *operands};
    if (node->op == &nw_op_map) {
        nw_acl_add_binary(lowering, layer, node->attrs.map.operation.function, (nw_operation){0});
        return;
    }
    const nw_integer_binary_attrs *attrs = &node->attrs.integer_binary;
    const nw_integer_arithmetic *arithmetic = &attrs->arithmetic;
    for (int i = 0; i < 2; i++)
        layer.input_scales[i] =
            (nw_quantization){(float)operand_scale(attrs, i), arithmetic->zero_points[i]};
    layer.output_scale.zero_point = arithmetic->output.zero_point;
    nw_acl_add_binary(lowering, layer, attrs->function, nw_acl_clamp_of(&arithmetic->output));
}

const nw_method nw_acl_binary = {
    .suits = is_binary, .accepts = nw_acl_accepts_channels, .lower = lower_binary};

static bool is_single_constant(const nw_value *value) {
    return value->data && nw_shape_count(&value->type.shape) == 1;
}

static nw_quantization conversion_of(const nw_node *node) {
    nw_tensor scale = nw_constant_tensor(node->inputs[NW_SCALES]);
    nw_tensor zero_point = nw_constant_tensor(node->inputs[NW_ZERO_POINTS]);
    return (nw_quantization){(float)nw_tensor_real(&scale, 0),
                             (int)nw_tensor_integer(&zero_point, 0)};
}

static bool is_conversion(const nw_node *node) {
    return (node->op == &nw_op_quantize || node->op == &nw_op_dequantize) &&
           is_single_constant(node->inputs[NW_SCALES]) &&
           is_single_constant(node->inputs[NW_ZERO_POINTS]) && conversion_of(node).scale > 0;
}

static void lower_conversion(nw_lowering *lowering, const nw_node *node,
                             const nw_operands *operands) {
    nw_acl_layer layer =
        nw_acl_unary(node->op == &nw_op_quantize ? "QuantizationLayer" : "DequantizationLayer",
                     operands->inputs, &operands->output);
    layer.input_scales[0] = layer.output_scale = conversion_of(node);
    nw_acl_add(lowering, &layer);
}

const nw_method nw_acl_conversion = {.suits = is_conversion, .lower = lower_conversion};
