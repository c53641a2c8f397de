/* A piece is a vector of channels for some pixels of a line, which share each weight. */
#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/window.cl"

#include "backend/opencl/kernels/epilogue.cl"

kernel void depthwise(nw_cl_depthwise_params p, OPERAND(output), OPERAND(data), OPERAND(weights),
                      OPERAND(bias), OPERAND(residual)) {
    const piece at = piece_at(&p.work, get_global_id(0));
    if (at.count == 0)
        return;
    const nw_cl_window *window = &p.window;
    pixel to = pixel_of(window, at);
    global const float *weights =
        FLOATS(weights) + packed_offset(at.column, window->y.taps * window->x.taps);
    const bool is_plain = at.count == WIDTH && !window->transposed;
    const int pitch = window->data.pitches.pixel;
    vector sums[ROWS];
    FOR_EACH_ROW (r)
        sums[r] = 0;
    for (int tap_y = 0; tap_y < window->y.taps; tap_y++) {
        const pixel from = {to.image, source_of(&window->y, window->transposed, to.y, tap_y), 0};
        global const float *line = FLOATS(data) + pixel_offset(&window->data, from, at.column);
        for (int tap_x = 0; from.y >= 0 && tap_x < window->x.taps; tap_x++) {
            const vector weight =
                load_vector(weights + (tap_y * window->x.taps + tap_x) * NW_CL_PANEL);
            const int first = nw_tap_position(&window->x, to.x, tap_x);
            if (is_plain && first >= 0 && first + (ROWS - 1) * window->x.stride < window->x.in) {
                global const float *source = line + first * pitch;
                FOR_EACH_ROW (r)
                    sums[r] += weight * load_vector(source + r * window->x.stride * pitch);
                continue;
            }
            FOR_EACH_ROW (r) {
                const int x = source_of(&window->x, window->transposed, to.x + r, tap_x);
                if (x >= 0)
                    sums[r] += weight * load(line + x * pitch, 1, at.count);
            }
        }
    }
    vector tile[ROWS];
    FOR_EACH_ROW (r)
        tile[r] = sums[r];
    const vector bias = load_bias(FLOATS(bias), at);
#pragma unroll 1
    for (int r = 0; r < ROWS && to.x < p.work.rows; r++, to.x++)
        finish(&p.epilogue, &window->output, tile[r], bias, FLOATS(residual), FLOATS(output), to,
               at);
}
