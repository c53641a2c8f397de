/* Matmul and convolution. A piece is a tile in registers. It reads the data where it lies, through
 * a pointer for each row and tap, and the padding from a row of zeros. */
#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/window.cl"

#include "backend/opencl/kernels/epilogue.cl"

enum { DATA, WEIGHTS, BIAS, RESIDUAL, OUTPUT };

static inline pixel next_pixel(const nw_cl_window *window, pixel at) {
    if (at.x + 1 < window->x.out)
        return (pixel){at.image, at.y, at.x + 1};
    return at.y + 1 < window->y.out ? (pixel){at.image, at.y + 1, 0} : (pixel){at.image + 1, 0, 0};
}

static inline global float *in_batch(const nw_cl_product_params *p, global float *start,
                                     int operand, piece at) {
    return start && at.batch > 0 ? start + nw_offset_at(&p->batches, p->batches.rank,
                                                        &p->batch_strides[operand], at.batch)
                                 : start;
}

kernel void product(nw_cl_product_params p, OPERAND(output), OPERAND(data), OPERAND(weights),
                    OPERAND(bias), OPERAND(residual), OPERAND(zeros)) {
    const piece at = piece_at(&p.work, get_global_id(0));
    if (at.count == 0)
        return;
    const nw_cl_window *window = &p.window;
    const int rows = min(ROWS, p.work.rows - at.row);
    const uint line = (uint)at.row / window->x.out;
    const pixel first = {line / window->y.out, line % window->y.out, at.row - line * window->x.out};
    const int taps = window->y.taps * window->x.taps;
    global const float *data = in_batch(&p, FLOATS(data), DATA, at);
    global const float *weights =
        in_batch(&p, FLOATS(weights), WEIGHTS, at) + packed_offset(at.column, taps * p.depth);

    vector sums[ROWS];
    FOR_EACH_ROW (r)
        sums[r] = 0;
    for (int tap = 0, tap_y = 0, tap_x = 0; tap < taps; tap++, weights += p.depth * NW_CL_PANEL) {
        global const float *sources[ROWS];
        bool reads_data = false;
        pixel to = first;
        FOR_EACH_ROW (r) {
            const pixel from = {to.image, source_of(&window->y, window->transposed, to.y, tap_y),
                                source_of(&window->x, window->transposed, to.x, tap_x)};
            const bool inside = r < rows && (from.y | from.x) >= 0;
            sources[r] = inside ? data + pixel_offset(&window->data, from, 0) : FLOATS(zeros);
            reads_data |= inside;
            to = next_pixel(window, to);
        }
#pragma unroll 4
        for (size_t k = 0; k < (reads_data ? p.depth : 0); k++) {
            const vector weight = load_vector(weights + k * NW_CL_PANEL);
            FOR_EACH_ROW (r)
                sums[r] += sources[r][k] * weight;
        }
        if (++tap_x == window->x.taps)
            tap_x = 0, tap_y++;
    }

    /* The loop below is not unrolled, and must not keep the sums out of registers. */
    vector tile[ROWS];
    FOR_EACH_ROW (r)
        tile[r] = sums[r];
    const vector bias = load_bias(in_batch(&p, FLOATS(bias), BIAS, at), at);
    global const float *residual = in_batch(&p, FLOATS(residual), RESIDUAL, at);
    global float *output = in_batch(&p, FLOATS(output), OUTPUT, at);
    pixel to = first;
#pragma unroll 1
    for (int r = 0; r < rows; r++, to = next_pixel(window, to))
        finish(&p.epilogue, &window->output, tile[r], bias, residual, output, to, at);
}
