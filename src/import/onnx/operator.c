#include "import/onnx/operator.h"

#include "import/names.h"
#include "import/onnx/onnx.h"
#include "import/onnx/sized.h"

#include <string.h>

static const nw_onnx_operator *const families[] = {
    nw_onnx_activations,   nw_onnx_arithmetic,  nw_onnx_attention, nw_onnx_branches,
    nw_onnx_constants,     nw_onnx_einsum,      nw_onnx_indexing,  nw_onnx_linear_attention,
    nw_onnx_loops,         nw_onnx_losses,      nw_onnx_ngrams,    nw_onnx_norms,
    nw_onnx_patches,       nw_onnx_products,    nw_onnx_qlinear,   nw_onnx_quantization,
    nw_onnx_recurrent,     nw_onnx_reductions,  nw_onnx_resizing,  nw_onnx_sampling,
    nw_onnx_selection,     nw_onnx_sequences,   nw_onnx_shaping,   nw_onnx_signals,
    nw_onnx_slicing,       nw_onnx_windows,     nw_onnx_features,  nw_onnx_fused,
    nw_onnx_linear_models, nw_onnx_transformer, nw_onnx_trees,
};

const nw_onnx_operator *nw_onnx_find_among(const nw_onnx_operator *const *tables, int count,
                                           const char *name) {
    for (int i = 0; i < count; i++)
        for (const nw_onnx_operator *definition = tables[i]; definition->name; definition++)
            if (strcmp(definition->name, name) == 0)
                return definition;
    return NULL;
}

void nw_onnx_list_among(nw_job *job, const nw_onnx_operator *const *tables, int count,
                        nw_catalog *catalog) {
    for (int i = 0; i < count; i++)
        for (const nw_onnx_operator *definition = tables[i]; definition->name; definition++)
            NW_PUSH(job, *catalog, (nw_catalog_entry){definition->name, ""});
}

void nw_onnx_list(nw_job *job, nw_catalog *catalog) {
    nw_onnx_list_among(job, families, NW_COUNT_OF(families), catalog);
}

const nw_onnx_operator *nw_onnx_find_operator(const char *name) {
    return nw_onnx_find_among(families, NW_COUNT_OF(families), name);
}

nw_onnx_call nw_onnx_call_new(nw_graph *graph, nw_onnx_storage *storage, nw_onnx_node *node,
                              const nw_onnx_operator *definition) {
    nw_job *job = graph->job;
    int count = node->inputs.count, least = definition->min_inputs, most = definition->max_inputs;
    if (most == NW_ONNX_VARIADIC)
        least = most = nw_max(least, count);
    if (most == NW_ONNX_ANY)
        most = nw_max(least, count);
    if (count > most)
        nw_fail(job, "it has %d inputs, but takes at most %d; export the model again", count, most);
    for (int i = 0; i < least; i++)
        if (i >= count || !*node->inputs.items[i])
            nw_fail(job, "its input %d is missing; export the model again", i);
    return (nw_onnx_call){
        .job = job,
        .graph = graph,
        .node = node,
        .definition = definition,
        .storage = storage,
        .in = NW_NEW_ARRAY(job, nw_value *, most),
        .out = NW_NEW_ARRAY(job, nw_value *, nw_max(node->outputs.count, NW_ONNX_FIXED_OUTPUTS)),
        .input_count = count,
        .output_count = node->outputs.count,
        .items = NW_NEW_ARRAY(job, nw_onnx_item, most),
        .results = NW_NEW_ARRAY(job, nw_onnx_item, node->outputs.count)};
}

void nw_onnx_widen(nw_onnx_call *call) {
    nw_dtype dtype = call->in[0]->type.dtype;
    if (dtype != NW_F16 && dtype != NW_BF16)
        return;
    call->widened_from = dtype;
    for (int i = 0; i < call->input_count; i++)
        if (call->in[i] && call->in[i]->type.dtype == dtype)
            call->in[i] = nw_cast(call->graph, call->in[i], NW_F32);
}

const nw_narrow_type *nw_onnx_narrow_type(const nw_onnx_call *call, const nw_value *value) {
    return value ? nw_narrow_type_of(&call->storage->narrow_marks, value) : NULL;
}

nw_value *nw_onnx_mark(const nw_onnx_call *call, nw_value *value, const nw_narrow_type *type) {
    return nw_mark_narrow(call->job, &call->storage->narrow_marks, value, type);
}

static nw_value *in_model_type(const nw_onnx_call *call, nw_value *y) {
    const nw_narrow_type *narrow =
        call->input_count > 0 ? nw_onnx_narrow_type(call, call->in[0]) : NULL;
    if (y && narrow && y->type.dtype == narrow->carrier)
        return nw_onnx_mark(call, y, narrow);
    return y && y->type.dtype == NW_F32 ? nw_cast(call->graph, y, call->widened_from) : y;
}

void nw_onnx_build(nw_onnx_call *call) {
    if (call->opset == 0)
        nw_fail(call->job, "the model names no opset for it; download or export it again");
    if (call->opset < 6)
        nw_onnx_ignore(call, "consumed_inputs");
    call->out[0] = nw_onnx_build_sized(call);
    for (int i = 0; i < call->output_count; i++)
        call->out[i] = in_model_type(call, call->out[i]);
    NW_FOR_EACH (attribute, call->node->attributes)
        NW_ONNX_SUPPORTED(call, attribute->understood, "the attribute %s",
                          nw_quote(call->job, attribute->name));
}

nw_value *nw_onnx_apply(const nw_onnx_call *call, const char *name, nw_value *const *inputs,
                        int count) {
    nw_onnx_call inner = *call;
    inner.definition = nw_onnx_find_operator(name);
    inner.in = NW_NEW_ARRAY(call->job, nw_value *, nw_max(count, inner.definition->max_inputs));
    memcpy(inner.in, inputs, (size_t)count * sizeof(nw_value *));
    inner.input_count = count;
    inner.widened_from = NW_F32;
    return in_model_type(&inner, inner.definition->build(&inner));
}

nw_onnx_item nw_onnx_one(nw_job *job, nw_value *tensor) {
    nw_onnx_item item = {.kind = NW_ONNX_ONE};
    NW_PUSH(job, item.tensors, tensor);
    return item;
}

nw_value *nw_onnx_tensor_of(nw_job *job, const nw_onnx_item *item, const char *what) {
    static const char *const kinds[] = {[NW_ONNX_UNSET] = "left out",
                                        [NW_ONNX_SEQUENCE] = "a sequence",
                                        [NW_ONNX_NOTHING] = "an empty optional"};
    if (item->kind != NW_ONNX_ONE)
        nw_fail(job, "%s is %s; export the model with a tensor there", what, kinds[item->kind]);
    return item->tensors.items[0];
}

static const nw_onnx_attribute *take(nw_onnx_call *call, const char *name) {
    nw_onnx_attribute *attribute = nw_onnx_find_attribute(call->node->attributes, name);
    if (attribute)
        attribute->understood = true;
    return attribute;
}

void nw_onnx_ignore(nw_onnx_call *call, const char *name) { take(call, name); }

const nw_onnx_attribute *nw_onnx_attribute_of(nw_onnx_call *call, const char *name,
                                              nw_onnx_attribute_type type) {
    const nw_onnx_attribute *attribute = take(call, name);
    if (attribute && attribute->type != type)
        nw_fail(call->job, "the attribute '%s' has the wrong type; export the model again", name);
    return attribute;
}

const nw_onnx_attribute *nw_onnx_required(nw_onnx_call *call, const char *name,
                                          nw_onnx_attribute_type type) {
    const nw_onnx_attribute *attribute = nw_onnx_attribute_of(call, name, type);
    if (!attribute)
        nw_fail(call->job, "the attribute '%s' is missing; export the model again", name);
    return attribute;
}

int64_t nw_onnx_int(nw_onnx_call *call, const char *name, int64_t otherwise) {
    const nw_onnx_attribute *attribute = nw_onnx_attribute_of(call, name, NW_ONNX_INT);
    return attribute ? attribute->integers.items[0] : otherwise;
}

int64_t nw_onnx_required_int(nw_onnx_call *call, const char *name) {
    return nw_onnx_required(call, name, NW_ONNX_INT)->integers.items[0];
}

bool nw_onnx_flag(nw_onnx_call *call, const char *name, bool otherwise) {
    int64_t flag = nw_onnx_int(call, name, otherwise);
    NW_ONNX_SUPPORTED(call, flag == 0 || flag == 1, "%s=%lld", name, (long long)flag);
    return flag;
}

float nw_onnx_float(nw_onnx_call *call, const char *name, float otherwise) {
    const nw_onnx_attribute *attribute = nw_onnx_attribute_of(call, name, NW_ONNX_FLOAT);
    return attribute ? attribute->floats.items[0] : otherwise;
}

nw_integers nw_onnx_ints(nw_onnx_call *call, const char *name) {
    const nw_onnx_attribute *attribute = nw_onnx_attribute_of(call, name, NW_ONNX_INTS);
    return attribute ? attribute->integers : (nw_integers){0};
}

int nw_onnx_choice(nw_onnx_call *call, const char *name, const char *const *choices,
                   int otherwise) {
    const nw_onnx_attribute *attribute = nw_onnx_attribute_of(call, name, NW_ONNX_STRING);
    const char *value = attribute ? nw_pb_string(&attribute->content) : "";
    if (!*value)
        return otherwise;
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], value) == 0)
            return i;
    nw_unsupported(call->job, nw_format(call->job, "%s=%s", name, nw_quote(call->job, value)));
}

nw_tensor nw_onnx_known(const nw_onnx_call *call, int input) {
    return nw_known(call->graph, call->in[input], call->node->inputs.items[input]);
}

double nw_onnx_known_number(const nw_onnx_call *call, int input) {
    nw_tensor tensor = nw_onnx_known(call, input);
    NW_ONNX_VALID(call, nw_shape_count(&tensor.type.shape) == 1, "input %d is not one number",
                  input);
    return nw_tensor_real(&tensor, 0);
}

nw_integers nw_onnx_known_ints(const nw_onnx_call *call, int input) {
    if (!call->in[input])
        return (nw_integers){0};
    return nw_known_ints(call->graph, call->in[input], call->node->inputs.items[input]);
}

nw_integers nw_onnx_moved_ints(nw_onnx_call *call, const char *name, int input, int since) {
    if (call->opset >= since)
        return nw_onnx_known_ints(call, input);
    NW_ONNX_VALID(call, call->input_count <= 1, "before opset %d it takes one input", since);
    return nw_onnx_ints(call, name);
}

int nw_onnx_axis(const nw_onnx_call *call, int64_t axis, int rank) {
    return nw_axis(call->job, axis, rank);
}

int nw_onnx_axis_attribute(nw_onnx_call *call, int otherwise) {
    return nw_onnx_axis(call, nw_onnx_int(call, "axis", otherwise), call->in[0]->type.shape.rank);
}

unsigned nw_onnx_axis_mask(const nw_onnx_call *call, nw_integers axes, int rank) {
    NW_ONNX_SUPPORTED(call, rank <= NW_MAX_RANK, "a tensor of %d axes", rank);
    unsigned mask = 0;
    NW_FOR_EACH (axis, axes) {
        unsigned bit = 1U << nw_onnx_axis(call, *axis, rank);
        NW_ONNX_VALID(call, !(mask & bit), "axis %lld is named twice", (long long)*axis);
        mask |= bit;
    }
    return mask;
}

nw_integers nw_onnx_axes(const nw_onnx_call *call, nw_integers axes, int rank, int otherwise) {
    nw_integers checked = {0};
    for (int i = 0; i < (axes.count > 0 ? axes.count : otherwise); i++)
        NW_PUSH(call->job, checked, nw_onnx_axis(call, axes.count > 0 ? axes.items[i] : i, rank));
    nw_onnx_axis_mask(call, checked, rank);
    return checked;
}

nw_value *nw_onnx_along_given_axis(nw_onnx_call *call, int input, int axes,
                                   nw_value *(*build)(nw_onnx_call *call, int axis)) {
    nw_graph *graph = call->graph;
    int rank = nw_onnx_rank_from(call, 1);
    nw_value *axis = nw_reshape(graph, call->in[input], (nw_shape){0}), *results[NW_MAX_RANK];
    nw_tensor known = nw_constant_tensor(axis);
    if (known.data)
        return build(call, nw_onnx_axis(call, nw_tensor_integer(&known, 0), rank));
    nw_shape shape = {0};
    for (int i = 0; i < axes; i++) {
        results[i] = build(call, i);
        shape = results[i]->type.shape;
        results[i] = nw_reshape(graph, results[i], NW_SHAPE(1, nw_shape_count(&shape)));
    }
    axis = nw_gather(graph, nw_positions(graph, &NW_SHAPE(rank), 0), axis, 0);
    return nw_reshape(graph, nw_gather(graph, nw_concat(graph, results, axes, 0), axis, 0), shape);
}

int nw_onnx_rank_from(const nw_onnx_call *call, int least) {
    return nw_rank_from(call->job, call->in[0], least);
}

nw_value *nw_onnx_fitting(const nw_onnx_call *call, nw_value *x, const nw_shape *shape) {
    nw_shape both = nw_shape_broadcast(call->job, &x->type.shape, shape);
    NW_ONNX_VALID(call, nw_shape_equal(&both, shape), "%s does not broadcast to %s",
                  nw_type_text(call->job, &x->type), nw_shape_text(call->job, shape));
    return x;
}

nw_value *nw_onnx_plus(const nw_onnx_call *call, nw_value *x, nw_value *term) {
    if (!term)
        return x;
    return nw_binary(call->graph, NW_FN_ADD, x, nw_onnx_fitting(call, term, &x->type.shape));
}
