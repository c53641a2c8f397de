#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/lanes.cl"

/* Of a scale or a bias, which has one element for each position along the length. */
static inline vector load_parameter(global const float *parameter, lane l, int step) {
    return l.along ? load(parameter + step * WIDTH, 1, count_of(l, step)) : (vector)parameter[step];
}

kernel void norm(nw_cl_lanes_params p, OPERAND(output), OPERAND(data), OPERAND(scale),
                 OPERAND(bias)) {
    local vector room[TEAM];
    const lane l = lane_of(&p);
    const vector mean = total_of(NW_SUM, PLAIN, 0, FLOATS(data), l, room) / (float)p.length;
    const vector squares = total_of(NW_SUM, SQUARE, mean, FLOATS(data), l, room);
    const vector factor = 1 / sqrt(squares / (float)p.length + p.epsilon);
    FOR_EACH_STEP (step, l) {
        vector x = (load_step(FLOATS(data), l, step, 0) - mean) * factor;
        if (FLOATS(scale))
            x *= load_parameter(FLOATS(scale), l, step);
        if (FLOATS(bias))
            x += load_parameter(FLOATS(bias), l, step);
        store_step(x, FLOATS(output), l, step);
    }
}
