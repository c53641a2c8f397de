/* The operators of ai.onnx.ml that prepare features, and ZipMap. */
#include "import/formulas.h"
#include "import/onnx/operators/classical.h"

static nw_value *scaler(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_dtype exact = call->in[0]->type.dtype == NW_F64 ? NW_F64 : NW_F32;
    nw_value *y = nw_cast(graph, call->in[0], exact);
    nw_value *offset = nw_ml_list(call, "offset", NW_ONNX_FLOATS);
    nw_value *scale = nw_ml_required(call, "scale", NW_ONNX_FLOATS, NW_ANY_COUNT);
    if (offset)
        y = nw_binary(graph, NW_FN_SUBTRACT, y, nw_cast(graph, offset, exact));
    y = nw_binary(graph, NW_FN_MULTIPLY, y, nw_cast(graph, scale, exact));
    return nw_onnx_fitting(call, nw_cast(graph, y, NW_F32), &call->in[0]->type.shape);
}

/* A row whose norm is zero stays as it is. */
static nw_value *normalizer(nw_onnx_call *call) {
    enum { LARGEST, L1, L2 };
    static const char *const norms[] = {"MAX", "L1", "L2", NULL};
    nw_graph *graph = call->graph;
    int norm = nw_onnx_choice(call, "norm", norms, LARGEST);
    nw_value *x = nw_ml_rows(call, call->in[0], NW_F32), *size = x;
    if (norm != LARGEST)
        size = norm == L1 ? nw_unary(graph, NW_FN_ABS, x) : nw_square(graph, x);
    size = nw_reduce(graph, size, norm == LARGEST ? NW_MAXIMUM : NW_SUM, 1U << 1);
    size = norm == L2 ? nw_unary(graph, NW_FN_SQRT, size) : size;
    size = nw_select(graph, nw_with_scalar(graph, NW_FN_EQUAL, size, 0),
                     nw_scalar(graph, NW_F32, 1), size);
    return nw_reshape(graph, nw_binary(graph, NW_FN_DIVIDE, x, size), call->in[0]->type.shape);
}

static bool is_real(const nw_value *x) { return nw_dtypes[x->type.dtype].kind == NW_REAL; }

static nw_value *binarizer(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    nw_dtype exact = is_real(x) ? x->type.dtype : NW_F64;
    nw_value *threshold = nw_scalar(graph, exact, nw_onnx_float(call, "threshold", 0));
    return nw_cast(graph, nw_binary(graph, NW_FN_LESS, threshold, nw_cast(graph, x, exact)),
                   x->type.dtype);
}

/* Equality by which NaN equals NaN. */
static nw_value *matches(nw_graph *graph, nw_value *a, nw_value *b) {
    nw_value *equal = nw_binary(graph, NW_FN_EQUAL, a, b);
    if (!is_real(a))
        return equal;
    nw_value *has_number = nw_binary(graph, NW_FN_OR, nw_binary(graph, NW_FN_EQUAL, a, a),
                                     nw_binary(graph, NW_FN_EQUAL, b, b));
    return nw_binary(graph, NW_FN_OR, equal, nw_unary(graph, NW_FN_NOT, has_number));
}

static nw_value *single_int(nw_onnx_call *call, const char *name, int64_t otherwise) {
    int64_t number = nw_onnx_int(call, name, otherwise);
    return nw_constant(call->graph, (nw_type){NW_I64, NW_SHAPE(1)},
                       nw_duplicate(call->job, &number, sizeof number));
}

static nw_value *imputer(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    nw_value *real = nw_scalar(graph, NW_F32, nw_onnx_float(call, "replaced_value_float", 0));
    nw_value *whole = single_int(call, "replaced_value_int64", 0);
    nw_value *missing = nw_cast(graph, is_real(x) ? real : whole, x->type.dtype);
    nw_value *fill =
        is_real(x) ? nw_ml_required(call, "imputed_value_floats", NW_ONNX_FLOATS, NW_ANY_COUNT)
                   : nw_ml_required(call, "imputed_value_int64s", NW_ONNX_INTS, NW_ANY_COUNT);
    fill = nw_onnx_fitting(call, nw_cast(graph, fill, x->type.dtype), &x->type.shape);
    return nw_select(graph, matches(graph, x, missing), fill, x);
}

/* With a last axis more, which says whether the element is each of the keys. */
static nw_value *among(const nw_onnx_call *call, nw_value *x, nw_value *keys, nw_dtype dtype) {
    nw_shape shape = x->type.shape;
    nw_shape_append(call->job, &shape, 1);
    return nw_cast(call->graph, matches(call->graph, nw_reshape(call->graph, x, shape), keys),
                   dtype);
}

static nw_value *one_hot_encoder(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_ml_refuse_strings(call, "cats_strings");
    nw_value *categories = nw_ml_required(call, "cats_int64s", NW_ONNX_INTS, NW_ANY_COUNT);
    nw_value *y = among(call, nw_as_indices(graph, call->in[0]), categories, NW_F32);
    if (nw_onnx_flag(call, "zeros", true))
        return y;
    /* An unknown category must fail the run, which it does as an index past a list of one. */
    nw_value *known = nw_reduce(graph, y, NW_MAXIMUM, 1U << call->in[0]->type.shape.rank);
    nw_value *index = nw_cast(graph, nw_with_scalar(graph, NW_FN_EQUAL, known, 0), NW_I32);
    nw_value *one = nw_raise(graph, nw_scalar(graph, NW_F32, 1), 1);
    return nw_binary(graph, NW_FN_MULTIPLY, y, nw_gather(graph, one, index, 0));
}

/* The keys or the values, in whichever form they have. */
static nw_value *encoder_list(nw_onnx_call *call, const char *role) {
    nw_job *job = call->job;
    nw_ml_refuse_strings(call, nw_format(job, "%s_strings", role));
    nw_value *list = nw_ml_list(call, nw_format(job, "%s_tensor", role), NW_ONNX_TENSOR);
    list = list ? list : nw_ml_list(call, nw_format(job, "%s_floats", role), NW_ONNX_FLOATS);
    return list ? list
                : nw_ml_required(call, nw_format(job, "%s_int64s", role), NW_ONNX_INTS,
                                 NW_ANY_COUNT);
}

/* Of equal keys, the last counts. */
static nw_value *label_encoder(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_ml_refuse_strings(call, "classes_strings");
    nw_onnx_ignore(call, "default_string"); /* Only values that are strings would use it. */
    nw_value *keys = encoder_list(call, "keys"), *values = encoder_list(call, "values");
    NW_ONNX_VALID(call, nw_channels(keys) == nw_channels(values), "%d keys have %d values",
                  nw_channels(keys), nw_channels(values));
    nw_value *real = nw_scalar(graph, NW_F32, nw_onnx_float(call, "default_float", -0.0F));
    nw_value *whole = single_int(call, "default_int64", -1);
    nw_value *fallback = nw_ml_list(call, "default_tensor", NW_ONNX_TENSOR);
    fallback = fallback ? fallback : is_real(values) ? real : whole;
    fallback = nw_reshape(graph, nw_cast(graph, fallback, values->type.dtype), NW_SHAPE(1));

    nw_value *hits = among(call, call->in[0], keys, NW_I32);
    int axis = call->in[0]->type.shape.rank;
    nw_value *places = nw_cast(graph, nw_positions(graph, &keys->type.shape, 0), NW_I32);
    places = nw_binary(graph, NW_FN_MULTIPLY, hits, nw_with_scalar(graph, NW_FN_ADD, places, 1));
    nw_value *place =
        nw_squeeze(graph, nw_reduce(graph, places, NW_MAXIMUM, 1U << axis), 1U << axis);
    return nw_gather(graph, nw_concat(graph, (nw_value *[]){fallback, values}, 2, 0), place, 0);
}

static nw_value *feature_extractor(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    int rank = nw_max(nw_onnx_rank_from(call, 1), 2),
        count = nw_shape_count(&call->in[1]->type.shape);
    return nw_gather(graph, nw_raise(graph, call->in[0], rank),
                     nw_reshape(graph, nw_from_start(graph, call->in[1]), NW_SHAPE(count)),
                     rank - 1);
}

/* Each input is cut, or padded with zeros, to its stated width. */
static nw_value *feature_vectorizer(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    const int64_t *widths =
        nw_ml_required(call, "inputdimensions", NW_ONNX_INTS, call->input_count)->data;
    nw_value **parts = NW_NEW_ARRAY(call->job, nw_value *, call->input_count);
    for (int i = 0; i < call->input_count; i++) {
        nw_value *x = nw_ml_rows(call, call->in[i], NW_F32);
        int width = nw_narrow(call->job, widths[i]), kept = nw_min(width, nw_channels(x));
        NW_ONNX_VALID(call, width >= 0, "an input has %d features", width);
        x = nw_slice(graph, x, (nw_slice_attrs){1, 0, kept, 1});
        parts[i] = nw_pad(graph, x, NULL, (nw_pad_attrs){.end[1] = width - kept});
    }
    return nw_concat(graph, parts, call->input_count, 1);
}

/* The maps stay an array, with a column for each key. */
static nw_value *zip_map(nw_onnx_call *call) {
    const nw_onnx_attribute *strings =
        nw_onnx_attribute_of(call, "classlabels_strings", NW_ONNX_STRINGS);
    int keys =
        nw_onnx_ints(call, "classlabels_int64s").count + (strings ? strings->strings.count : 0);
    nw_value *scores = nw_ml_rows(call, call->in[0], NW_F32);
    NW_ONNX_VALID(call, keys == nw_channels(scores), "%d scores have %d keys", nw_channels(scores),
                  keys);
    return scores;
}

const nw_onnx_operator nw_onnx_features[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", 2, 2, feature_extractor, 0},
    {"ai.onnx.ml.Binarizer", 1, 1, binarizer, 0},
    {"ai.onnx.ml.FeatureVectorizer", 1, NW_ONNX_VARIADIC, feature_vectorizer, 0},
    {"ai.onnx.ml.Imputer", 1, 1, imputer, 0},
    {"ai.onnx.ml.LabelEncoder", 1, 1, label_encoder, 0},
    {"ai.onnx.ml.Normalizer", 1, 1, normalizer, 0},
    {"ai.onnx.ml.OneHotEncoder", 1, 1, one_hot_encoder, 0},
    {"ai.onnx.ml.Scaler", 1, 1, scaler, 0},
    {"ai.onnx.ml.ZipMap", 1, 1, zip_map, 0},
    {0},
};
