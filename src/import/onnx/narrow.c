#include "import/onnx/narrow.h"

#include "graph/ops.h"
#include "kernel/generic/element.h"

static const nw_narrow_type types[] = {
    [17] = {"float8e4m3fn", 8, NW_BF16, -448, 448, 3, 7, NW_NAN_AT_THE_TOP},
    [18] = {"float8e4m3fnuz", 8, NW_BF16, -240, 240, 3, 8, NW_NAN_FOR_MINUS_ZERO},
    [19] = {"float8e5m2", 8, NW_BF16, -57344, 57344, 2, 15, NW_INFINITY_AND_NAN},
    [20] = {"float8e5m2fnuz", 8, NW_BF16, -57344, 57344, 2, 16, NW_NAN_FOR_MINUS_ZERO},
    [21] = {"uint4", 4, NW_U8, .lowest = 0, .highest = 15},
    [22] = {"int4", 4, NW_I8, .lowest = -8, .highest = 7},
    [23] = {"float4e2m1", 4, NW_BF16, -6, 6, 1, 1, NW_ONLY_NUMBERS},
    [24] = {"float8e8m0", 8, NW_BF16, 0x1p-127, 0x1p127, 0, 127, NW_ONLY_EXPONENTS},
    [25] = {"uint2", 2, NW_U8, .lowest = 0, .highest = 3},
    [26] = {"int2", 2, NW_I8, .lowest = -2, .highest = 1},
};

const nw_narrow_type *nw_find_narrow_type(int64_t code) {
    return code >= 0 && code < NW_COUNT_OF(types) && types[code].name ? &types[code] : NULL;
}

static double decode(const nw_narrow_type *type, int code) {
    if (type->carrier != NW_BF16)
        return code > type->highest ? code - (1 << type->bits) : code;
    if (type->codes == NW_ONLY_EXPONENTS)
        return code == UINT8_MAX ? NAN : ldexp(1, code - type->bias);
    int sign = 1 << (type->bits - 1), one = 1 << type->fraction_bits;
    int exponent = code % sign / one, fraction = code % one;
    double magnitude = ldexp(fraction + (exponent > 0 ? one : 0),
                             nw_max(exponent, 1) - type->bias - type->fraction_bits);
    if (magnitude > type->highest || (code == sign && type->codes == NW_NAN_FOR_MINUS_ZERO))
        magnitude = type->codes == NW_INFINITY_AND_NAN && fraction == 0 ? INFINITY : NAN;
    return code & sign ? -magnitude : magnitude;
}

nw_tensor nw_unpack_narrow(nw_job *job, const nw_narrow_type *type, nw_shape shape,
                           const uint8_t *packed) {
    uint16_t meanings[UINT8_MAX + 1] = {0}; /* Each starts with the bytes of an element. */
    int codes = 1 << type->bits, per_byte = 8 / type->bits, count = nw_shape_count(&shape);
    for (int code = 0; code < codes; code++)
        nw_store_real(type->carrier, &meanings[code], 0, decode(type, code));
    void *data = nw_allocate(job, (size_t)count, (size_t)nw_dtypes[type->carrier].size);
    for (int i = 0; i < count; i++) {
        int code = packed[i / per_byte] >> (i % per_byte * type->bits) & (codes - 1);
        nw_store_integer(type->carrier == NW_BF16 ? NW_U16 : NW_U8, data, i, meanings[code]);
    }
    return (nw_tensor){{type->carrier, shape}, data};
}

static nw_value *clamped(nw_graph *graph, nw_value *x, double low, double high) {
    return nw_map(graph, (nw_operation){NW_FN_CLAMP, (float)low, (float)high}, &x);
}

/* The power of two at or below a magnitude. The logarithm only has to come close. */
static nw_value *binade(nw_graph *graph, nw_value *x) {
    nw_value *exponent = nw_with_scalar(graph, NW_FN_DIVIDE, nw_unary(graph, NW_FN_LOG, x), log(2));
    nw_value *power = nw_binary(graph, NW_FN_POWER, nw_scalar(graph, NW_F64, 2),
                                nw_unary(graph, NW_FN_ROUND, exponent));
    return nw_select(graph, nw_binary(graph, NW_FN_LESS, x, power),
                     nw_with_scalar(graph, NW_FN_MULTIPLY, power, 0.5), power);
}

/* With no upper limit. */
static nw_value *rounded_real(nw_graph *graph, nw_value *x, const nw_narrow_type *type,
                              nw_exponent_rounding rounding) {
    /* From 1.5 the even neighbour is 2, so that the nearest exponent takes ties up, as it must. */
    static const nw_function functions[] = {[NW_EXPONENT_UP] = NW_FN_CEIL,
                                            [NW_EXPONENT_DOWN] = NW_FN_FLOOR,
                                            [NW_EXPONENT_NEAREST] = NW_FN_ROUND};
    bool bare = type->codes == NW_ONLY_EXPONENTS;
    nw_value *magnitude = nw_unary(graph, NW_FN_ABS, x);
    nw_value *step =
        binade(graph, clamped(graph, magnitude, ldexp(1, !bare - type->bias), type->highest));
    step = nw_with_scalar(graph, NW_FN_MULTIPLY, step, ldexp(1, -type->fraction_bits));
    nw_value *steps = nw_binary(graph, NW_FN_DIVIDE, bare ? magnitude : x, step);
    x = nw_binary(graph, NW_FN_MULTIPLY,
                  nw_unary(graph, bare ? functions[rounding] : NW_FN_ROUND, steps), step);
    if (type->codes != NW_NAN_FOR_MINUS_ZERO)
        return x;
    return nw_select(graph, nw_with_scalar(graph, NW_FN_EQUAL, x, 0), nw_scalar(graph, NW_F64, 0),
                     x);
}

static nw_value *to_integer(nw_graph *graph, nw_value *x, const nw_narrow_type *type,
                            bool saturates) {
    if (nw_dtypes[x->type.dtype].kind == NW_REAL)
        x = nw_unary(graph, NW_FN_ROUND, x);
    if (saturates)
        return clamped(graph, x, type->lowest, type->highest);
    x = nw_with_scalar(graph, NW_FN_SUBTRACT, nw_cast(graph, x, NW_I8), type->lowest);
    x = nw_with_scalar(graph, NW_FN_AND, x, (1 << type->bits) - 1);
    return nw_with_scalar(graph, NW_FN_ADD, x, type->lowest);
}

nw_value *nw_round_to_narrow(nw_graph *graph, nw_value *x, const nw_narrow_type *type,
                             bool saturates, nw_exponent_rounding rounding) {
    if (type->carrier != NW_BF16)
        return nw_cast(graph, to_integer(graph, x, type, saturates), type->carrier);
    x = rounded_real(graph, nw_cast(graph, x, NW_F64), type, rounding);
    nw_value *y = clamped(graph, x, type->lowest, type->highest);
    nw_value *in_range = nw_binary(graph, NW_FN_EQUAL, x, y);
    if (type->codes == NW_ONLY_NUMBERS) /* NaN becomes minus zero, as in ONNX's tests. */
        y = nw_select(graph, nw_binary(graph, NW_FN_EQUAL, y, y), y,
                      nw_scalar(graph, NW_F64, -0.0));
    else if (!saturates)
        y = nw_select(graph, in_range, y,
                      nw_with_scalar(graph, NW_FN_MULTIPLY, x,
                                     type->codes == NW_INFINITY_AND_NAN ? INFINITY : NAN));
    return nw_cast(graph, y, type->carrier);
}

nw_value *nw_mark_narrow(nw_job *job, nw_table *marks, nw_value *value,
                         const nw_narrow_type *type) {
    void **slot = nw_table_slot(job, marks, &value->id, sizeof value->id);
    if (!*slot)
        *slot = nw_duplicate(job, (const void *)&type, sizeof(const nw_narrow_type *));
    return value;
}

const nw_narrow_type *nw_narrow_type_of(const nw_table *marks, const nw_value *value) {
    const nw_narrow_type *const *mark =
        (const nw_narrow_type *const *)nw_table_get(marks, &value->id, sizeof value->id);
    return mark ? *mark : NULL;
}
