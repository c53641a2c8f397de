/* Interprets an expression, so that one program serves them all. An empty one is a copy. */
#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/elementwise.cl"
#include "backend/opencl/kernels/functions.cl"

kernel void chain(nw_cl_chain_params p, OPERAND(output), OPERAND(x0), OPERAND(x1), OPERAND(x2),
                  OPERAND(x3), OPERAND(x4), OPERAND(x5)) {
    const piece at = piece_at(&p.work, get_global_id(0));
    if (at.count == 0)
        return;
    global const float *inputs[] = {FLOATS(x0), FLOATS(x1), FLOATS(x2),
                                    FLOATS(x3), FLOATS(x4), FLOATS(x5)};
    vector values[NW_MAX_INPUTS + NW_MAX_INSTRUCTIONS];
#pragma unroll 1
    for (int i = 0; i < p.inputs; i++)
        values[i] = load(inputs[i] + offset_of(&p, i, at), stride_of(&p, i), at.count);
    vector result = values[0];
    for (int i = 0; i < p.expression.count; i++) {
        const nw_instruction *code = &p.expression.code[i];
        values[NW_MAX_INPUTS + i] = result =
            apply(&code->operation, values[code->operands[0]], values[code->operands[1]],
                  values[code->operands[2]]);
    }
    store(result, FLOATS(output) + offset_of(&p, p.inputs, at), stride_of(&p, p.inputs), at.count);
}
