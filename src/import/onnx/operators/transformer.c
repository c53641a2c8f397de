/* The attention and normalization layers that onnxruntime's optimizers write. */
#include "import/formulas.h"
#include "import/onnx/operator.h"

#include <math.h>

enum { BATCH, HEAD, POSITION, DEPTH, RANK, KEY = DEPTH };

static const int heads_and_positions[] = {BATCH, POSITION, HEAD, DEPTH};

/* From [batch, position, hidden] to [batch, head, position, depth]. */
static nw_value *by_head(nw_onnx_call *call, nw_value *x) {
    nw_shape shape = x->type.shape;
    int heads = nw_narrow(call->job, nw_onnx_required_int(call, "num_heads"));
    NW_ONNX_SUPPORTED(call, shape.rank == 3, "attention on %s", nw_type_text(call->job, &x->type));
    NW_ONNX_VALID(call, heads > 0 && shape.dims[2] % heads == 0, "%d numbers do not form %d heads",
                  shape.dims[2], heads);
    shape = NW_SHAPE(shape.dims[0], shape.dims[1], heads, shape.dims[2] / heads);
    return nw_transpose(call->graph, nw_reshape(call->graph, x, shape), heads_and_positions);
}

/* A mask of rank 1 holds where the keys of each row end, and perhaps then where they start. */
static nw_value *within_bounds(const nw_onnx_call *call, nw_value *mask, const nw_shape *scores) {
    nw_graph *graph = call->graph;
    int rows = scores->dims[BATCH], count = nw_channels(mask);
    NW_ONNX_SUPPORTED(call, count == rows || count - rows == rows,
                      "a mask of %d bounds for %d rows", count, rows);
    mask = nw_align(graph, nw_cast(graph, mask, NW_I64), BATCH, RANK);
    nw_value *key = nw_positions(graph, scores, KEY);
    nw_value *seen =
        nw_binary(graph, NW_FN_LESS, key, nw_slice_range(graph, mask, BATCH, 0, rows, 1));
    if (count == rows)
        return seen;
    nw_value *starts = nw_slice_range(graph, mask, BATCH, rows, count, 1);
    return nw_binary(graph, NW_FN_AND, seen, nw_binary(graph, NW_FN_LESS_EQUAL, starts, key));
}

static nw_value *visible_keys(const nw_onnx_call *call, nw_value *mask, const nw_shape *scores) {
    int rank = mask->type.shape.rank;
    if (rank == 1)
        return within_bounds(call, mask, scores);
    NW_ONNX_SUPPORTED(call, (rank == 2 || rank == 3) && nw_channels(mask) == scores->dims[KEY],
                      "a mask of %s for %d keys", nw_shape_text(call->job, &mask->type.shape),
                      scores->dims[KEY]);
    mask = nw_unsqueeze(call->graph, mask, 1U << HEAD | (rank == 2 ? 1U << POSITION : 0));
    return nw_binary(call->graph, NW_FN_LESS, nw_scalar(call->graph, mask->type.dtype, 0), mask);
}

typedef struct {
    nw_value *heads[3]; /* The queries, keys and values. */
    nw_value *past[3];  /* Of the last two. Like the rest, they may be NULL. */
    nw_value *mask, *bias;
} attention_operands;

/* Leaves the keys and values joined to their past. */
static nw_value *attend(nw_onnx_call *call, attention_operands *in) {
    nw_graph *graph = call->graph;
    nw_value **heads = in->heads, *bias = in->bias;
    for (int i = NW_KEYS; i <= NW_VALUES; i++)
        if (in->past[i])
            heads[i] = nw_concat(graph, (nw_value *[]){in->past[i], heads[i]}, 2, POSITION);
    nw_shape scores = heads[NW_QUERIES]->type.shape;
    nw_dtype dtype = heads[NW_QUERIES]->type.dtype;
    float scale = nw_onnx_float(call, "scale", 0),
          penalty = nw_onnx_float(call, "mask_filter_value", -10000);
    scale = scale == 0 ? 1 / sqrtf((float)scores.dims[DEPTH]) : scale;
    scores.dims[KEY] = heads[NW_KEYS]->type.shape.dims[POSITION];

    nw_value *zero = nw_scalar(graph, dtype, 0);
    if (in->mask) {
        nw_value *term = nw_select(graph, visible_keys(call, in->mask, &scores), zero,
                                   nw_scalar(graph, dtype, penalty));
        bias = bias ? nw_binary(graph, NW_FN_ADD, bias, term) : term;
    }
    if (nw_onnx_flag(call, "unidirectional", false) && scores.dims[POSITION] > 1) {
        int past = in->past[NW_KEYS] ? in->past[NW_KEYS]->type.shape.dims[POSITION] : 0;
        /* Else onnxruntime lets the last query alone see every key. */
        NW_ONNX_SUPPORTED(call, scores.dims[KEY] - past == scores.dims[POSITION],
                          "unidirectional attention with %d queries for %d new keys",
                          scores.dims[POSITION], scores.dims[KEY] - past);
        nw_value *lead = nw_binary(graph, NW_FN_SUBTRACT, nw_positions(graph, &scores, KEY),
                                   nw_positions(graph, &scores, POSITION));
        bias = nw_select(graph, nw_with_scalar(graph, NW_FN_LESS_EQUAL, lead, past),
                         bias ? bias : zero, nw_scalar(graph, dtype, -INFINITY));
    }
    if (bias)
        bias = nw_raise(graph, nw_onnx_fitting(call, bias, &scores), RANK);
    nw_value *keys = nw_transpose(graph, heads[NW_KEYS], (int[]){BATCH, HEAD, DEPTH, POSITION});
    nw_value *y = nw_attention(graph, heads[NW_QUERIES], keys, heads[NW_VALUES], bias,
                               (nw_attention_attrs){.scale = scale});
    y = nw_transpose(graph, y, heads_and_positions);
    const nw_shape *shape = &y->type.shape;
    return nw_reshape(graph, y,
                      NW_SHAPE(shape->dims[0], shape->dims[1], nw_shape_span(shape, 2, RANK)));
}

/* Of a bias, which may be NULL. */
static nw_value *columns(const nw_onnx_call *call, nw_value *bias, int start, int count) {
    return bias ? nw_slice_channels(call->graph, bias, start, count) : NULL;
}

static nw_value *attention(nw_onnx_call *call) {
    enum { WEIGHTS = 1, BIAS, MASK, PAST, SCORE_BIAS, PAST_LENGTH };
    nw_onnx_widen(call);
    nw_graph *graph = call->graph;
    NW_ONNX_SUPPORTED(call, !nw_onnx_flag(call, "do_rotary", false), "do_rotary=1");
    NW_ONNX_SUPPORTED(
        call, !nw_onnx_flag(call, "past_present_share_buffer", false) && !call->in[PAST_LENGTH],
        "a buffer that the past and the present share");
    nw_onnx_ignore(call, "rotary_embedding_dim");
    nw_value *weights = call->in[WEIGHTS], *past = call->in[PAST];
    NW_ONNX_VALID(call, weights->type.shape.rank == 2, "its weights are not a matrix");
    NW_ONNX_VALID(call,
                  !past || (past->type.shape.rank == RANK + 1 && past->type.shape.dims[0] == 2),
                  "its past is not keys and values of four axes each");
    nw_integers sizes = nw_onnx_ints(call, "qkv_hidden_sizes");
    NW_ONNX_VALID(call, sizes.count == 0 || sizes.count == 3, "it has %d hidden sizes",
                  sizes.count);
    int total = nw_channels(weights), start = 0;
    nw_value *bias = call->in[BIAS] ? nw_reshape(graph, call->in[BIAS], NW_SHAPE(total)) : NULL;

    attention_operands in = {.mask = call->in[MASK], .bias = call->in[SCORE_BIAS]};
    for (int i = NW_QUERIES; i <= NW_VALUES; i++) {
        int size = sizes.count > 0 ? nw_narrow(call->job, sizes.items[i]) : total / 3;
        NW_ONNX_VALID(call,
                      size > 0 && size <= total - start && (i < NW_VALUES || size == total - start),
                      "the hidden sizes do not add up to %d", total);
        nw_value *x = nw_matmul(graph, call->in[0], nw_slice_channels(graph, weights, start, size));
        in.heads[i] = by_head(call, nw_onnx_plus(call, x, columns(call, bias, start, size)));
        if (past && i != NW_QUERIES)
            in.past[i] = nw_squeeze(graph, nw_slice_range(graph, past, 0, i - 1, i, 1), 1U << 0);
        start += size;
    }
    nw_value *y = attend(call, &in);
    if (call->output_count > 1 && *call->node->outputs.items[1]) {
        nw_value *present[] = {nw_raise(graph, in.heads[NW_KEYS], RANK + 1),
                               nw_raise(graph, in.heads[NW_VALUES], RANK + 1)};
        call->out[1] = nw_concat(graph, present, 2, 0);
    }
    return y;
}

static nw_value *multi_head_attention(nw_onnx_call *call) {
    enum { BIAS = 3, MASK, SCORE_BIAS, PAST_KEYS, PAST_VALUES, PAST_LENGTH, INDIRECTION };
    nw_onnx_widen(call);
    NW_ONNX_SUPPORTED(call, call->in[NW_KEYS] && call->in[NW_VALUES],
                      "packing queries, keys or values into one input");
    NW_ONNX_SUPPORTED(call, !call->in[PAST_LENGTH] && !call->in[INDIRECTION],
                      "a buffer that the past and the present share");
    attention_operands in = {.past = {NULL, call->in[PAST_KEYS], call->in[PAST_VALUES]},
                             .mask = call->in[MASK],
                             .bias = call->in[SCORE_BIAS]};
    for (int i = NW_QUERIES, start = 0; i <= NW_VALUES; i++) {
        nw_value *x = call->in[i];
        NW_ONNX_VALID(call, !in.past[i] || in.past[i]->type.shape.rank == RANK,
                      "the past needs four axes");
        if (nw_rank_from(call->job, x, 3) == RANK && i != NW_QUERIES) {
            in.heads[i] = x; /* Projected by an earlier run, bias and all. */
            continue;
        }
        in.heads[i] = by_head(
            call, nw_onnx_plus(call, x, columns(call, call->in[BIAS], start, nw_channels(x))));
        start = nw_narrow(call->job, (int64_t)start + nw_channels(x));
    }
    nw_value *y = attend(call, &in);
    call->out[NW_KEYS] = in.heads[NW_KEYS];
    call->out[NW_VALUES] = in.heads[NW_VALUES];
    return y;
}

static float epsilon_of(nw_onnx_call *call) { return nw_onnx_float(call, "epsilon", 1e-12F); }

/* Along the last axis. The bias may be NULL. */
static nw_value *normalized(nw_onnx_call *call, nw_value *x, nw_value *scale, nw_value *bias) {
    int rank = nw_rank_from(call->job, x, 1);
    return nw_norm(call->graph, x, nw_raise(call->graph, scale, rank),
                   bias ? nw_raise(call->graph, bias, rank) : NULL,
                   (nw_norm_attrs){{rank - 1, 1}, epsilon_of(call)});
}

static nw_value *skip_sum(nw_onnx_call *call, nw_value *bias) {
    nw_value *sum = nw_onnx_plus(call, nw_onnx_plus(call, call->in[0], bias), call->in[1]);
    call->out[3] = sum;
    return sum;
}

static nw_value *skip_norm(nw_onnx_call *call) {
    nw_onnx_widen(call);
    return normalized(call, skip_sum(call, call->in[4]), call->in[2], call->in[3]);
}

/* Not through RMSNormalization, whose default epsilon is another. */
static nw_value *skip_simplified_norm(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_graph *graph = call->graph;
    nw_value *sum = skip_sum(call, call->in[3]), *x = nw_cast(graph, sum, NW_F32);
    unsigned last = 1U << (nw_onnx_rank_from(call, 1) - 1);
    x = nw_over_rms(graph, x, last, epsilon_of(call));
    return nw_binary(graph, NW_FN_MULTIPLY, nw_cast(graph, x, sum->type.dtype),
                     nw_onnx_fitting(call, call->in[2], &x->type.shape));
}

static nw_value *simplified_norm(nw_onnx_call *call) {
    if (call->in[0]->type.dtype == call->in[1]->type.dtype) /* The result has the scale's type. */
        nw_onnx_widen(call);
    return nw_onnx_apply(call, "RMSNormalization", call->in, 2);
}

static nw_value *embed_norm(nw_onnx_call *call) {
    enum { WORD_IDS, SEGMENT_IDS, WORDS, POSITIONS, SEGMENTS, SCALE, BIAS, MASK, POSITION_IDS };
    nw_graph *graph = call->graph;
    nw_value *const *in = call->in;
    const nw_shape *shape = &in[WORD_IDS]->type.shape;
    nw_onnx_ignore(call, "mask_index_type"); /* Whether the second output exists. */
    if (!in[WORDS] || !in[POSITIONS] || !in[SCALE] || !in[SEGMENTS] != !in[SEGMENT_IDS])
        nw_invalid(call->job, "an embedding or its scale is missing");
    NW_ONNX_VALID(call, shape->rank == 2, "its ids need two axes");
    nw_value *positions = in[POSITION_IDS] ? in[POSITION_IDS] : nw_positions(graph, shape, 1);
    nw_value *sum = nw_look_up(graph, in[WORDS], in[WORD_IDS]);
    sum = nw_onnx_plus(call, sum, nw_look_up(graph, in[POSITIONS], positions));
    if (in[SEGMENTS])
        sum = nw_onnx_plus(call, sum, nw_look_up(graph, in[SEGMENTS], in[SEGMENT_IDS]));
    nw_value *mask = nw_expand(graph, in[MASK] ? in[MASK] : nw_scalar(graph, NW_I32, 0), *shape);
    mask = nw_cast(graph, nw_with_scalar(graph, NW_FN_EQUAL, mask, 1), NW_I32);
    call->out[1] = nw_squeeze(graph, nw_reduce(graph, mask, NW_SUM, 1U << 1), 1U << 1);
    call->out[2] = sum;
    return normalized(call, sum, in[SCALE], in[BIAS]);
}

const nw_onnx_operator nw_onnx_transformer[] = {
    {"SimplifiedLayerNormalization", 2, 2, simplified_norm, 0}, /* In the default domain. */
    {"com.microsoft.Attention", 2, 7, attention, 0},
    {"com.microsoft.EmbedLayerNormalization", 1, 9, embed_norm, 0},
    {"com.microsoft.MultiHeadAttention", 1, 10, multi_head_attention, 0},
    {"com.microsoft.SkipLayerNormalization", 3, 5, skip_norm, 0},
    {"com.microsoft.SkipSimplifiedLayerNormalization", 3, 4, skip_simplified_norm, 0},
    {0},
};
