/* The scalar functions that elementwise steps and fused activations apply. */
#ifndef NW_KERNEL_FUNCTION_H
#define NW_KERNEL_FUNCTION_H

#include "kernel/contract.h"

typedef enum {
    NW_FN_IDENTITY, /* A cast, where the types differ. */
    NW_FN_NEGATE,
    NW_FN_ABS,
    NW_FN_SIGN,
    NW_FN_FLOOR,
    NW_FN_CEIL,
    NW_FN_ROUND, /* Ties go to even. */
    NW_FN_SQRT,
    NW_FN_EXP,
    NW_FN_LOG,
    NW_FN_SIN,
    NW_FN_COS,
    NW_FN_TAN,
    NW_FN_ASIN,
    NW_FN_ACOS,
    NW_FN_ATAN,
    NW_FN_SINH,
    NW_FN_COSH,
    NW_FN_ASINH,
    NW_FN_ACOSH,
    NW_FN_ATANH,
    NW_FN_TANH,
    NW_FN_ERF,
    NW_FN_SIGMOID,
    NW_FN_SOFTPLUS,
    NW_FN_CLAMP,        /* To [alpha, beta]. ReLU is the clamp to [0, infinity]. */
    NW_FN_LEAKY_RELU,   /* alpha * x below zero. */
    NW_FN_ELU,          /* alpha * (exp(x) - 1) below zero. */
    NW_FN_HARD_SIGMOID, /* alpha * x + beta, clamped to [0, 1]. */
    NW_FN_HARD_SWISH,
    NW_FN_SILU,
    NW_FN_GELU,
    NW_FN_GELU_TANH,
    NW_FN_NOT,        /* Like AND, OR and XOR: bitwise on integers, logical on bool. */
    NW_FN_BIT_LENGTH, /* The bits that a number needs, if it is not negative. */

    NW_FN_ADD,
    NW_FN_SUBTRACT,
    NW_FN_MULTIPLY,
    NW_FN_DIVIDE,    /* Integers round toward zero, and dividing one by zero gives zero. */
    NW_FN_REMAINDER, /* With the sign of the dividend. */
    NW_FN_MODULO,    /* With the sign of the divisor. */
    NW_FN_POWER,
    NW_FN_MAX, /* Like MIN, NaN if either is. */
    NW_FN_MIN,
    NW_FN_PRELU, /* a * b where a is below zero, else a. */
    NW_FN_AND,
    NW_FN_OR,
    NW_FN_XOR,
    NW_FN_EQUAL,
    NW_FN_LESS,
    NW_FN_LESS_EQUAL,
    NW_FN_SHIFT_LEFT,     /* Like the next two, by b clamped to [0, 63]. */
    NW_FN_SHIFT_RIGHT,    /* Rounds down. */
    NW_FN_ROUNDING_SHIFT, /* To the right, with ties away from zero. */
    NW_FN_HIGH_MULTIPLY,  /* nw_high_multiply() of int16, or else of int32. */

    NW_FN_MULTIPLY_ADD, /* a * b + c. */
    NW_FN_RESCALE,      /* By the multiplier {b, c}: nw_rescale_wide() of int64, else _twice(). */
    NW_FN_SELECT        /* a where the bool c holds, else b. */
} nw_function;

/* All zero is the identity. A function leaves at zero the constants that it does not use. */
typedef struct {
    nw_function function;
    float alpha, beta;
} nw_operation;

#define NW_MAX_INSTRUCTIONS 8

/* Operand i is input i below NW_MAX_INPUTS, and from there on the result of an instruction. */
typedef struct {
    nw_operation operation;
    int32_t operands[3];
} nw_instruction;

/* Several operations in one pass over the data. The last instruction gives the result. */
typedef struct {
    int32_t count;
    nw_instruction code[NW_MAX_INSTRUCTIONS];
} nw_expression;

#endif
