/* Attention, its programmable form, and RotaryEmbedding. */
#include "import/onnx/scope.h"

#include <math.h>

enum { BATCH, HEAD, POSITION, DEPTH, RANK };

static const int swap_heads_and_positions[] = {BATCH, POSITION, HEAD, DEPTH};

/* An input as [batch, head, position, depth]. With three axes, its heads lie side by side. */
static nw_value *split_heads(nw_onnx_call *call, int input, const char *count_name) {
    nw_value *x = call->in[input];
    const nw_shape *shape = &x->type.shape;
    int heads = nw_narrow(call->job, nw_onnx_int(call, count_name, 0));
    if (shape->rank == RANK)
        return x;
    NW_ONNX_VALID(call, shape->rank == 3 && heads > 0 && shape->dims[2] % heads == 0,
                  "%s does not split into %d heads", nw_shape_text(call->job, shape), heads);
    x = nw_reshape(call->graph, x,
                   NW_SHAPE(shape->dims[0], shape->dims[1], heads, shape->dims[2] / heads));
    return nw_transpose(call->graph, x, swap_heads_and_positions);
}

/* Back to the form of the first input. */
static nw_value *join_heads(const nw_onnx_call *call, nw_value *y) {
    if (call->in[0]->type.shape.rank == RANK)
        return y;
    const int *dims = y->type.shape.dims;
    return nw_reshape(call->graph, nw_transpose(call->graph, y, swap_heads_and_positions),
                      NW_SHAPE(dims[BATCH], dims[POSITION], dims[HEAD] * dims[DEPTH]));
}

enum { MASK = 3, PAST_KEYS, PAST_VALUES, VALID_LENGTHS };

/* Keys or values after their past, with each head repeated for the queries that share it. */
static nw_value *remembered(nw_onnx_call *call, int input, nw_value *past, int heads) {
    nw_value *x = split_heads(call, input, "kv_num_heads");
    if (past) {
        NW_ONNX_VALID(call, past->type.shape.rank == RANK, "the past needs four axes");
        x = nw_concat(call->graph, (nw_value *[]){past, x}, 2, POSITION);
    }
    call->out[input] = x;
    nw_shape shape = x->type.shape;
    int own = shape.dims[HEAD], size = nw_shape_span(&shape, POSITION, RANK);
    NW_ONNX_VALID(call, own > 0 && heads % own == 0, "%d heads cannot share %d", heads, own);
    if (own == heads)
        return x;
    x = nw_reshape(call->graph, x, NW_SHAPE(shape.dims[BATCH], own, 1, size));
    x = nw_expand(call->graph, x, NW_SHAPE(shape.dims[BATCH], own, heads / own, size));
    shape.dims[HEAD] = heads;
    return nw_reshape(call->graph, x, shape);
}

/* The bias, which may be NULL, with minus infinity where a key is not allowed. */
static nw_value *restricted(const nw_onnx_call *call, nw_value *bias, nw_value *allowed) {
    nw_dtype dtype = call->in[0]->type.dtype;
    bias = bias ? bias : nw_scalar(call->graph, dtype, 0);
    return nw_select(call->graph, allowed, bias, nw_scalar(call->graph, dtype, -INFINITY));
}

/* A mask that is too short hides the keys past its end. */
static nw_value *given_bias(const nw_onnx_call *call, int keys) {
    nw_graph *graph = call->graph;
    nw_value *mask = nw_raise(graph, call->in[MASK], RANK);
    nw_value *bias = mask->type.dtype == NW_BOOL ? restricted(call, NULL, mask)
                                                 : nw_cast(graph, mask, call->in[0]->type.dtype);
    if (call->opset < 24)
        return bias;
    nw_pad_attrs pad = {.end[RANK - 1] = nw_max(keys - bias->type.shape.dims[RANK - 1], 0)};
    return nw_pad(graph, bias, nw_scalar(graph, bias->type.dtype, -INFINITY), pad);
}

/* What is added to the scores, or NULL. */
static nw_value *score_bias(nw_onnx_call *call, const nw_shape *scores) {
    nw_graph *graph = call->graph;
    nw_value *bias = call->in[MASK] ? given_bias(call, scores->dims[RANK - 1]) : NULL;
    nw_value *key = nw_positions(call->graph, scores, RANK - 1);
    if (nw_onnx_flag(call, "is_causal", false)) {
        int past = call->in[PAST_KEYS] ? call->in[PAST_KEYS]->type.shape.dims[POSITION] : 0;
        nw_value *query =
            nw_with_scalar(graph, NW_FN_ADD, nw_positions(call->graph, scores, POSITION), past);
        bias = restricted(call, bias, nw_binary(graph, NW_FN_LESS_EQUAL, key, query));
    }
    if (call->in[VALID_LENGTHS]) {
        nw_value *lengths = nw_align(call->graph, call->in[VALID_LENGTHS], BATCH, RANK);
        bias = restricted(call, bias, nw_binary(graph, NW_FN_LESS, key, lengths));
    }
    return bias ? nw_onnx_fitting(call, bias, scores) : NULL;
}

/* The operands of the core op, of which the mask is still to come. */
typedef struct {
    nw_value *queries, *keys, *values;
    nw_shape scores;
    float scale;
} attending;

static attending read_heads(nw_onnx_call *call, nw_value *past_keys, nw_value *past_values) {
    attending h = {.queries = split_heads(call, NW_QUERIES, "q_num_heads")};
    h.scores = h.queries->type.shape;
    h.scale = nw_onnx_float(call, "scale", 1 / sqrtf((float)h.scores.dims[DEPTH]));
    h.keys = remembered(call, NW_KEYS, past_keys, h.scores.dims[HEAD]);
    h.values = remembered(call, NW_VALUES, past_values, h.scores.dims[HEAD]);
    h.scores.dims[RANK - 1] = h.keys->type.shape.dims[POSITION];
    h.keys = nw_transpose(call->graph, h.keys, (int[]){BATCH, HEAD, DEPTH, POSITION});
    return h;
}

static nw_value *scaled_scores(nw_graph *graph, const attending *h) {
    return nw_with_scalar(graph, NW_FN_MULTIPLY, nw_matmul(graph, h->queries, h->keys), h->scale);
}

static nw_value *shares(nw_graph *graph, nw_value *scores) {
    return nw_softmax(graph, scores, (nw_softmax_attrs){.axes = {RANK - 1, 1}});
}

static nw_value *attention(nw_onnx_call *call) {
    enum { SCALED, CAPPED, BIASED, SHARES, STAGES, SCORES_OUTPUT = 3 };
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    nw_onnx_ignore(call, "softmax_precision"); /* Ours is never below float32. */
    attending h = read_heads(call, call->in[PAST_KEYS], call->in[PAST_VALUES]);
    nw_value *bias = score_bias(call, &h.scores);
    float cap = nw_onnx_float(call, "softcap", 0);
    int64_t shown = nw_onnx_int(call, "qk_matmul_output_mode", SCALED);
    NW_ONNX_VALID(call, shown >= SCALED && shown < STAGES, "the scores have no such stage");
    if (!(cap > 0) && call->output_count <= SCORES_OUTPUT)
        return join_heads(call, nw_attention(graph, h.queries, h.keys, h.values, bias,
                                             (nw_attention_attrs){.scale = h.scale}));

    nw_value *stages[STAGES], *y = stages[SCALED] = scaled_scores(graph, &h);
    if (cap > 0) {
        y = nw_unary(graph, NW_FN_TANH, nw_with_scalar(graph, NW_FN_DIVIDE, y, cap));
        y = nw_with_scalar(graph, NW_FN_MULTIPLY, y, cap);
    }
    stages[CAPPED] = y;
    stages[BIASED] = bias ? nw_binary(graph, NW_FN_ADD, y, bias) : y;
    stages[SHARES] = shares(graph, stages[BIASED]);
    call->out[SCORES_OUTPUT] = stages[shown];
    return join_heads(call, nw_matmul(graph, stages[SHARES], h.values));
}

/* Through the graph of that name, if the node has one. */
static nw_value *modified(nw_onnx_call *call, const char *name, nw_value *x) {
    const nw_onnx_attribute *modifier = nw_onnx_attribute_of(call, name, NW_ONNX_GRAPH);
    if (!modifier)
        return x;
    NW_ONNX_VALID(call, modifier->graph->outputs.count == 1, "its %s needs one output", name);
    nw_onnx_item item = nw_onnx_one(call->job, x);
    nw_value *y = nw_onnx_tensor_of(call->job, nw_onnx_build_graph(call, modifier, &item, 1), name);
    NW_ONNX_VALID(call, nw_type_equal(&x->type, &y->type), "its %s does not give %s", name,
                  nw_type_text(call->job, &x->type));
    return y;
}

static nw_value *flex_attention(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    nw_dtype dtype = call->in[0]->type.dtype;
    int64_t precision = nw_onnx_int(call, "softmax_precision", 0);
    attending h = read_heads(call, NULL, NULL);
    nw_value *y = nw_cast(graph, scaled_scores(graph, &h),
                          precision ? nw_onnx_dtype(call->job, precision) : dtype);
    y = modified(call, "prob_mod", shares(graph, modified(call, "score_mod", y)));
    return nw_matmul(graph, nw_cast(graph, y, dtype), h.values);
}

/* The cosines or the sines, as [batch, 1, position, pair]. */
static nw_value *angles(const nw_onnx_call *call, int input, const nw_shape *pairs) {
    nw_value *table = call->in[input], *positions = call->in[3];
    table = nw_raise(call->graph, positions ? nw_look_up(call->graph, table, positions) : table, 3);
    const int *dims = table->type.shape.dims;
    table = nw_reshape(call->graph, table, NW_SHAPE(dims[0], 1, dims[1], dims[2]));
    return nw_onnx_fitting(call, table, pairs);
}

static nw_value *rotary_embedding(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_graph *graph = call->graph;
    nw_value *x = split_heads(call, 0, "num_heads");
    nw_shape shape = x->type.shape;
    int depth = shape.dims[DEPTH];
    int turned = nw_narrow(call->job, nw_onnx_int(call, "rotary_embedding_dim", 0));
    turned = turned == 0 ? depth : turned;
    NW_ONNX_VALID(call, turned > 0 && turned <= depth && turned % 2 == 0,
                  "%d of %d numbers do not form pairs", turned, depth);
    bool interleaved = nw_onnx_flag(call, "interleaved", false);
    nw_slice_attrs half = {DEPTH, 0, turned / 2, 1 + interleaved};
    nw_value *real = nw_slice(graph, x, half);
    half.start = interleaved ? 1 : half.count;
    nw_value *imaginary = nw_slice(graph, x, half);
    nw_value *cosine = angles(call, 1, &real->type.shape),
             *sine = angles(call, 2, &real->type.shape);

    nw_value *parts[2];
    for (int i = 0; i < 2; i++) {
        nw_value *own = nw_binary(graph, NW_FN_MULTIPLY, i == 0 ? real : imaginary, cosine);
        nw_value *other = nw_binary(graph, NW_FN_MULTIPLY, i == 0 ? imaginary : real, sine);
        parts[i] = nw_binary(graph, i == 0 ? NW_FN_SUBTRACT : NW_FN_ADD, own, other);
        parts[i] = interleaved ? nw_align(call->graph, parts[i], 0, RANK + 1) : parts[i];
    }
    shape.dims[DEPTH] = turned;
    parts[0] = nw_reshape(graph, nw_concat(graph, parts, 2, DEPTH + interleaved), shape);
    parts[1] = nw_slice(graph, x, (nw_slice_attrs){DEPTH, turned, depth - turned, 1});
    return join_heads(call, nw_concat(graph, parts, 2, DEPTH));
}

const nw_onnx_operator nw_onnx_attention[] = {
    {"Attention", 3, 7, attention, 0},
    {"RotaryEmbedding", 3, 4, rotary_embedding, 0},
    {"ai.onnx.preview.FlexAttention", 3, 3, flex_attention, 0},
    {0},
};
