#include "import/tflite/quantized/operands.h"

#include "import/names.h"

#include <math.h>

static void check_quantized(nw_job *job, const nw_tflite_tensor *tensor, bool per_channel) {
    const char *name = nw_quote(job, tensor->name);
    NW_VALID(job, tensor->channels.count > 0, "it is quantized, but %s has no scale", name);
    NW_SUPPORTED(job, per_channel || tensor->channels.count == 1, "a scale for each channel of %s",
                 name);
    NW_VALID(job,
             per_channel ||
                 (tensor->quantization.scale > 0 && isfinite(tensor->quantization.scale)),
             "the scale of %s is %g", name, tensor->quantization.scale);
}

nw_quantized nw_tflite_per_channel(const nw_tflite_call *call, int input) {
    const nw_tflite_tensor *tensor = call->inputs[input];
    const nw_shape *shape = &call->in[input]->type.shape;
    nw_quantized x = {.value = call->in[input], .quantization = tensor->quantization};
    check_quantized(call->job, tensor, true);
    if (tensor->channels.count == 1)
        return x;
    x.channels = tensor->channels.items;
    x.axis = nw_axis(call->job, tensor->channel_axis, shape->rank);
    NW_VALID(call->job, shape->dims[x.axis] == tensor->channels.count,
             "its input %d has %d scales for %d channels", input, tensor->channels.count,
             shape->dims[x.axis]);
    return x;
}

nw_quantized nw_tflite_per_tensor(const nw_tflite_call *call, int input) {
    check_quantized(call->job, call->inputs[input], false);
    return nw_tflite_per_channel(call, input);
}

nw_quantized_type nw_tflite_result(const nw_tflite_call *call) {
    const nw_tflite_tensor *tensor = call->outputs[0];
    check_quantized(call->job, tensor, false);
    return (nw_quantized_type){.dtype = tensor->type.dtype, .quantization = tensor->quantization};
}

nw_quantized_type nw_tflite_activated_result(nw_tflite_call *call) {
    nw_quantized_type type = nw_tflite_result(call);
    type.activation = nw_tflite_activation(call);
    return type;
}

void nw_tflite_expect_result(const nw_tflite_call *call, nw_quantization expected) {
    const float slack = 0.001F; /* What TensorFlow Lite allows. */
    nw_quantization given = nw_tflite_result(call).quantization;
    NW_VALID(call->job,
             given.zero_point == expected.zero_point &&
                 fabsf(given.scale - expected.scale) <= slack * expected.scale,
             "its output has the scale %g and the zero point %d, but must have %g and %d",
             given.scale, given.zero_point, expected.scale, expected.zero_point);
}

bool nw_tflite_is_power_of_two(float scale, int *exponent) {
    float logarithm = logf(scale) * (1 / logf(2));
    *exponent = (int)roundf(logarithm);
    return fabsf(logarithm - roundf(logarithm)) < 1e-3F;
}

nw_value *nw_tflite_scaled(nw_graph *graph, nw_value *x, double by) {
    return nw_rescale(graph, x, nw_multiplier_of(graph->job, by));
}
