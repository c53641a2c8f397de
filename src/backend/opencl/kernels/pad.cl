/* The columns are the last axis. */
#include "backend/opencl/kernels/common.cl"

/* The input position that an output position shows on an axis, or -1 for the fill. */
static inline int source_of(const nw_cl_pad_params *p, int axis, int position) {
    const int length = p->lengths[axis], at = position - p->before[axis];
    if (at >= 0 && at < length)
        return at;
    if (p->mode == NW_PAD_CONSTANT)
        return -1;
    if (p->mode == NW_PAD_EDGE || length == 1)
        return clamp(at, 0, length - 1);
    if (p->mode == NW_PAD_WRAP)
        return at % length + (at % length < 0 ? length : 0);
    const uint period = 2 * (uint)(length - 1), phase = abs(at) % period;
    return min(phase, period - phase);
}

kernel void pad(nw_cl_pad_params p, OPERAND(output), OPERAND(data), OPERAND(fill)) {
    const piece at = piece_at(&p.work, get_global_id(0));
    if (at.count == 0)
        return;
    const int last = p.loops.rank - 1;
    int start = 0;
    bool filled = false;
    for (int axis = last - 1, row = at.row, stride = 1; axis >= 0; axis--) {
        const int source = source_of(&p, axis, row % p.loops.sizes[axis]);
        row /= p.loops.sizes[axis];
        stride *= p.lengths[axis + 1];
        start += source * stride;
        filled |= source < 0;
    }
    global float *to = FLOATS(output) + at.row * p.work.columns;
    for (int column = at.column; column < at.column + at.count; column++) {
        const int source = filled ? -1 : source_of(&p, last, column);
        to[column] = source < 0 ? *FLOATS(fill) : FLOATS(data)[start + source];
    }
}
