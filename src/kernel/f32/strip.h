/* One scalar function over a strip: some rows of floats, small enough to stay in the cache. */
#ifndef NW_KERNEL_F32_STRIP_H
#define NW_KERNEL_F32_STRIP_H

#include "kernel/f32/math.h"

typedef struct {
    const float *at;
    ptrdiff_t pitch;
} nw_strip;

/* Stores an expression of a, b and c. The compiler drops the loads that it does not use. */
#define NW_FOR_STRIP(expression)                                                                   \
    for (ptrdiff_t row = 0; row < rows; row++) {                                                   \
        const float *at_a = x.at + row * x.pitch;                                                  \
        const float *at_b = y.at + row * y.pitch;                                                  \
        const float *at_c = z.at + row * z.pitch;                                                  \
        float *to = out + row * pitch;                                                             \
        for (ptrdiff_t i = 0; i < columns; i += NW_BUNDLE_LANES) {                                 \
            int32_t rest = columns - (int32_t)i;                                                   \
            nw_bundle a = bundle_load_some(at_a + i, rest, bundle_splat(1));                       \
            nw_bundle b = bundle_load_some(at_b + i, rest, a),                                     \
                      c = bundle_load_some(at_c + i, rest, a);                                     \
            (void)b, (void)c;                                                                      \
            bundle_store_some(to + i, rest, expression);                                           \
        }                                                                                          \
    }

/* Operands that the function does not take must still be readable. The output may be an operand. */
static inline void nw_apply_strip(nw_operation op, float *out, ptrdiff_t pitch, nw_strip x,
                                  nw_strip y, nw_strip z, int32_t rows, int32_t columns) {
    if (pitch == columns && x.pitch == columns && y.pitch == columns && z.pitch == columns) {
        columns *= rows;
        rows = 1;
    }
    // clang-format off
    switch (op.function) {
    case NW_FN_NEGATE: NW_FOR_STRIP(bundle_negate(a)) break;
    case NW_FN_ABS: NW_FOR_STRIP(bundle_abs(a)) break;
    case NW_FN_SQRT: NW_FOR_STRIP(bundle_sqrt(a)) break;
    case NW_FN_EXP: NW_FOR_STRIP(bundle_exp(a)) break;
    case NW_FN_TANH: NW_FOR_STRIP(bundle_tanh(a)) break;
    case NW_FN_ERF: NW_FOR_STRIP(bundle_erf(a)) break;
    case NW_FN_SIGMOID: NW_FOR_STRIP(bundle_gate(bundle_splat(1), a)) break;
    case NW_FN_SOFTPLUS: NW_FOR_STRIP(bundle_softplus(a)) break;
    case NW_FN_CLAMP: NW_FOR_STRIP(bundle_clamp(a, op.alpha, op.beta)) break;
    case NW_FN_LEAKY_RELU: NW_FOR_STRIP(bundle_leak(a, bundle_splat(op.alpha))) break;
    case NW_FN_ELU: NW_FOR_STRIP(bundle_elu(a, op.alpha)) break;
    case NW_FN_HARD_SIGMOID: NW_FOR_STRIP(bundle_hard_sigmoid(a, op.alpha, op.beta)) break;
    case NW_FN_HARD_SWISH: NW_FOR_STRIP(bundle_mul(a, bundle_hard_sigmoid(a, 1.0F / 6, 0.5F))) break;
    case NW_FN_SILU: NW_FOR_STRIP(bundle_gate(a, a)) break;
    case NW_FN_GELU: NW_FOR_STRIP(bundle_gelu(a)) break;
    case NW_FN_GELU_TANH: NW_FOR_STRIP(bundle_gelu_tanh(a)) break;
    case NW_FN_ADD: NW_FOR_STRIP(bundle_add(a, b)) break;
    case NW_FN_SUBTRACT: NW_FOR_STRIP(bundle_sub(a, b)) break;
    case NW_FN_MULTIPLY: NW_FOR_STRIP(bundle_mul(a, b)) break;
    case NW_FN_DIVIDE: NW_FOR_STRIP(bundle_div(a, b)) break;
    case NW_FN_MAX: NW_FOR_STRIP(bundle_maximum(a, b)) break;
    case NW_FN_MIN: NW_FOR_STRIP(bundle_minimum(a, b)) break;
    case NW_FN_PRELU: NW_FOR_STRIP(bundle_leak(a, b)) break;
    case NW_FN_MULTIPLY_ADD: NW_FOR_STRIP(bundle_fma(a, b, c)) break;
    default: NW_FOR_STRIP(a) break;
    }
    // clang-format on
}

/* The part of an activation that nw_bounds_of() leaves, on output that is still in the cache. */
static inline void nw_activate(const nw_operation *activation, float *out, ptrdiff_t pitch,
                               int32_t rows, int32_t columns) {
    nw_strip strip = {out, pitch};
    if (activation->function != NW_FN_IDENTITY && activation->function != NW_FN_CLAMP)
        nw_apply_strip(*activation, out, pitch, strip, strip, strip, rows, columns);
}

#endif
