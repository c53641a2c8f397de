#include "import/caffe2/operator.h"

#include "import/caffe2/caffe2.h"

#include <string.h>

static const nw_onnx_operator *const families[] = {
    nw_caffe2_arithmetic, nw_caffe2_fills, nw_caffe2_images, nw_caffe2_shaping, nw_caffe2_windows};

/* The operators that ONNX took over as they were, but for their name or that of an argument. */
static const struct {
    const char *name, *onnx_name, *argument, *onnx_attribute;
} inherited[] = {
    {.name = "Abs"},
    {.name = "Ceil"},
    {.name = "Clip"},
    {.name = "Cos"},
    {.name = "Elu"},
    {.name = "Erf"},
    {.name = "Exp"},
    {.name = "Flatten"},
    {.name = "Floor"},
    {.name = "Gather"},
    {.name = "HardSigmoid"},
    {.name = "LeakyRelu"},
    {.name = "Log"},
    {.name = "Max"},
    {.name = "Mean"},
    {.name = "Min"},
    {.name = "Mish"},
    {.name = "Reciprocal"},
    {.name = "ReduceL1"},
    {.name = "ReduceL2"},
    {.name = "ReduceMax"},
    {.name = "ReduceMean"},
    {.name = "ReduceMin"},
    {.name = "ReduceSum"},
    {.name = "Relu"},
    {.name = "Shape"},
    {.name = "Sigmoid"},
    {.name = "Sign"},
    {.name = "Sin"},
    {.name = "Softmax"},
    {.name = "Softplus"},
    {.name = "Softsign"},
    {.name = "Sqrt"},
    {.name = "Sum"},
    {.name = "Swish"},
    {.name = "Tan"},
    {.name = "Tanh"},
    {.name = "ThresholdedRelu"},
    {"Alias", .onnx_name = "Identity"},
    {"Copy", .onnx_name = "Identity"},
    {"CopyCPUToGPU", .onnx_name = "Identity"},
    {"CopyGPUToCPU", .onnx_name = "Identity"},
    {"EnsureCPUOutput", .onnx_name = "Identity"},
    {"Negative", .onnx_name = "Neg"},
    {"StopGradient", .onnx_name = "Identity"},
    {"ExpandDims", "Unsqueeze", "dims", "axes"},
    {"Selu", "Selu", "scale", "gamma"},
    {"Squeeze", "Squeeze", "dims", "axes"},
    {"Transpose", "Transpose", "axes", "perm"},
};

/* These choose among implementations. Python's helpers also give `order` to every operator. */
static const char *const hints[] = {"algo",
                                    "convolution_transform_strategy",
                                    "cudnn_exhaustive_search",
                                    "cudnn_state",
                                    "deterministic",
                                    "enable_tensor_core",
                                    "exhaustive_search",
                                    "float16_compute",
                                    "order",
                                    "shared_buffer",
                                    "use_cudnn",
                                    "ws_nbytes_limit"};

const nw_onnx_operator *nw_caffe2_find_operator(nw_onnx_node *node) {
    for (int i = 0; i < NW_COUNT_OF(inherited); i++) {
        if (strcmp(inherited[i].name, node->op_type) != 0)
            continue;
        if (inherited[i].argument &&
            nw_onnx_find_attribute(node->attributes, inherited[i].argument))
            nw_onnx_find_attribute(node->attributes, inherited[i].argument)->name =
                inherited[i].onnx_attribute;
        return nw_onnx_find_operator(inherited[i].onnx_name ? inherited[i].onnx_name
                                                            : inherited[i].name);
    }
    return nw_onnx_find_among(families, NW_COUNT_OF(families), node->op_type);
}

void nw_caffe2_list(nw_job *job, nw_catalog *catalog) {
    for (int i = 0; i < NW_COUNT_OF(inherited); i++)
        NW_PUSH(job, *catalog, (nw_catalog_entry){inherited[i].name, ""});
    nw_onnx_list_among(job, families, NW_COUNT_OF(families), catalog);
}

void nw_caffe2_build(nw_onnx_call *call) {
    for (int i = 0; i < NW_COUNT_OF(hints); i++)
        nw_onnx_ignore(call, hints[i]);
    call->opset = NW_CAFFE2_OPSET;
    nw_onnx_build(call);
}

void nw_caffe2_set_ints(nw_onnx_call *call, const char *name, nw_integers integers) {
    if (!nw_onnx_find_attribute(call->node->attributes, name))
        NW_PUSH(call->job, call->node->attributes, (nw_onnx_attribute){.name = name});
    *nw_onnx_find_attribute(call->node->attributes, name) =
        (nw_onnx_attribute){name, NW_ONNX_INTS, integers, .understood = true};
}

void nw_caffe2_set_int(nw_onnx_call *call, const char *name, int64_t integer) {
    nw_integers one = {0};
    NW_PUSH(call->job, one, integer);
    nw_caffe2_set_ints(call, name, one);
    nw_onnx_find_attribute(call->node->attributes, name)->type = NW_ONNX_INT;
}

bool nw_caffe2_channels_are_last(nw_onnx_call *call) {
    static const char *const orders[] = {"NCHW", "NHWC", "nchw", "nhwc", NULL};
    return nw_onnx_choice(call, "order", orders, 0) % 2;
}

nw_value *nw_caffe2_in_order(nw_onnx_call *call, int inputs, nw_value *(*build)(nw_onnx_call *)) {
    int rank = nw_onnx_rank_from(call, 2);
    if (!nw_caffe2_channels_are_last(call))
        return build(call);
    for (int i = 0; i < inputs; i++) {
        NW_ONNX_VALID(call, call->in[i]->type.shape.rank == rank, "its inputs differ in rank");
        call->in[i] = nw_to_channels_first(call->graph, call->in[i]);
    }
    return nw_to_channels_last(call->graph, build(call));
}

nw_integers nw_caffe2_spatial(nw_onnx_call *call, const char *name) {
    nw_job *job = call->job;
    const char *sides = strcmp(name, "pad") == 0 ? "tlbr" : "hw";
    nw_integers listed = nw_onnx_ints(call, nw_format(job, "%ss", name));
    nw_integers shared = {0}, by_side = {0};
    const nw_onnx_attribute *all = nw_onnx_attribute_of(call, name, NW_ONNX_INT);
    for (const char *side = sides; *side; side++) {
        const nw_onnx_attribute *one =
            nw_onnx_attribute_of(call, nw_format(job, "%s_%c", name, *side), NW_ONNX_INT);
        if (all)
            NW_PUSH(job, shared, all->integers.items[0]);
        if (one)
            NW_PUSH(job, by_side, one->integers.items[0]);
    }
    NW_ONNX_VALID(call, (listed.count > 0) + (shared.count > 0) + (by_side.count > 0) <= 1,
                  "'%s' is given in two ways", name);
    NW_ONNX_VALID(call, by_side.count == 0 || by_side.count == (int)strlen(sides),
                  "'%s' is given for only some sides", name);
    return all ? shared : by_side.count > 0 ? by_side : listed;
}

nw_dtype nw_caffe2_dtype(const nw_onnx_call *call, int64_t code) {
    static const struct {
        int code;
        nw_dtype dtype;
    } dtypes[] = {{1, NW_F32}, {2, NW_I32}, {5, NW_BOOL}, {6, NW_U8},  {7, NW_I8},
                  {8, NW_U16}, {9, NW_I16}, {10, NW_I64}, {13, NW_F64}};
    for (int i = 0; i < NW_COUNT_OF(dtypes); i++)
        if (dtypes[i].code == code)
            return dtypes[i].dtype;
    nw_unsupported(call->job, nw_format(call->job, "the element type %lld", (long long)code));
}
