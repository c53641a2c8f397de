/* A maximum passes over NaN, as the reference's does. */
#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/window.cl"

kernel void pool(nw_cl_pool_params p, OPERAND(output), OPERAND(data)) {
    const piece at = piece_at(&p.work, get_global_id(0));
    if (at.count == 0)
        return;
    const nw_cl_window *window = &p.window;
    const pixel to = pixel_of(window, at);
    const nw_range rows = nw_taps_inside(&window->y, to.y);
    const nw_range columns = nw_taps_inside(&window->x, to.x);
    vector total = p.averages ? 0 : -INFINITY;
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = columns.begin; x < columns.end; x++) {
            const pixel from = {to.image, nw_tap_position(&window->y, to.y, y),
                                nw_tap_position(&window->x, to.x, x)};
            const vector term = load(FLOATS(data) + pixel_offset(&window->data, from, at.column),
                                     window->data.channel, at.count);
            total = p.averages ? total + term : term > total ? term : total;
        }
    }
    if (p.averages)
        total /= (float)max(1, nw_taps_counted(&window->y, p.counted_y, to.y) *
                                   nw_taps_counted(&window->x, p.counted_x, to.x));
    store(total, FLOATS(output) + pixel_offset(&window->output, to, at.column),
          window->output.channel, at.count);
}
