/* A bad index gives zeros, and sets a bit of the status. */
#include "backend/opencl/kernels/common.cl"

kernel void gather(nw_cl_gather_params p, OPERAND(output), OPERAND(data), OPERAND(indices),
                   global int *status) {
    const piece at = piece_at(&p.work, get_global_id(0));
    if (at.count == 0)
        return;
    const int place = nw_offset_at(&p.loops, p.loops.rank, &p.indices, at.row);
    long index = p.index_bytes == 8 ? ADDRESS(long, indices)[place] : ADDRESS(int, indices)[place];
    index += index < 0 ? p.axis_length : 0;
    vector run = 0;
    if (index < 0 || index >= p.axis_length)
        atomic_or(status, NW_INDEX_OUT_OF_RANGE);
    else
        run = load(FLOATS(data) + nw_offset_at(&p.loops, p.loops.rank, &p.data, at.row) +
                       index * p.axis_stride + at.column,
                   1, at.count);
    store(run, FLOATS(output) + at.row * p.work.columns + at.column, 1, at.count);
}
