/* Packs weights that are not constant. The columns are whole panels, of which `columns` are real.
 */
#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/window.cl"

kernel void pack(nw_cl_pack_params p, OPERAND(output), OPERAND(data)) {
    const piece at = piece_at(&p.work, get_global_id(0));
    if (at.count == 0)
        return;
    global const float *row = FLOATS(data) + at.row * p.row_stride +
                              nw_offset_at(&p.batches, p.batches.rank, &p.batch_strides, at.batch);
    const int count = clamp(p.columns - at.column, 0, WIDTH);
    store_vector(load_or(row + at.column * p.column_stride, p.column_stride, count, 0),
                 FLOATS(output) + at.batch * p.work.columns * p.work.rows +
                     packed_offset(at.column, p.work.rows) + at.row * NW_CL_PANEL);
}
