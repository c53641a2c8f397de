/* One of the functions that no chain holds, or one on bools. They are slow to compile and seldom
 * needed, so they have a program of their own. */
#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/elementwise.cl"

static inline float modulo(float a, float b) {
    const float rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline float apply_rare(nw_function function, float a, float b, float c) {
    switch (function) {
    case NW_FN_SIGN: return a > 0 ? 1 : a < 0 ? -1 : a;
    case NW_FN_FLOOR: return floor(a);
    case NW_FN_CEIL: return ceil(a);
    case NW_FN_ROUND: return rint(a);
    case NW_FN_LOG: return log(a);
    case NW_FN_SIN: return sin(a);
    case NW_FN_COS: return cos(a);
    case NW_FN_TAN: return tan(a);
    case NW_FN_ASIN: return asin(a);
    case NW_FN_ACOS: return acos(a);
    case NW_FN_ATAN: return atan(a);
    case NW_FN_SINH: return sinh(a);
    case NW_FN_COSH: return cosh(a);
    case NW_FN_ASINH: return asinh(a);
    case NW_FN_ACOSH: return acosh(a);
    case NW_FN_ATANH: return atanh(a);
    case NW_FN_REMAINDER: return fmod(a, b);
    case NW_FN_MODULO: return modulo(a, b);
    case NW_FN_POWER: return pow(a, b);
    case NW_FN_EQUAL: return a == b;
    case NW_FN_LESS: return a < b;
    case NW_FN_LESS_EQUAL: return a <= b;
    case NW_FN_SELECT: return c != 0 ? a : b;
    default: return a;
    }
}

static inline float element(const nw_cl_chain_params *p, int operand, global const uchar *bytes,
                            piece at) {
    if (operand >= p->inputs)
        return 0;
    const int offset = offset_of(p, operand, at);
    return p->bools >> operand & 1 ? bytes[offset] != 0 : ((global const float *)bytes)[offset];
}

kernel void map(nw_cl_chain_params p, OPERAND(output), OPERAND(a), OPERAND(b), OPERAND(c)) {
    for (piece at = piece_at(&p.work, get_global_id(0)); at.count > 0; at.count--, at.column++) {
        const float result = apply_rare(
            p.expression.code[0].operation.function, element(&p, 0, ADDRESS(uchar, a), at),
            element(&p, 1, ADDRESS(uchar, b), at), element(&p, 2, ADDRESS(uchar, c), at));
        if (p.bools >> p.inputs & 1)
            ADDRESS(uchar, output)[offset_of(&p, p.inputs, at)] = result != 0;
        else
            FLOATS(output)[offset_of(&p, p.inputs, at)] = result;
    }
}
