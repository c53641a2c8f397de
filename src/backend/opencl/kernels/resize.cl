/* The rows are the pixels of a line of the output, and the batches the lines. */
#include "backend/opencl/kernels/common.cl"

kernel void resize(nw_cl_resize_params p, OPERAND(output), OPERAND(data), OPERAND(table)) {
    const piece at = piece_at(&p.work, get_global_id(0));
    if (at.count == 0)
        return;
    const nw_resampling *s = &p.shape;
    global const nw_resize_tap *table = ADDRESS(nw_resize_tap, table);
    global const nw_resize_tap *rows = table + at.batch % s->out_height * s->row_taps;
    global const nw_resize_tap *columns =
        table + s->out_height * s->row_taps + at.row * s->column_taps;
    const int top = at.batch / s->out_height * s->height;
    vector sum = -0.0f; /* So a single tap keeps the sign of a zero. */
    for (int y = 0; y < s->row_taps; y++) {
        for (int x = 0; x < s->column_taps; x++) {
            const int pixel = (top + rows[y].index) * s->width + columns[x].index;
            sum += load(FLOATS(data) + pixel * s->inner + at.column, 1, at.count) *
                   (rows[y].weight * columns[x].weight);
        }
    }
    store(sum, FLOATS(output) + (at.batch * s->out_width + at.row) * s->inner + at.column, 1,
          at.count);
}
