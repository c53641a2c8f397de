#include "backend/opencl/kernels/common.cl"
#include "backend/opencl/kernels/lanes.cl"

kernel void reduce(nw_cl_lanes_params p, OPERAND(output), OPERAND(data)) {
    local vector room[TEAM];
    const lane l = lane_of(&p);
    const vector total = total_of(p.reduction, PLAIN, 0, FLOATS(data), l, room);
    if (get_local_id(0) == 0)
        store(p.reduction == NW_MEAN ? total / (float)p.length : total,
              FLOATS(output) + l.at.batch * p.work.columns + l.at.column, 1, l.at.count);
}
