/* The two halves of a linear attention block, each of which hands a state on to the next call. */
#include "graph/scan.h"
#include "import/onnx/operator.h"
#include "import/planar.h"

#include <math.h>

enum { QUERY, KEY, VALUE, PAST, DECAY, RATE, OPERANDS };

/* The operands lie side by side in one sequence, [batch, time, head, fields]. */
typedef struct {
    nw_slice_attrs fields[OPERANDS];
    int queries_per_head;
} memory_layout;

/* The state is [batch, head, key depth, value depth]. */
static nw_value *remember(nw_graph *graph, nw_value *item, nw_value **state, void *context) {
    const memory_layout *layout = context;
    int batch = item->type.shape.dims[0], heads = item->type.shape.dims[2];
    int depth = layout->fields[KEY].count, swap[] = {0, 1, 3, 2};
    item = nw_reshape(graph, item, NW_SHAPE(batch, heads, 1, nw_channels(item)));
    nw_value *in[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        in[i] = layout->fields[i].step ? nw_slice(graph, item, layout->fields[i]) : NULL;
    if (in[DECAY])
        *state = nw_binary(graph, NW_FN_MULTIPLY, *state,
                           nw_transpose(graph, nw_unary(graph, NW_FN_EXP, in[DECAY]), swap));
    if (in[RATE]) { /* Only what the key does not recall yet is written. */
        nw_value *news =
            nw_binary(graph, NW_FN_SUBTRACT, in[VALUE], nw_matmul(graph, in[KEY], *state));
        in[VALUE] = nw_binary(graph, NW_FN_MULTIPLY, news, in[RATE]);
    }
    nw_value *written =
        nw_binary(graph, NW_FN_MULTIPLY, nw_transpose(graph, in[KEY], swap), in[VALUE]);
    *state = nw_binary(graph, NW_FN_ADD, *state, written);
    nw_value *queries =
        nw_reshape(graph, in[QUERY], NW_SHAPE(batch, heads, layout->queries_per_head, depth));
    nw_value *y = nw_matmul(graph, queries, *state);
    return nw_reshape(graph, y, NW_SHAPE(batch, 1, nw_shape_span(&y->type.shape, 1, 4)));
}

static nw_value *pack_operands(const nw_onnx_call *call, int heads, memory_layout *layout) {
    int batch = call->in[QUERY]->type.shape.dims[0], length = call->in[QUERY]->type.shape.dims[1];
    nw_value *parts[OPERANDS];
    int count = 0;
    for (int i = 0; i < OPERANDS; i++) {
        nw_value *x = call->in[i];
        if (!x || i == PAST)
            continue;
        if (i == RATE)
            x = nw_expand(call->graph, x, NW_SHAPE(batch, length, heads));
        NW_ONNX_VALID(call,
                      x->type.shape.rank == 3 && length > 0 && x->type.shape.dims[0] == batch &&
                          x->type.shape.dims[1] == length && nw_channels(x) % heads == 0,
                      "input %d is no sequence of %d heads", i, heads);
        int start = 0, width = nw_channels(x) / heads;
        for (int j = 0; j < count; j++)
            start = nw_narrow(call->job, (int64_t)start + nw_channels(parts[j]));
        layout->fields[i] = (nw_slice_attrs){3, start, width, 1};
        parts[count++] = nw_reshape(call->graph, x, NW_SHAPE(batch, length, heads, width));
    }
    return nw_concat(call->graph, parts, count, 3);
}

static nw_value *linear_attention(nw_onnx_call *call) {
    enum { GATED = 1, DELTA = 2 };
    static const char *const rules[] = {"linear", [GATED] = "gated", [DELTA] = "delta",
                                        [GATED | DELTA] = "gated_delta", NULL};
    nw_graph *graph = call->graph;
    nw_onnx_ignore(call, "chunk_size"); /* A hint for another method. */
    int rule = nw_onnx_choice(call, "update_rule", rules, GATED | DELTA);
    NW_ONNX_VALID(call, rule == (call->in[DECAY] ? GATED : 0) + (call->in[RATE] ? DELTA : 0),
                  "its inputs are not those of the rule '%s'", rules[rule]);
    int query_heads = nw_narrow(call->job, nw_onnx_required_int(call, "q_num_heads"));
    int heads = nw_narrow(call->job, nw_onnx_required_int(call, "kv_num_heads"));
    NW_ONNX_VALID(call, heads > 0 && query_heads > 0 && query_heads % heads == 0,
                  "%d heads cannot share %d", query_heads, heads);
    memory_layout layout = {.queries_per_head = query_heads / heads};
    nw_value *sequence = nw_cast(graph, pack_operands(call, heads, &layout), NW_F32);
    int depth = layout.fields[KEY].count;
    nw_type type = {
        NW_F32, NW_SHAPE(sequence->type.shape.dims[0], heads, depth, layout.fields[VALUE].count)};
    nw_shape_check(call->job, &type.shape);
    nw_value *past = call->in[PAST];
    NW_ONNX_VALID(call, !past || nw_shape_equal(&past->type.shape, &type.shape),
                  "the state is not %s", nw_shape_text(call->job, &type.shape));
    NW_ONNX_VALID(call, layout.fields[DECAY].count <= 1 || layout.fields[DECAY].count == depth,
                  "the decay fits neither the heads nor the keys");
    nw_value *state = past ? nw_cast(graph, past, NW_F32) : nw_constant(graph, type, NULL);
    nw_value *y = nw_scan(graph, &(nw_scan_spec){sequence, 1, false, &state, 1, remember, &layout});
    call->out[1] = nw_cast(graph, state, (past ? past : call->in[QUERY])->type.dtype);
    float scale = nw_onnx_float(call, "scale", 0);
    y = nw_with_scalar(graph, NW_FN_MULTIPLY, y, scale != 0 ? scale : 1 / sqrt(depth));
    return nw_cast(graph, y, call->in[QUERY]->type.dtype);
}

static nw_value *causal_conv(nw_onnx_call *call) {
    static const char *const activations[] = {"none", "silu", "swish", NULL};
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    nw_value *x = call->in[0], *weights = call->in[1], *past = call->in[3];
    const int *dims = x->type.shape.dims, *taps = weights->type.shape.dims;
    NW_ONNX_VALID(call,
                  x->type.shape.rank == 3 && dims[1] > 0 && taps[2] > 0 &&
                      nw_shape_equal(&weights->type.shape, &NW_SHAPE(dims[1], 1, taps[2])),
                  "it needs sequences, and a filter for each of their channels");
    nw_type kept = {x->type.dtype, NW_SHAPE(dims[0], dims[1], taps[2] - 1)};
    nw_shape_check(call->job, &kept.shape);
    NW_ONNX_VALID(call, !past || nw_type_equal(&past->type, &kept), "the state is not %s",
                  nw_type_text(call->job, &kept));
    x = nw_concat(graph, (nw_value *[]){past ? past : nw_constant(graph, kept, NULL), x}, 2, 2);
    call->out[1] = nw_slice(graph, x, (nw_slice_attrs){2, dims[2], taps[2] - 1, 1});
    nw_conv_attrs attrs = {.window.axis = {{.stride = 1, .dilation = 1}}, .groups = dims[1]};
    x = nw_planar_conv(graph, x, weights, call->in[2], attrs);
    return nw_onnx_choice(call, "activation", activations, 0) ? nw_unary(graph, NW_FN_SILU, x) : x;
}

const nw_onnx_operator nw_onnx_linear_attention[] = {
    {"CausalConvWithState", 2, 4, causal_conv, 0},
    {"LinearAttention", 3, 6, linear_attention, 0},
    {0},
};
