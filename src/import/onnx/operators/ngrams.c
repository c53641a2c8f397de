/* TfIdfVectorizer on integers. Every run of tokens is compared with every n-gram of the pool. */
#include "import/onnx/operator.h"

static nw_value *integer_list(nw_onnx_call *call, const char *name) {
    nw_integers list = nw_onnx_required(call, name, NW_ONNX_INTS)->integers;
    return nw_constant(call->graph, (nw_type){NW_I64, NW_SHAPE(list.count)}, list.items);
}

/* How often each row of `grams` is in each of `tokens`, with this step between its tokens. */
static nw_value *occurrences(nw_graph *graph, nw_value *tokens, nw_value *grams, int step) {
    int n = nw_channels(grams), starts = tokens->type.shape.dims[2] - (n - 1) * step;
    nw_value *found = nw_scalar(graph, NW_BOOL, 1);
    for (int i = 0; i < n; i++) {
        nw_value *same = nw_binary(
            graph, NW_FN_EQUAL, nw_slice(graph, tokens, (nw_slice_attrs){2, i * step, starts, 1}),
            nw_slice(graph, grams, (nw_slice_attrs){1, i, 1, 1}));
        found = nw_binary(graph, NW_FN_AND, found, same);
    }
    return nw_reduce(graph, nw_cast(graph, found, NW_F32), NW_SUM, 1U << 2);
}

/* From tokens of [rows, 1, length] to [rows, n-grams of the pool, 1]. */
static nw_value *count_grams(nw_onnx_call *call, nw_value *tokens) {
    nw_graph *graph = call->graph;
    nw_value *pool = integer_list(call, "pool_int64s");
    nw_integers starts = nw_onnx_ints(call, "ngram_counts");
    int64_t shortest = nw_onnx_required_int(call, "min_gram_length");
    int64_t longest = nw_onnx_required_int(call, "max_gram_length");
    int64_t skips = nw_onnx_required_int(call, "max_skip_count");
    NW_ONNX_VALID(call, starts.count > 0 && skips >= 0, "it describes no n-grams");
    nw_value **parts = NW_NEW_ARRAY(call->job, nw_value *, starts.count);
    for (int n = 1; n <= starts.count; n++) {
        int64_t first = starts.items[n - 1],
                end = n < starts.count ? starts.items[n] : nw_channels(pool);
        NW_ONNX_VALID(
            call, first >= 0 && first <= end && end <= nw_channels(pool) && (end - first) % n == 0,
            "'ngram_counts' does not fit the pool");
        int count = (int)(end - first) / n;
        nw_value *grams = nw_slice(graph, pool, (nw_slice_attrs){0, (int)first, count * n, 1});
        grams = nw_reshape(graph, grams, NW_SHAPE(count, n));
        nw_value *sum = nw_constant(
            graph, (nw_type){NW_F32, NW_SHAPE(tokens->type.shape.dims[0], count, 1)}, NULL);
        for (int skip = 0; n >= shortest && n <= longest && skip <= (n > 1 ? skips : 0) &&
                           (int64_t)(n - 1) * (skip + 1) < nw_channels(tokens);
             skip++)
            sum = nw_binary(graph, NW_FN_ADD, sum, occurrences(graph, tokens, grams, skip + 1));
        parts[n - 1] = sum;
    }
    return nw_concat(graph, parts, starts.count, 1);
}

static nw_value *tf_idf(nw_onnx_call *call) {
    enum { TF, IDF, TFIDF };
    static const char *const modes[] = {[TF] = "TF", [IDF] = "IDF", [TFIDF] = "TFIDF", NULL};
    nw_graph *graph = call->graph;
    nw_shape shape = call->in[0]->type.shape;
    int last = nw_onnx_rank_from(call, 1) - 1, rows = nw_shape_span(&shape, 0, last), width = 0;
    nw_value *tokens =
        nw_reshape(graph, nw_cast(graph, call->in[0], NW_I64), NW_SHAPE(rows, 1, shape.dims[last]));
    nw_integers indices = nw_onnx_ints(call, "ngram_indexes");
    NW_FOR_EACH (index, indices) {
        NW_ONNX_VALID(call, *index >= 0 && *index < INT32_MAX, "'ngram_indexes' is out of range");
        width = nw_max(width, (int)*index + 1);
    }
    nw_value *y = nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(rows, width, 1)}, NULL);
    nw_value *places = nw_align(graph, integer_list(call, "ngram_indexes"), 1, 3);
    y = nw_scatter_along(graph, y, places, count_grams(call, tokens),
                         (nw_scatter_attrs){1, NW_FN_ADD});
    shape.dims[last] = width;
    y = nw_reshape(graph, y, shape);

    int mode = nw_onnx_choice(call, "mode", modes, TF);
    y = mode == IDF ? nw_with_scalar(graph, NW_FN_MIN, y, 1) : y;
    const nw_onnx_attribute *weights = nw_onnx_attribute_of(call, "weights", NW_ONNX_FLOATS);
    if (mode == TF || !weights)
        return y;
    NW_ONNX_VALID(call, weights->floats.count >= width, "there are too few weights");
    return nw_binary(graph, NW_FN_MULTIPLY, y,
                     nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(width)}, weights->floats.items));
}

const nw_onnx_operator nw_onnx_ngrams[] = {
    {"TfIdfVectorizer", 1, 1, tf_idf, 0},
    {0},
};
