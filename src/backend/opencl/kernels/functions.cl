/* The functions that a chain or a fused activation may hold, as kernel/generic/scalar.h has them.
 */

static inline vector clamped(vector x, float low, float high) {
    x = x < low ? (vector)low : x;
    return x > high ? (vector)high : x;
}

static inline vector apply(const nw_operation *operation, vector a, vector b, vector c) {
    const float alpha = operation->alpha, beta = operation->beta;
    switch (operation->function) {
    case NW_FN_NEGATE: return -a;
    case NW_FN_ABS: return fabs(a);
    case NW_FN_SQRT: return sqrt(a);
    case NW_FN_EXP: return exp(a);
    case NW_FN_TANH: return tanh(a);
    case NW_FN_ERF: return erf(a);
    case NW_FN_SIGMOID: return 1 / (1 + exp(-a));
    case NW_FN_SOFTPLUS: return clamped(a, 0, INFINITY) + log1p(exp(-fabs(a)));
    case NW_FN_CLAMP: return clamped(a, alpha, beta);
    case NW_FN_LEAKY_RELU: return a < 0 ? a * alpha : a;
    case NW_FN_ELU: return a < 0 ? expm1(a) * alpha : a;
    case NW_FN_HARD_SIGMOID: return clamped(a * alpha + beta, 0, 1);
    case NW_FN_HARD_SWISH: return a * clamped(a / 6 + 0.5f, 0, 1);
    case NW_FN_SILU: return a / (1 + exp(-a));
    case NW_FN_GELU: return 0.5f * a * erfc(-a * M_SQRT1_2_F);
    case NW_FN_GELU_TANH: return a / (1 + exp(-1.59576912f * (a + 0.044715f * a * a * a)));
    case NW_FN_ADD: return a + b;
    case NW_FN_SUBTRACT: return a - b;
    case NW_FN_MULTIPLY: return a * b;
    case NW_FN_DIVIDE: return a / b;
    case NW_FN_MAX: return larger(a, b);
    case NW_FN_MIN: return smaller(a, b);
    case NW_FN_PRELU: return a < 0 ? a * b : a;
    case NW_FN_MULTIPLY_ADD: return a * b + c;
    default: return a;
    }
}
