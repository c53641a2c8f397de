/* NAME.h: what an application sees. */
#ifndef NW_EMIT_C_HEADER_H
#define NW_EMIT_C_HEADER_H

#include "emit/c/weights.h"

/* The inputs, or the outputs. */
typedef struct {
    const char *word;
    const char *qualifier; /* Of the elements that its accessors point at. */
    const nw_program_port *ports;
    nw_names identifiers;
} nw_side;

void nw_find_sides(const nw_emitter *emitter, nw_side sides[2]);

/* Writes the macros for its index, type, shape and quantization. */
void nw_describe_tensor(nw_emitter *emitter, const nw_side *tensors, int index);

const char *nw_accessor_prototype(const nw_emitter *emitter, const nw_side *tensors, int index);

/* The inside of an initializer. C has no empty one, so a scalar gets a 1. */
const char *nw_dims_text(nw_job *job, const nw_shape *shape);

void nw_emit_header(nw_emitter *emitter, const nw_weights *weights, const nw_side sides[2]);

#endif
