#ifndef NW_KERNEL_GENERIC_MAP_H
#define NW_KERNEL_GENERIC_MAP_H

#include "kernel/generic/scalar.h"
#include "kernel/geometry.h"

typedef struct {
    nw_operation operation;
    nw_dtype operand_dtypes[3], dtype;
    nw_loops loops;
    nw_strides strides[3];
} nw_map_params;

static inline void nw_map_real_element(const nw_map_params *p, const nw_call *call,
                                       const ptrdiff_t *at, ptrdiff_t to) {
    double x[3] = {0, 0, 0};
    for (int i = 0; i < 3 && call->in[i]; i++)
        x[i] = nw_load_real(p->operand_dtypes[i], call->in[i], at[i]);
    nw_store_real(p->dtype, call->out[0], to, nw_apply_real(&p->operation, x[0], x[1], x[2]));
}

static inline void nw_map_integer_element(const nw_map_params *p, const nw_call *call,
                                          const ptrdiff_t *at, ptrdiff_t to) {
    int64_t x[3] = {0, 0, 0};
    for (int i = 0; i < 3 && call->in[i]; i++)
        x[i] = nw_load_integer(p->operand_dtypes[i], call->in[i], at[i]);
    nw_store_integer(p->dtype, call->out[0], to,
                     nw_apply_integer(&p->operation, p->operand_dtypes[0], x[0], x[1], x[2]));
}

static inline int nw_map_rows(const nw_map_params *p, const nw_call *call,
                              void (*element)(const nw_map_params *, const nw_call *,
                                              const ptrdiff_t *, ptrdiff_t)) {
    int32_t last = p->loops.rank - 1;
    int32_t length = p->loops.sizes[last];
    for (int32_t row = call->begin; row < call->end; row++) {
        ptrdiff_t at[3];
        for (int i = 0; i < 3; i++)
            at[i] = nw_offset_at(&p->loops, last, &p->strides[i], row);
        for (int32_t column = 0; column < length; column++) {
            element(p, call, at, (ptrdiff_t)row * length + column);
            for (int i = 0; i < 3; i++)
                at[i] += p->strides[i].of[last];
        }
    }
    return NW_DONE;
}

/* One function of up to three operands. An item is a turn of all the loops but the last. */
static inline int nw_map_any(const nw_map_params *p, const nw_call *call) {
    return nw_map_rows(p, call, nw_map_real_element);
}

/* The same where no type is real, so that a model of integers needs no floating point. */
static inline int nw_map_integer(const nw_map_params *p, const nw_call *call) {
    return nw_map_rows(p, call, nw_map_integer_element);
}

typedef struct {
    nw_expression expression;
    nw_loops loops;
    nw_strides strides[NW_MAX_INPUTS];
} nw_chain_params;

/* An expression of float32 operands. An item is an element. */
static inline int nw_chain_any(const nw_chain_params *p, const nw_call *call) {
    float values[NW_MAX_INPUTS + NW_MAX_INSTRUCTIONS] = {0};
    float *results = values + NW_MAX_INPUTS;
    for (int32_t item = call->begin; item < call->end; item++) {
        for (int i = 0; i < NW_MAX_INPUTS && call->in[i]; i++) {
            const float *input = call->in[i];
            values[i] = input[nw_offset_at(&p->loops, p->loops.rank, &p->strides[i], item)];
        }
        for (int32_t i = 0; i < p->expression.count; i++) {
            const nw_instruction *instruction = &p->expression.code[i];
            const int32_t *operands = instruction->operands;
            results[i] = (float)nw_apply_real(&instruction->operation, values[operands[0]],
                                              values[operands[1]], values[operands[2]]);
        }
        ((float *)call->out[0])[item] = results[p->expression.count - 1];
    }
    return NW_DONE;
}

#endif
