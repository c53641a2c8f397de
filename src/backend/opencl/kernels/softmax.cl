#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/lanes.cl"

kernel void softmax(nw_cl_lanes_params p, OPERAND(output), OPERAND(data)) {
    local vector room[TEAM];
    const lane l = lane_of(&p);
    const vector largest = total_of(NW_MAXIMUM, PLAIN, 0, FLOATS(data), l, room);
    const vector sum = total_of(NW_SUM, EXPONENTIAL, largest, FLOATS(data), l, room);
    const vector log_sum = p.logarithm ? log(sum) : sum;
    FOR_EACH_STEP (step, l) {
        const vector x = load_step(FLOATS(data), l, step, 0) - largest;
        const vector y = p.logarithm ? x - log_sum : exp(x) / sum;
        store_step(p.drops_nans ? (sum == sum ? y : (vector)0) : y, FLOATS(output), l, step);
    }
}
